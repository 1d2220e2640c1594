local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

describe("#loops a mask", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("selects elements of every size, from any view", function()
      for i, dtype in ipairs(reference.dtypes) do
        local layout = layouts.names[i % #layouts.names + 1]
        local a, values = layouts.random({ 2, 2 }, dtype, device, layout)
        local mask = array({ { true, true }, { false, true } }).T
        reference.check(layouts.values(a[mask]), { values[1], values[3], values[4] }, dtype)
        reference.check(layouts.values(a[{ false, true }]), { values[3], values[4] }, dtype)
      end
    end)

    it("keeps the order over many segments, however much it selects", function()
      local size = 150001
      local a = cu.range(1, size, { dtype = "int32", device = device })
      for _, step in ipairs({ 1, 2, 7, 5000, size, size + 1 }) do
        local mask = cu.eq(a % step, 0)
        assert.is_true(cu.equal(cu.range(step, size, step), a[mask]))
        assert.is_true(cu.equal(cu.range(step, size, step), mask:nonzero()))
        local unaligned = a:slice(1, 2, -1)[mask:slice(1, 2, -1)]
        assert.is_true(cu.equal(cu.range(math.max(step, 2), size, step), unaligned))
      end
    end)

    it("may be empty or 0-d, or cover the first axes", function()
      local cube = cu.range(1, 8, { device = device }):reshape({ 2, 2, 2 })
      gives("int64", { { 3, 4 }, { 5, 6 } }, cube[{ { false, true }, { true, false } }])
      assert.same({ 0, 2, 2 }, cube[{ false, false }].shape)
      assert.same({ 1, 2, 2, 2 }, cube[array(true)].shape)
      gives("int64", {}, array(5)[array(false)])
      local empty = cu.zeros({ 0, 3 }, { device = device })
      assert.same({ 0 }, empty[cu.gt(empty, 0)].shape)
    end)

    it("is assigned one value, one row, or a value for each place", function()
      for _, layout in ipairs(layouts.names) do
        local a, read = layouts.place({ 1, 2, 3, 4, 5, 6 }, { 3, 2 }, "int16", device, layout)
        a[cu.gt(a, 4)] = 0
        assert.same({ 1, 2, 3, 4, 0, 0 }, read())
        a[{ true, false, true }] = array({ 7.9, 1e9 })
        assert.same({ 7, 32767, 3, 4, 7, 32767 }, read())
        a[cu.gt(a, 4)] = { 11, 12, 13, 14 }
        assert.same({ 11, 12, 3, 4, 13, 14 }, read())
        a[{ false, true, true }] = a:slice(1, 1, 2)
        assert.same({ 11, 12, 11, 12, 3, 4 }, read())
      end
    end)

    it("of the wrong shape, or with the wrong values, writes nothing", function()
      local a = array({ { 1, 2, 3 }, { 4, 5, 6 } }, "int8")
      local mask = cu.gt(a, 3)
      support.raises(function() return a[mask.T] end, "index_spec.lua", "the mask has shape {3, 2}", "{2, 3}")
      support.raises(function() a[mask[1]] = 0 end, "the mask has shape {3}")
      support.raises(function() a[mask] = { 1, 2 } end, "values of shape {2} do not broadcast", "{3}")
      support.raises(function() a[mask] = 300 end, "300")
      support.raises(function() a[mask] = cu.complex(a[1], 1) end, ".real")
      support.raises(function() a[mask] = nil end, "the value must be")
      support.raises(function() a[1]:broadcast_to({ 2, 3 })[mask] = 0 end, "read-only")
      support.raises(function() return a[a / 2] end, "must be of bool or of integers, got float64")
      support.raises(function() return a[{ true, 2 }] end, "both booleans and numbers")
      gives("int8", { { 1, 2, 3 }, { 4, 5, 6 } }, a)
    end)

    it("works in a compiled function", function()
      local tidy = cu.compile(function(x)
        local y = x * 2
        y[cu.lt(y, 0)] = 0
        y[cu.gt(y, 0)] = y[cu.gt(y, 0)] + 1
        y[{ 1 }] = 9
        return y[cu.nonzero(y - 9)] + 1
      end)
      gives("int64", { 1, 8 }, tidy(array({ 1, -2, 3 })))
      local long = tidy(cu.range(-5000, 5000, { device = device }))
      assert.same({ 9999, 1, 10002 }, { #long, long[1], long[-1] })
    end)

    it("in a graph may be assigned one value, but gives no result of unknown size", function()
      local a = array({ 1, -2 })
      local graph = cu.capture(function() a[cu.lt(a, 0)] = 0 end)
      a[1] = -1
      graph()
      gives("int64", { 0, 0 }, a)
      for _, unknown in ipairs({
        function() return a[cu.lt(a, 0)] end,
        function() a[cu.lt(a, 0)] = a end,
        function() return a:nonzero() end,
      }) do
        support.raises(function() cu.capture(unknown) end, "not known while cu.capture is recording")
      end
    end)

    it("gives nonzero's positions along each axis", function()
      local a = array({ { { 0, 0 / 0 }, { -0.0, 0 } }, { { 2, 0 }, { 0, -1 } } })
      gives("int64", { { 1, 2, 2 }, { 1, 1, 2 }, { 2, 1, 2 } }, cu.stack({ a:nonzero() }))
      gives("int64", { 2 }, array({ 0, cu.complex(0, 1) }):nonzero())
      assert.equal(3, a:count_nonzero())
      gives("int64", { 1, 2 }, a:count_nonzero({ axis = { 2, 3 } }))
      support.raises(function() array(1):nonzero() end, "a 0-d array has no positions")
    end)

    it("#large may have more than 2^31 elements", function()
      local size = (1 << 31) + 5
      local a <close> = cu.ones(size, { dtype = "int8", device = device })
      a[{ 2, size - 1 }] = { 2, 3 }
      local few <close> = cu.gt(a, 1)
      gives("int64", { 2, size - 1 }, few:nonzero())
      local most <close> = a[cu.ne(a, 2, { out = few })]
      assert.same({ size - 1, 3 }, { #most, most[-2] })
    end)
  end)
end)

describe("#loops put", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("undoes take, for elements of every size", function()
      for _, dtype in ipairs(reference.dtypes) do
        local a, values = layouts.random({ 3 }, dtype, device, "strided")
        local out = cu.zeros(3, { like = a }):put({ 3, 1, -2 }, a[{ 3, 1, 2 }])
        reference.check(layouts.values(out), values, dtype)
      end
    end)

    it("writes along an axis or through all elements, in any view", function()
      for _, layout in ipairs(layouts.names) do
        local a, read = layouts.place({ 1, 2, 3, 4, 5, 6 }, { 2, 3 }, "int16", device, layout)
        assert.equal(a, a:put({ 3, 1 }, { { 30, 10 }, { 60, 40 } }, { axis = 2 }))
        assert.same({ 10, 2, 30, 40, 5, 60 }, read())
        a:put({ { 2, 5 }, { -1, 2 } }, { 1, 2 }, { add = true })
        assert.same({ 10, 5, 30, 40, 7, 61 }, read())
        a[{ 2, 1 }] = a
        assert.same({ 40, 7, 61, 10, 5, 30 }, read())
      end
      local own = array({ 2, 3, 1 })
      own[own] = { 10, 20, 30 }
      gives("int64", { 30, 10, 20 }, own)
    end)

    it("lets the last of repeated indexes win", function()
      local count, threads = 70000, cu.threads()
      finally(function() cu.threads(threads) end)
      cu.threads(3)
      local values = cu.range(1, count, { device = device })
      local indexes = cu.where(cu.gt(values % 2, 0), values % 7 + 1, values % 7 - 7)
      local last = { count, count - 6, count - 5, count - 4, count - 3, count - 2, count - 1 }
      gives("int64", last, cu.zeros(7, { like = values }):put(indexes, values))
      local rows = cu.zeros({ 7, 16 }, { like = values })
      rows[indexes] = values:unsqueeze(2)
      gives("int64", last, rows:select(2, 16))
      local among_many = cu.zeros(1000000, { like = values }) -- which a GPU puts in another way
      gives("int64", last, among_many:put(values % 7 + 1, values):slice(1, 1, 7))
      local few_repeats = cu.zeros(count, { like = values }):put(cu.minimum(values, count - 2):flip(), values)
      gives("int64", { 4, 3, 0, 0 }, few_repeats:slice(1, -4, -1))
    end)

    it("adds all repeated indexes, in runs of any length", function()
      local count = 200 * 200
      local values = cu.range(0, count - 1, { device = device })
      local indexes = values:sqrt():astype("int32") + 1 -- k + 1 has the values from k^2 to k^2 + 2k
      local k = cu.range(0, 199, { device = device })
      for _, dtype in ipairs({ "int32", "float64", "complex128" }) do
        local sums = cu.ones(200, { dtype = dtype, device = device }):put(indexes, values, { add = true })
        assert.is_true(cu.equal(1 + (2 * k + 1) * (k * k + k), sums))
      end
      local sides = cu.gt(values, 36):astype("uint8") + 1
      gives("float32", { 37, count - 37 }, array({ 0, 0 }, "float32"):put(sides, 1, { add = true }))
      local pairs_added = array({ { 0, 0 }, { 0, 0 } }):put(sides, { 1, 2 }, { add = true, axis = 1 })
      gives("int64", { { 37, 74 }, { count - 37, 2 * count - 74 } }, pairs_added)
      gives("bool", { true, false }, array({ false, false }):put({ 1, 1 }, true, { add = true }))
      gives("int8", { -56 }, array({ 0 }, "int8"):put({ 1, 1 }, 100, { add = true }))
      gives("float16", { 3 }, array({ 1 }, "float16"):put({ 1, -1 }, 1, { add = true }))
    end)

    it("adds floats to the same bits on every run and thread count", function()
      local threads = cu.threads()
      finally(function() cu.threads(threads) end)
      local values = cu.randn({ 5000, 16 }, { dtype = "float32", device = device, seed = 1 })
      local indexes = cu.randint(1, 9, 5000, { device = device, seed = 2 })
      local function bits(count)
        cu.threads(count)
        return cu.zeros({ 9, 16 }, { like = values }):put(indexes, values, { axis = 1, add = true }):tobytes()
      end
      assert.is_true(bits(1) == bits(3))
    end)

    it("writes nothing if an index is out of range, or the values do not fit", function()
      local a = array({ 1, 2, 3 })
      support.raises(function() a:put({ 1, 4 }, 0) end, "index_spec.lua", "index 4 is out of range for an extent of 3")
      support.raises(function() a[{ 1, 0 }] = 0 end, "indexes start at 1")
      support.raises(function() return a[array({ -4 })] end, "index -4 is out of range")
      support.raises(function() a:put({ 1, 2 }, { 1, 2, 3 }) end, "values of shape {3} do not broadcast")
      support.raises(function() a:put(array({ 1.0 }), 0) end, "the indexes must be integers")
      support.raises(function() a:put({ 1 }) end, "the value must be")
      support.raises(function() a:broadcast_to({ 2, 3 }):put(1, 0) end, "read-only")
      gives("int64", { 1, 2, 3 }, a:put({}, 0))
    end)

    it("is checked by each replay of a graph", function()
      local a, indexes, values = array({ 0, 0, 0 }), array({ 1, 1 }), array({ 5, 6 })
      local adding = cu.capture(function() a:put(indexes, values, { add = true }) end)
      local taking = cu.capture(function() return a[indexes] end)
      adding()
      indexes[2] = 3
      adding()
      gives("int64", { 16, 6 }, taking())
      indexes[2] = 4
      for _, graph in ipairs({ adding, taking }) do
        support.raises(function()
          graph()
          cu.sync()
        end, "an index is out of range for an extent of 3")
      end
      gives("int64", { 16, 0, 6 }, a)
    end)
  end)
end)

describe("#loops on the cpu", function()
  it("a large mask sets a number in few places or many", function()
    local size = 70001
    for _, step in ipairs({ 2, 63, 65, 7000, size + 1 }) do
      local mask = cu.eq(cu.range(1, size) % step, 0)
      for _, shape in ipairs({ { size }, { size, 2 } }) do
        local a = cu.full(shape, 2, { dtype = "float32" })
        a[mask] = 5
        assert.is_true(cu.equal(cu.where(mask, 5, 2), a:reshape({ size, -1 }):select(2, -1)))
      end
    end
  end)

  it("long rows are put, added and filled in every dtype", function()
    for _, dtype in ipairs(reference.dtypes) do
      for _, length in ipairs({ 16, 37 }) do
        local row = (cu.range(1, length) % 3):astype(dtype)
        local a = cu.zeros({ 4, length }, { dtype = dtype })
        a[{ 3 }] = row
        a[{ 1 }] = 1
        a:put(cu.array({ 3, 4 }, { dtype = "int64" }), row, { axis = 1, add = true })
        assert(cu.equal(cu.stack({ cu.ones_like(row), cu.zeros_like(row), row + row, row }), a), dtype)
      end
    end
  end)
end)
