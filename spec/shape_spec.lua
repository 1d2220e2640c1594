-- Rearrangements and constructors. `make oracle TOPIC=shapes` has every dtype and many more shapes.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local raises = support.raises

-- Each takes {{1, 2, 3}, {4, 5, 6}} and `out`, and gives the values beside it.
local COPIES = {
  tril = { function(a, out) return a:tril({ out = out }) end, { { 1, 0, 0 }, { 4, 5, 0 } } },
  triu = { function(a, out) return a:triu({ k = 1, out = out }) end, { { 0, 2, 3 }, { 0, 0, 6 } } },
  tile = {
    function(a, out) return a:tile({ 2, 1, 2 }, { out = out }) end,
    { { { 1, 2, 3, 1, 2, 3 }, { 4, 5, 6, 4, 5, 6 } }, { { 1, 2, 3, 1, 2, 3 }, { 4, 5, 6, 4, 5, 6 } } },
  },
  ["roll in row-major order"] = {
    function(a, out) return a:roll(-7, { out = out }) end, { { 2, 3, 4 }, { 5, 6, 1 } },
  },
  ["roll along axes"] = {
    function(a, out) return a:roll(1, { axis = { 1, -1 }, out = out }) end, { { 6, 4, 5 }, { 3, 1, 2 } },
  },
  ["repeat in row-major order"] = {
    function(a, out) return a:repeat_(2, { out = out }) end, { 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6 },
  },
  ["repeat with counts"] = {
    function(a, out) return a:repeat_({ 2, 0, 1 }, { axis = 2, out = out }) end, { { 1, 1, 3 }, { 4, 4, 6 } },
  },
  ["pad with a constant"] = {
    function(a, out) return a:pad({ 1, 0 }, { constant_values = 9, out = out }) end,
    { { 9, 9, 9, 9 }, { 9, 1, 2, 3 }, { 9, 4, 5, 6 } },
  },
  ["pad with reflections"] = {
    function(a, out) return a:pad({ { 0, 1 }, { 5, 1 } }, { mode = "reflect", out = out }) end,
    { { 2, 1, 2, 3, 2, 1, 2, 3, 2 }, { 5, 4, 5, 6, 5, 4, 5, 6, 5 }, { 2, 1, 2, 3, 2, 1, 2, 3, 2 } },
  },
  outer = {
    function(a, out) return a[1]:outer(a[2], { out = out }) end, { { 4, 5, 6 }, { 8, 10, 12 }, { 12, 15, 18 } },
  },
  tensordot = {
    function(a, out) return a:tensordot(a:flip(), { axes = { 2, 2 }, out = out }) end, { { 28, 10 }, { 73, 28 } },
  },
  einsum = {
    function(a, out) return cu.einsum("ij,kj,k->ji", a, a, a.T[1], { out = out }) end,
    { { 17, 68 }, { 44, 110 }, { 81, 162 } },
  },
}

describe("rearranging:", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)
    local function operand(layout)
      return (layouts.place({ 1, 2, 3, 4, 5, 6 }, { 2, 3 }, "int32", device, layout or "contiguous"))
    end

    for name, case in pairs(COPIES) do
      local compute, wanted = case[1], cu.array(case[2])

      it(name .. " reads and writes every layout", function()
        for _, layout in ipairs(layouts.names) do
          gives("int32", case[2], compute(operand(layout)))
          local out, read = layouts.place(nil, wanted.shape, "int32", device, layouts.after(layout, 1))
          assert.equal(out, compute(operand(layout), out))
          reference.check(read(), layouts.values(wanted), layout)
        end
        local floats = cu.zeros(wanted.shape, { device = device })
        raises(function() compute(operand(), floats) end, "shape_spec.lua", "dtype")
      end)

      it(name .. " writes over its input", function()
        local memory = cu.zeros(30, { dtype = "int32", device = device })
        local a = memory:slice(1, 1, 6):reshape({ 2, 3 }):assign(operand())
        gives("int32", case[2], compute(a, memory:slice(1, 1, wanted.size):reshape(wanted.shape)))
      end)

      it(name .. " is compiled and captured", function()
        local a = operand()
        gives("int32", (wanted + 1):totable(), cu.compile(function(x) return compute(x - 1) + 1 end)(a + 1))
        local later = cu.zeros_like(a)
        local graph = cu.capture(compute, later)
        later:assign(a)
        gives("int32", case[2], graph())
      end)
    end

    it("pad continues each pattern past the array's own length", function()
      local patterns = { edge = "11111123333333", reflect = "21232123212321", symmetric = "23321123321123",
        wrap = "23123123123123" }
      for mode, digits in pairs(patterns) do
        assert.equal(digits, table.concat(array({ 1, 2, 3 }):pad({ 5, 6 }, { mode = mode }):totable()), mode)
        gives("int64", { 7, 7, 7 }, array({ 7 }):pad(1, { mode = mode }))
      end
      gives("float64", { 0, 0 }, cu.zeros(0, { device = device }):pad(1))
    end)

    it("tile and repeat work with all 8 dimensions", function()
      local twos = { 2, 2, 2, 2, 2, 2, 2, 2 }
      local a = cu.range(1, 256, { device = device }):reshape(twos)
      local tiled = a
      for axis = 1, 8 do
        tiled = cu.concat({ tiled, tiled }, { axis = axis })
      end
      assert.is_true(cu.equal(tiled, a:tile(twos)))
      assert.is_true(cu.equal(a:take({ 1, 1, 2, 2 }, { axis = 3 }), a:repeat_(2, { axis = 3 })))
    end)

    it("a diagonal or a shift may be any integer", function()
      local a, most, least = operand(), math.maxinteger, math.mininteger
      assert.same({ 21, 0, 0, 21 }, { a:tril({ k = most }):sum(), a:tril({ k = least }):sum(),
        a:triu({ k = most }):sum(), a:triu({ k = least }):sum() })
      assert.same({ 0, 0 }, { cu.eye(2, { k = most, like = a }):sum(), cu.eye(2, { k = least, like = a }):sum() })
      gives("int32", { 3, 1, 2 }, a[1]:roll({ most, least, most, most }, { axis = 1 }))
    end)

    it("tril leaves no NaN above the diagonal", function()
      gives("float64", { { 1, 0 }, { 2, 3 } }, array({ { 1, 0 / 0 }, { 2, 3 } }):tril())
    end)

    it("views write through, and grids are arrays of their own", function()
      local a = operand()
      a:flip():moveaxis(1, 2):matrix_transpose():set(1, 1, 60)
      select(2, a:unstack({ axis = -1 })):fill(0)
      gives("int32", { { 1, 0, 3 }, { 4, 0, 60 } }, a)
      local rows, columns = cu.meshgrid(a[1], array({ 0.5, 1.5 }), { indexing = "ij" })
      gives("float64", { { 0.5, 1.5 }, { 0.5, 1.5 }, { 0.5, 1.5 } }, columns)
      rows:fill(0)
      gives("int32", { 1, 0, 3 }, a[1])
      gives("int32", { { 7, 7 }, { 7, 7 }, { 7, 7 } }, rows:full_like(7))
    end)

    it("repeat takes an array of counts, but not while capturing", function()
      local counts = array({ 1, 2 }, "uint8")
      gives("int32", { { 1, 2, 3 }, { 4, 5, 6 }, { 4, 5, 6 } }, operand():repeat_(counts, { axis = 1 }))
      raises(function() cu.capture(cu.repeat_, operand(), counts, { axis = 1 }) end, "repeat", "capture")
    end)

    it("einsum makes nothing much larger than its operands", function()
      local n = 200
      local a, v = cu.rand({ n, n }, { device = device }), cu.rand(n, { device = device })
      local result
      local timing = cu.timeit(function()
        result = cu.einsum("ij,kl,jk,l->i", a, a, a, v)
      end, { loops = 1, samples = 1 })
      assert.is_true(timing.peak < a.nbytes / 4, timing.peak)
      assert.is_true(cu.allclose(result, a:matmul(a):matmul(a):matmul(v)))
      assert.equal(1, #support.algorithms_in(function() cu.einsum("ij,kj->ki", a, a) end))
    end)

    it("a #large array is rolled, tiled, padded and cut to a triangle", function()
      local side = 46342
      local square <close> = cu.range(1, side, { device = device }):astype("int8"):tile({ side, 1 })
      local function corner(a)
        local _ <close> = a
        return a:slice({ { -2, -1 }, { -2, -1 } }):totable()
      end
      assert.same({ { 4, 5 }, { 4, 5 } }, corner(square:roll(1)))
      assert.same({ { 6, 5 }, { 6, 5 } }, corner(square:pad(1, { mode = "reflect" })))
      assert.same({ { 5, 0 }, { 5, 6 } }, corner(square:tril()))
      assert.same({ { 1, 1 }, { 1, 1 } }, corner(square:sign()))
    end)
  end)

  local a, huge = cu.zeros({ 2, 3 }), 1 << 62
  local MISTAKES = {
    ["2 dimensions, got shape {3}"] = function() a[1]:tril() end,
    ["{k = 1}"] = function() a:triu(1) end,
    ["{axis = 1}"] = function() a:flip(1) end,
    ["repeat axis 2"] = function() a:flip({ axis = { 2, -1 } }) end,
    ["differ in number"] = function() a:moveaxis({ 1, 2 }, 1) end,
    ["more than 100000 results"] = function() cu.zeros(1):broadcast_to(huge // 8):unstack() end,
    ["{2, 3} and {2} do not broadcast"] = function() cu.broadcast_arrays(a, cu.ones(2)) end,
    ["the shifts {1, 2, 3} and the axes {1, 2}"] = function() a:roll({ 1, 2, 3 }, { axis = { 1, 2 } }) end,
    ["cannot be negative, got -1"] = function() a:tile(-1) end,
    ["cannot be negative, got -2"] = function() a:repeat_({ 1, -2 }, { axis = 1 }) end,
    ["each of 6 elements, got shape {2}"] = function() a:repeat_({ 1, 2 }) end,
    ["integers, got float64"] = function() a:repeat_(a[1], { axis = 2 }) end,
    ["repeat: the result is too large"] = function() a:repeat_({ huge, huge, huge }, { axis = 2 }) end,
    ["tile: the result is too large"] = function() a:tile(huge) end,
    ["pad: the result is too large"] = function() a:pad(huge) end,
    ["width cannot be negative"] = function() a:pad({ 1, -1 }) end,
    ["got 3 pairs"] = function() a:pad({ { 1, 1 }, { 1, 1 }, { 1, 1 } }) end,
    ["axis 1 is empty"] = function() cu.zeros(0):pad(1, { mode = "wrap" }) end,
    ["out of range for int8"] = function() a:astype("int8"):pad(1, { constant_values = 300 }) end,
    ["'xy' or 'ij'"] = function() cu.meshgrid(a, { indexing = "yx" }) end,
    ["differ in extent"] = function() a:tensordot(a, { axes = 1 }) end,
    ["axis 1 is named twice"] = function() a:tensordot(a, { axes = { { 1, 1 }, { 1, 2 } } }) end,
    ["for 2 arrays, got 1"] = function() cu.einsum("ij,jk", a) end,
    ["'j' has two extents, 3 and, in array 2, 2"] = function() cu.einsum("ij,jk", a, a) end,
    ["'i' has two extents"] = function() cu.einsum("ii", a:slice(1, 1, 1)) end,
    ["'i' does not fit array 1"] = function() cu.einsum("i", a) end,
    ["got 'i1'"] = function() cu.einsum("i1", a) end,
    ["'k' is in no operand"] = function() cu.einsum("ij->k", a) end,
    ["has 'i' twice"] = function() cu.einsum("ij->ii", a) end,
    ["needs '...'"] = function() cu.einsum("i...->i", a) end,
    ["want real numbers, got complex128"] = function() cu.complex(a, a):erf() end,
    ["see cu.iinfo"] = function() cu.finfo("int8") end,
    ["unknown kind 'float'"] = function() cu.isdtype(a, "float") end,
  }
  for message, mistake in pairs(MISTAKES) do
    it("says " .. message, function()
      raises(mistake, "shape_spec.lua", message)
    end)
  end

  it("bfloat16, which the oracle lacks, has its limits and its casts", function()
    local about = cu.finfo("bfloat16")
    assert.same({ 16, 2 ^ -7, 0x1.fep127, 2 ^ -126 }, { about.bits, about.eps, about.max, about.smallest_normal })
    assert.same({ false, true }, { cu.can_cast("bfloat16", "float16"), cu.can_cast("uint8", "bfloat16") })
  end)
end)
