local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local support = require("spec.support")

-- Lines short and long, along and across memory, whole packs and not.
local SHAPES = {
  { { 1 }, 1 }, { { 4097 }, 1 }, { { 300000 }, 1 }, { { 70, 5 }, 2 }, { { 33, 100 }, 2 }, { { 3, 140001 }, 2 },
  { { 50000, 3 }, 1 }, { { 4100, 37 }, 1 }, { { 5, 1500 }, 1 }, { { 3, 700, 2 }, 2 }, { { 300, 1100 }, 1 },
}

describe("#loops a running total", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("has the dtype of a sum, or the one asked for", function()
      for dtype in ("int8 int32 int64 uint8 uint16 float16 bfloat16 float32 float64"):gmatch("%S+") do
        local wide = dtype:find("^int") and "int64" or dtype:find("^uint") and "uint64" or dtype
        gives(wide, { 100, 200, 202 }, array({ 100, 100, 2 }, dtype):cumsum())
        gives(wide, { 2, 128, 384 }, array({ 2, 64, 3 }, dtype):cumprod())
      end
      gives("int64", { 1, 1, 2 }, array({ true, false, true }):cumsum())
      gives("int64", { -1, -3 }, array({ -1, -2 }, "int32"):cumsum())
      gives("int8", { 100, -56 }, array({ 100, 100 }):cumsum({ dtype = "int8" }))
      gives("int64", { 1, 2 }, array({ 1.9, 1.9 }):cumsum({ dtype = "int64" }))
      local i = cu.complex(0, 1)
      gives("complex64", { i, 2 + i }, array({ i, 2 }, "complex64"):cumsum())
      gives("complex128", { i, cu.complex(-2, 0) }, array({ i, 2 * i }):cumprod())
    end)

    it("is undone by diff, whatever the lines are like", function()
      for _, case in ipairs(SHAPES) do
        for _, dtype in ipairs({ "int32", "float32", "float64" }) do
          local a = cu.randint(-9, 9, case[1], { device = device, seed = 1 }):astype(dtype)
          local axis = case[2]
          assert.is_true(cu.equal(a, a:cumsum({ axis = axis }):diff({ axis = axis, prepend = 0 })))
          assert.is_true(cu.equal(a, a:cumsum({ axis = axis, include_initial = true }):diff({ axis = axis })))
        end
      end
    end)

    it("reads and writes any view, and works in place", function()
      for _, layout in ipairs(layouts.names) do
        local a = layouts.place({ 1, 2, 3, 4, 5, 6 }, { 2, 3 }, "float32", device, layout)
        local out, read = layouts.place(nil, { 2, 3 }, "float32", device, layouts.after(layout, 1))
        a:cumsum({ axis = 1, out = out })
        assert.same({ 1, 2, 3, 5, 7, 9 }, read())
        gives("float32", { 0, 1, 3, 6, 10, 15, 21 }, a:cumsum({ include_initial = true }))
        gives("float32", { { 1, 2, 6 }, { 4, 20, 120 } }, a:cumprod({ axis = -1, out = a }))
      end
      local a = array({ 1, 2, 3, 0 })
      a:slice(1, 1, 3):cumsum({ out = a:slice(1, 2, 4) })
      gives("int64", { 1, 1, 3, 6 }, a)
      gives("int64", { 2, 4, 6 }, array(2):broadcast_to(3):cumsum())
    end)

    it("takes empty and 0-d arrays", function()
      local empty = cu.zeros({ 2, 0 }, { device = device })
      assert.same({ 2, 0 }, empty:cumsum({ axis = 2 }).shape)
      gives("float64", { { 1 }, { 1 } }, empty:cumprod({ axis = 2, include_initial = true }))
      gives("int64", { 7 }, array(7):cumsum())
    end)

    it("keeps -0, infinities and NaN", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local sums = array({ -0.0, -0.0, 0, math.huge, 1, -math.huge, 1 }, dtype):cumsum():totable()
        assert.same({ -math.huge, -math.huge, math.huge }, { 1 / sums[1], 1 / sums[2], 1 / sums[3] })
        assert.same({ math.huge, math.huge }, { sums[4], sums[5] })
        assert.is_true(sums[6] ~= sums[6] and sums[7] ~= sums[7])
      end
    end)

    it("does not drift along a long line", function()
      local count = 1 << 20
      for _, dtype in ipairs({ "float32", "float64" }) do
        local tenths = cu.full(count, 0.1, { dtype = dtype, device = device })
        assert.is_true(cu.equal(tenths:cumsum(), cu.range(1, count, { like = tenths }) * tenths))
      end
      gives("float64", { 1e17, 1e17, 1 }, array({ 1e17, 1, -1e17 }):cumsum())
    end)

    it("of products stays 0 after a 0, and comes back into range", function()
      assert.equal(0, cu.range(0.0, 200000, { device = device }):cumprod():count_nonzero())
      assert.equal(0, cu.complex(cu.range(0.0, 200000, { device = device }), 0):cumprod():count_nonzero())
      local powers = array({ 2.0 ^ 900, 2.0 ^ 900, 2.0 ^ -1000, 2.0 ^ -1000, 2.0 ^ -874, 0.25, 2.0 ^ 1000 })
      gives("float64", { 2.0 ^ 900, math.huge, 2.0 ^ 800, 2.0 ^ -200, 2.0 ^ -1074, 0, 2.0 ^ -76 }, powers:cumprod())
    end)

    it("works in a compiled function and in a graph", function()
      local a = cu.ones(200000, { device = device })
      local twice = cu.compile(function(x) return (x * 2):cumsum():diff({ n = 2, append = 0 }) + 1 end)
      assert.same({ 1, -400001 }, twice(a):take({ 1, -1 }):totable())
      local graph = cu.capture(cu.cumsum, a)
      a:fill(3)
      assert.equal(600000, graph()[-1])
    end)

    it("refuses bad arguments", function()
      local a = array({ 1, 2 })
      support.raises(function() a:cumsum({ axis = 2 }) end, "cumsum: axis 2 is out of range")
      support.raises(function() a:cumsum(1) end, "the axis goes in the options")
      support.raises(function() a:cumprod({ out = a, include_initial = true }) end, "out has shape {2}")
      support.raises(function() cu.complex(a, a):cumsum({ dtype = "float64" }) end, ".real")
    end)

    it("#large runs past 2^31 elements", function()
      local size = (1 << 31) + 5
      local a <close> = cu.zeros(size, { dtype = "float16", device = device })
      a[{ 1, size - 6, size - 1 }] = 1
      assert.same({ 1, 2, 3, 3 }, a:cumsum({ out = a })[{ -8, -3, -2, -1 }]:totable())
    end)
  end)

  it("has the same bits on any number of threads", function()
    local threads = cu.threads()
    finally(function() cu.threads(threads) end)
    local a = cu.randn({ 150000, 2 }, { seed = 1 })
    local function bits(count)
      cu.threads(count)
      return a:cumsum():tobytes() .. (1 + a / 1000):cumprod({ axis = 1 }):tobytes()
    end
    assert.is_true(bits(1) == bits(3))
  end)
end)

describe("diff", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("subtracts neighbours, any number of times", function()
      local cubes = array({ 0, 1, 8, 27, 64, 125 }, "int16")
      gives("int16", { 6, 6, 6 }, cubes:diff({ n = 3 }))
      gives("int16", { 0, 0 }, cubes:diff({ n = 4 }))
      gives("int16", cubes:totable(), cubes:diff({ n = 0 }))
      gives("int16", {}, cubes:diff({ n = 1e9 }))
      gives("bool", { true, false }, array({ true, false, false }):diff())
      gives("uint8", { { 255, 2 } }, array({ { 1, 2 }, { 0, 4 } }, "uint8"):diff({ axis = 1 }))
    end)

    it("extends the array by numbers, which are weak, and by arrays", function()
      local a = array({ { 1, 3 }, { 6, 10 } }, "int8")
      gives("int8", { { 1, 2, -3 }, { 6, 4, -10 } }, a:diff({ prepend = 0, append = 0 }))
      gives("float64", { { 0.5, 2 }, { 5.5, 4 } }, a:diff({ prepend = 0.5 }))
      gives("int8", { { 5, 7 }, { -5, -7 } }, a:diff({ axis = 1, append = a:slice(1, 1, 1) }))
    end)

    it("refuses bad arguments", function()
      support.raises(function() array(1):diff() end, "axis -1 is out of range for 0 dimensions")
      support.raises(function() array({ 1 }):diff({ n = -1 }) end, "n must be")
      support.raises(function() array({ 1 }):diff({ append = "x" }) end, "append must be a number or an array")
      support.raises(function() array({ 1 }):diff({ prepend = array({ { 1 } }) }) end, "cannot join prepend")
    end)
  end)
end)
