-- Sorts, searches and order statistics. The oracle has their values for small arrays of every dtype and layout.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local NAN, INF = 0 / 0, math.huge

local function neighbours(a)
  return a:slice(-1, 1, -2), a:slice(-1, 2, -1)
end

-- Holds a sort of a matrix's rows to its definition.
local function check_sort(a, descending)
  local options = { descending = descending }
  local values, order = a:sort(options), a:argsort(options)
  local rows, length = table.unpack(a.shape)
  local starts = cu.range(0, rows * length - 1, length, { device = a.device }):unsqueeze(2)
  assert.is_true(values:tobytes() == a:take(order + starts):tobytes(), "the values are not those at the positions")
  assert.is_true(order:min() >= 1 and order:max() <= length)
  local earlier, later = neighbours(values)
  local low, high = descending and later or earlier, descending and earlier or later
  local are_equal = cu.eq(low, high) | cu.isnan(low) & cu.isnan(high)
  assert.is_true(cu.where(are_equal, cu.lt(neighbours(order)), cu.lt(low, high) | cu.isnan(high)):all())
  return values, order
end

describe("sorting", function()
  support.each_device(it, pending, function(device, it)
    local array = support.arrays_on(device)
    local function random(shape, dtype)
      local options = { dtype = dtype, device = device }
      if dtype:find("float") then
        return cu.randn(shape, options)
      end
      local top = 1 << dtype:match("%d+") - 1
      return cu.randint(dtype:find("^u") and 0 or -top, top - 1, shape, options)
    end
    local function with_oddities(a)
      local choice = cu.rand(a.shape, { device = device })
      for i, odd in ipairs({ 0.0, -0.0, NAN, -NAN, INF, -INF }) do
        a = cu.where(cu.lt(choice, 0.07 - 0.01 * i), odd, a)
      end
      return a
    end

    it("is stable in both directions, for rows of any length and elements of any size", function()
      for _, dtype in ipairs({ "uint8", "int16", "float16", "int32", "float32", "int64", "float64" }) do
        for i, shape in ipairs({ { 700, 3 }, { 9, 100 }, { 3, 2048 }, { 3, 2049 }, { 2, 12288 }, { 1, 70001 } }) do
          local a = random(shape, dtype)
          check_sort(dtype:find("float") and with_oddities(a) or a, i % 2 == 0)
        end
      end
    end)

    it("sorts rows on either side of each power of two, with the greatest value among them #loops", function()
      for _, dtype in ipairs({ "int16", "float32", "uint32", "int64" }) do
        for power = 2, 14 do
          for length = (1 << power) - 1, (1 << power) + 1 do
            local a = random({ 2, length }, dtype)
            a:set(1, 2, dtype == "float32" and NAN or cu.iinfo(dtype).max)
            check_sort(a, length % 2 == 0)
          end
        end
      end
    end)

    it("sorts many short rows, and finds their medians #loops", function()
      for _, dtype in ipairs({ "int8", "uint16", "float16", "float32", "int64", "float64" }) do
        for i, length in ipairs({ 2, 3, 20, 32, 33, 127, 128, 129 }) do
          local a = random({ 32 + 5 * i, length }, dtype)
          local values = check_sort(a, false)
          local middle = values:slice(2, (length + 1) // 2, length // 2 + 1):astype("float64"):mean({ axis = 2 })
          local median = a:median({ axis = 2 })
          assert.is_true(cu.equal(median, middle:astype(median.dtype)))
          check_sort(dtype:find("float") and with_oddities(a) or a, i % 2 == 0)
        end
      end
      assert.is_true(cu.equal(cu.eye(40, 1, { device = device }):sort(), cu.eye(40, 1)))
    end)

    it("takes values that are all alike, in order already, or crowded but for a few", function()
      local rising = cu.range(1, 400000, { device = device }):unsqueeze(1)
      local crowded = cu.where(cu.eq(rising % 1000, 0), rising << 40, rising * 7919 % 100003)
      for _, a in ipairs({ rising * 0, rising, crowded, cu.exp(random({ 1, 400000 }, "float32") * 20) }) do
        check_sort(a, false)
      end
    end)

    it("finds the same ranks alone as a whole sort does", function()
      for _, dtype in ipairs({ "int8", "float16", "float32", "int64" }) do
        for _, shape in ipairs({ { 5, 30 }, { 3, 5000 }, { 1, 300002 } }) do
          local a, half = random(shape, dtype), shape[2] // 2
          local values, order = check_sort(a, true)
          local top, positions = a:topk(17)
          assert.is_true(cu.equal(top, values:slice(2, 1, 17)) and cu.equal(positions, order:slice(2, 1, 17)))
          local median = a:median({ axis = 2 })
          local middle = values:slice(2, half, half + 1):astype("float64"):mean({ axis = 2 })
          assert.is_true(cu.equal(median, middle:astype(median.dtype)))
          assert.is_true(cu.equal(a:quantile(1, { axis = 2 }), values:select(2, 1):astype(median.dtype)))
        end
      end
    end)

    it("sorts along any axis, and in place", function()
      local a = array({ { 3, 1 }, { 2, 4 }, { 1, 0 } })
      assert.same({ { 3, 3 }, { 2, 1 }, { 1, 2 } }, a:argsort({ axis = 1 }):totable())
      assert.equal(a, a:sort({ axis = 1, out = a }))
      assert.same({ { 0, 1 }, { 1, 2 }, { 3, 4 } }, a:sort({ out = a }):totable())
      assert.same({ 0, 2 }, cu.zeros({ 0, 2 }, { device = device }):argsort().shape)
    end)

    it("gives quantiles that neither overflow nor lose infinities, and NaN for a NaN or nothing", function()
      assert.equal(1.5e308, array({ 1.4e308, 1.6e308 }):median())
      assert.same({ -INF, -INF, 1, INF, INF }, array({ INF, 1, -INF }):quantile({ 0, 0.2, 0.5, 0.9, 1 }):totable())
      assert.equal(0.1, cu.full(8, 0.1, { device = device }):quantile(0.37))
      assert.same({ false, true }, array({ { 1, 2, 3 }, { NAN, 1, 2 } }):median({ axis = 2 }):isnan():totable())
      local of_nothing = cu.zeros(0, { device = device }):median()
      assert.is_true(of_nothing ~= of_nothing)
      assert.equal(7.0, array(7):median())
    end)

    it("searches without rounding either operand", function()
      local large = 1700000000000000001
      assert.same({ 2, 3 }, array({ large, large + 1 }):searchsorted({ large + 1, large + 2 }):totable())
      assert.equal(3, array({ 1, 2, 3 }, "uint8"):searchsorted(2.5))
      assert.same({ 1, 4 }, array({ 1, 2, 3 }, "uint8"):searchsorted({ -1, 256 }):totable())
      assert.equal(2, array({ 1, -1 }, "uint64"):searchsorted(-1))
      assert.same({ 2, 3 }, array({ NAN, 0.0, -1 }):slice(1, -1, 1, -1):searchsorted({ -0.0, NAN }):totable())
    end)

    it("counts all NaNs as one value, which is in no set", function()
      local values, counts, firsts, inverse = array({ { NAN, 2 }, { -0.0, 0.0 }, { 2, -NAN } }):unique()
      assert.same({ 0, 2, true }, { values[1], values[2], values:isnan()[3] })
      assert.same({ { 2, 2, 2 }, { 3, 2, 1 } }, { counts:totable(), firsts:totable() })
      assert.same({ { 3, 2 }, { 1, 1 }, { 2, 3 } }, inverse:totable())
      assert.same({ false, true }, array({ NAN, 0 }):isin({ -0.0, NAN }):totable())
    end)

    it("shuffles evenly, and alike on every device", function()
      assert.same(cu.permutation(3000, { seed = 5 }):totable(),
        cu.permutation(3000, { seed = 5, device = device, dtype = "int32" }):totable())
      local seen = {}
      for seed = 1, 600 do
        local order = table.concat(cu.permutation(3, { seed = seed, device = device }):totable())
        seen[order] = (seen[order] or 0) + 1
      end
      for _, order in ipairs({ "123", "132", "213", "231", "312", "321" }) do
        assert.near(100, seen[order], 35)
      end
    end)

    it("works in captures and compiled functions, but for a result of unknown size", function()
      local a = random({ 2, 9000 }, "float32")
      local function work() return (a * 2):sort() + a:median({ axis = 2, keepdims = true }) + a:argsort() end
      local graph = cu.capture(work)
      for _ = 1, 2 do
        a:assign(random(a.shape, "float32"))
        assert.is_true(cu.equal(graph(), work()) and cu.equal(cu.compile(work)(), work()))
      end
      raises(function() cu.capture(cu.unique, a) end, "unique: ", "capture")
    end)

    it("refuses what has no order or no such rank, and writes nothing", function()
      local a, z = array({ 2, 1 }), array({ 1, 2 }, "complex64")
      raises(function() z:sort() end, "sort: want real numbers, got complex64")
      raises(function() z:median() end, "sort_spec.lua", "median: want real numbers")
      raises(function() array(1):sort() end, "axis -1")
      raises(function() a:topk(3) end, "cannot take 3 of the 2 along axis 1")
      raises(function() a:quantile(50) end, "sort_spec.lua", "quantile: q must be from 0 to 1, got 50")
      raises(function() a:median({ axis = 2 }) end, "sort_spec.lua", "median: axis 2")
      raises(function() a:median({ out = a }) end, "median: out has shape {2}")
      raises(function() a:unsqueeze(1):searchsorted(1) end, "must have one dimension")
      raises(function() cu.permutation(300, { dtype = "uint8" }) end, "permutation: ", "300")
      assert.same({ 2, 1 }, a:totable())
    end)

    it("sorts a row of over 2^31 elements #large", function()
      local count = (1 << 31) + 6
      local a <close> = cu.full(count, 5, { dtype = "uint8", device = device })
      a[count - 1], a[count] = 9, 1
      assert.equal(5, a:median())
      local sorted <close> = a:sort()
      assert.same({ 1, 5, 9 }, { sorted[1], sorted[count - 1], sorted[count] })
      assert.equal(count, sorted:searchsorted(9))
    end)
  end)

  it("gives the same on any count of threads", function()
    local a, threads = cu.randn({ 1, 300000 }, { dtype = "float16" }), cu.threads()
    finally(function() cu.threads(threads) end)
    for _, count in ipairs({ 1, 3, 7 }) do
      cu.threads(count)
      check_sort(a)
    end
  end)
end)
