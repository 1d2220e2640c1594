local cu = require("luacuda")
local support = require("spec.support")

describe("a range", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("holds the values of a Lua for loop", function()
      for _, loop in ipairs({
        { 1, 5, 1 }, { 5, 1, -2 }, { 1, 0, 1 }, { 1, 3.7, 1 }, { -1, -3.7, -1 }, { 0, 1, 0.1 }, { 1.0, 3, 1 },
          { 1, 0, -0.3 },
        { math.maxinteger - 2, math.huge, 1 }, { math.mininteger, math.maxinteger, math.maxinteger },
      }) do
        local expected = {}
        for value = loop[1], loop[2], loop[3] do
          expected[#expected + 1] = value
        end
        local range = cu.range(loop[1], loop[2], loop[3], on)
        assert.same(expected, range:totable())
        assert.equal(math.type(loop[1] + loop[3]) == "integer" and "int64" or "float64", range.dtype)
      end
      assert.same({ -1, -1, 0, 1 }, cu.linspace(-1, 1, 4, { dtype = "int32", device = device }):totable())
      assert.same({ 0.1, 0.7 }, cu.linspace(0.1, 0.7, 7, on):slice(1, 1, -1, 6):totable())
      assert.same({ { 2 }, {} }, { cu.linspace(2, 3, 1, on):totable(), cu.linspace(2, 3, 0, on):totable() })
    end)
  end)
end)

describe("#loops a long range", function()
  it("has a loop's values in any dtype, whether or not its sums round", function()
    for _, loop in ipairs({
      { -3, 2100, 1 }, { 4200, 1, -2 }, { -0.25, 600.3, 0.25 }, { 7.5, -1100.01, -0.5 }, { -2.0, 2100.5, 1 },
      { 0, 210, 0.1 }, { 2 ^ 35 - 1, 2 ^ 35, 2 ^ -11 }, { 0.5, 0.75, 1 },
    }) do
      local expected = {}
      for value = loop[1], loop[2], loop[3] do
        expected[#expected + 1] = value
      end
      for _, dtype in ipairs({ "float64", "float32", "bfloat16", "int64", "complex64" }) do
        local range = cu.range(loop[1], loop[2], loop[3], { dtype = dtype })
        assert(cu.equal(cu.array(expected):astype(dtype), range), dtype .. " from " .. loop[1])
      end
    end
    assert.equal(-math.huge, 1 / cu.range(-0.0, 1)[1])
    assert.same({ 254, 255 }, cu.range(254.0, 255.5, { dtype = "uint8" }):totable())
    assert.is_true(cu.equal(cu.linspace(0, 1, 2049, { dtype = "float32" }), cu.range(0, 2048) / 2048))
    assert.is_true(cu.equal(cu.linspace(0, 1000, 3001, { dtype = "int16" }), cu.range(0, 3000) // 3))
  end)
end)

describe("large zeros", function()
  local SIZE = (9 << 20) + 5
  local bytes = { dtype = "uint8" }

  it("are zero whatever their memory held, and however much of it was used", function()
    for turn = 1, 14 do
      local a <close> = cu.zeros(SIZE, bytes)
      assert.same({ 0, 0 }, { a[1], a[SIZE] })
      if turn % 7 < 4 then
        a:set(1, turn):set(SIZE, turn)
      else
        assert.is_false(a:any())
        a:fill(turn)
      end
    end
  end)

  it("have all their memory before anything is measured", function()
    for _, measure in ipairs({ "cu.timeit(print, { samples = 1, loops = 1 })", "cu.profile(print)" }) do
      local output = support.run_lua([[
        local a = cu.zeros(1 << 28, { dtype = "uint8" }):set(1, 7)
        ]] .. measure .. [[
        print(tonumber(io.open("/proc/self/status"):read("a"):match("RssAnon:%s*(%d+)")) >= 1 << 18, a:sum())]])
      assert.matches("true\t7\n$", output)
    end
  end)

  it("are written where they are given, are negative, or are replayed", function()
    local a <close> = cu.full(SIZE, 3, bytes)
    assert.is_false(cu.zeros(SIZE, { dtype = "uint8", out = a }):any())
    local negative <close> = cu.full(SIZE // 8, -0.0)
    assert.equal(-math.huge, 1 / negative[SIZE // 8])
    local made
    local graph = cu.capture(function() made = cu.zeros(SIZE, bytes) end)
    made:fill(1)
    graph()
    assert.is_false(made:any())
  end)
end)
