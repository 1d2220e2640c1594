-- Reductions over device x dtype, in every layout, against plain Lua; then their options and sizes.
local cu = require("luacuda")
local complex = require("spec.support.complex")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local less, number = reference.less, reference.number

local function fold(values, start, step)
  for _, value in ipairs(values) do
    start = step(start, value)
  end
  return start
end

local function real(value, dtype)
  return complex.is(value) and value or reference.convert(value, "float64", dtype)
end

local function mean(values, dtype)
  return fold(values, 0.0, function(sum, x) return sum + real(x, dtype) end) / #values
end

local function mean_square(values, dtype, centre)
  return fold(values, 0.0, function(sum, x) return sum + complex.abs(real(x, dtype) - centre) ^ 2 end) / #values
end

local function extreme(values, dtype, sign)
  local best = 1
  for i, x in ipairs(values) do
    local y = values[best]
    best = y == y and (x ~= x or less(sign > 0 and y or x, sign > 0 and x or y, dtype)) and i or best
  end
  return best
end

local REDUCTIONS = {
  sum = function(v) return fold(v, 0, function(sum, x) return sum + x end) end,
  prod = function(v) return fold(v, 1, function(product, x) return product * x end) end,
  mean = mean,
  var = function(v, dtype) return mean_square(v, dtype, mean(v, dtype)) end,
  std = function(v, dtype) return mean_square(v, dtype, mean(v, dtype)) ^ 0.5 end,
  norm = function(v, dtype) return (mean_square(v, dtype, 0) * #v) ^ 0.5 end,
  min = function(v, dtype) return v[extreme(v, dtype, -1)] end,
  max = function(v, dtype) return v[extreme(v, dtype, 1)] end,
  argmin = function(v, dtype) return extreme(v, dtype, -1) end,
  argmax = function(v, dtype) return extreme(v, dtype, 1) end,
  any = function(v) return fold(v, false, function(found, x) return found or not complex.is_zero(x) end) end,
  all = function(v) return fold(v, true, function(so_far, x) return so_far and not complex.is_zero(x) end) end,
}

local function check_reductions(dtype, device, rows, columns, layout)
  local a, values = layouts.random({ rows, columns }, dtype, device, layout)
  local groups = { whole = { {} }, {}, {} }
  for i, value in ipairs(values) do
    for key, group in pairs({ whole = 1, (i - 1) % columns + 1, (i - 1) // columns + 1 }) do
      groups[key][group] = groups[key][group] or {}
      table.insert(groups[key][group], number(value))
    end
  end
  for name, compute in pairs(REDUCTIONS) do
    local lacks_order = reference.traits[dtype].part and (name:find("min") or name:find("max"))
    if lacks_order then
      support.raises(function() a[name](a) end, "no order")
    end
    for key, lists in pairs(lacks_order and {} or groups) do
      local result = a[name](a, { axis = key ~= "whole" and key or nil, keepdims = true })
      local epsilon, expected, bounds = reference.traits[result.dtype].epsilon, {}, {}
      for i, list in ipairs(lists) do
        expected[i] = reference.convert(compute(list, dtype), result.dtype)
        bounds[i] = epsilon
          and (epsilon + 1e-12) * complex.abs(expected[i]) + 1e-13 * complex.abs(real(list[1], dtype)) + 1e-12
      end
      reference.check(layouts.values(result), expected, ("%s along %s, %s"):format(name, key, layout),
        epsilon and bounds)
    end
  end
end

describe("#conformance", function()
  support.each_device(it, pending, function(device, it)
    for seed, dtype in ipairs(reference.dtypes) do
      it("reductions " .. dtype, function()
        math.randomseed(seed)
        for _, layout in ipairs(layouts.names) do
          check_reductions(dtype, device, 9, 21, layout)
        end
        check_reductions(dtype, device, 131, 48, "contiguous")
      end)
    end
  end)
end)

describe("#loops a reduction", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }
    local array, gives = support.arrays_on(device)

    it("reduces to a Lua value, or to an array", function()
      local a = array({ { 1, 5, 5 }, { 0, 2, 0 } }, "uint8")
      assert.same({ 13, 2, 4, true, false }, { a:sum(), a:argmax(), a:argmin(), a:any(), a:all() })
      assert.equal(3, a.T:argmax())
      gives("uint64", { { 11 }, { 2 } }, a:sum({ axis = -1, keepdims = true }))
      gives("uint64", 13, a:sum({ axis = { 1, 2 } }))
      assert.equal(2, array({ 1, 3 }):var({ ddof = 1 }))
      local nothing, with_nan = cu.empty({ 0, 2 }, on), array({ 1, 0 / 0, 0, 0 / 0 })
      assert.same({ 0, 1, false, true }, { nothing:sum(), nothing:prod(), nothing:any(), nothing:all() })
      gives("float64", { 0, 0 }, nothing:sum({ axis = 1 }))
      assert.same({ 2, 2 }, { with_nan:argmin(), with_nan:argmax() })
      assert.is_true(nothing:mean() ~= nothing:mean() and with_nan:max() ~= with_nan:max())
    end)

    it("reduces long axes in any position with no drift", function()
      for _, shape in ipairs({ { 300001, 3 }, { 3, 300001 }, { 70001, 40 }, { 1100, 2100 }, { 5, 66000, 9 } }) do
        local tenths = cu.full(shape, 0.1, on)
        for axis, extent in ipairs(shape) do
          assert.is_true(cu.allclose(tenths:sum({ axis = axis }), cu.array(extent / 10), { rtol = 5e-15, atol = 0 }))
          tenths:select(axis, -2):fill(1)
          assert.is_true(cu.eq(tenths:argmax({ axis = axis }), extent - 1):all())
          tenths:fill(0.1)
        end
      end
      assert.near(1, (cu.randn(1e6, { device = device, seed = 1 }) + 1e9):var(), 0.01)
    end)

    it("compares by value across dtypes", function()
      assert.is_true(cu.equal(array({ 1, 2 }), array({ 1, 2 }, "float16")))
      assert.is_false(cu.equal(array({ 1, 2 }), array({ { 1, 2 } })))
      assert.is_false(cu.equal(array({ -1 }), array({ -1 }, "uint64")))
      assert.is_false(cu.equal(array({ 1 << 62 }), array({ (1 << 62) + 1 }, "uint64")))
      assert.is_true(cu.equal(array({ 1 << 62 }), array({ 1 << 62 }, "uint64")))
      assert.is_false(cu.equal(array({ 0 / 0 }), array({ 0 / 0 })))
      assert.is_false(cu.allclose(array({ 0 / 0 }), array({ 0 / 0 }), { atol = math.huge }))
      assert.is_true(cu.allclose(array({ math.huge }), array({ math.huge })))
      assert.is_false(cu.allclose(array({ 1 }), array({ math.huge })))
      assert.is_true(cu.allclose(array({ { 100 }, { 101 } }), array({ 100 }), { rtol = 0.011 }))
      assert.is_false(cu.allclose(array({ { 100 }, { 101 } }), array({ 100 }), { rtol = 0.009 }))
    end)
  end)
end)
