-- min, max, their positions, any and all, and narrow sums and counts: at the edges of each dtype, and of the CPU's
-- pieces, tiles and threads.
local cu = require("luacuda")
local reference = require("spec.support.reference")

local LIMITS = {
  bool = { false, true },
  int8 = { -128, 127 },
  int16 = { -32768, 32767 },
  int32 = { -(1 << 31), (1 << 31) - 1 },
  int64 = { math.mininteger, math.maxinteger },
  uint8 = { 0, 255 },
  uint16 = { 0, 65535 },
  uint32 = { 0, (1 << 32) - 1 },
  uint64 = { 0, -1 },
  float16 = { -math.huge, math.huge },
  bfloat16 = { -math.huge, math.huge },
  float32 = { -math.huge, math.huge },
  float64 = { -math.huge, math.huge },
}
local LENGTHS = { 1, 2, 15, 17, 33, 64, 65, 129, 1025, 4161 }

local function each_dtype(test)
  for _, dtype in ipairs(reference.dtypes) do
    if LIMITS[dtype] then
      it(dtype, function() test(dtype, table.unpack(LIMITS[dtype])) end)
    end
  end
end

local function with_threads(test)
  local before = cu.threads()
  finally(function() cu.threads(before) end)
  for _, threads in ipairs({ 1, 3 }) do
    cu.threads(threads)
    test()
  end
end

local function assert_all(array, value, what) assert(cu.eq(array, value):all(), what) end

-- Row i is `background` up to its element i, and `planted` from there on: as rows, columns and a strided view.
local function staircases(n, dtype, background, planted)
  local steps = cu.range(1, n)
  local is_planted = cu.ge(steps, steps:reshape({ n, 1 }))
  local rows = cu.full({ n, n }, background, { dtype = dtype })
  rows[is_planted] = planted
  local spread = cu.zeros({ n, 2 * n }, { dtype = dtype }):slice(2, 1, -1, 2):assign(rows)
  return { rows, rows.T:copy().T, spread, spread.T:copy():flip({ axis = 2 }):copy():flip({ axis = 2 }).T }, steps
end

describe("#loops a choice", function()
  describe("finds the first extreme at every place in", function()
    each_dtype(function(dtype, low, high)
      for _, n in ipairs({ 3, 37, 150 }) do
        for name, values in pairs({ max = { low, high }, min = { high, low } }) do
          local layouts, places = staircases(n, dtype, values[1], values[2])
          for i, a in ipairs(layouts) do
            local what = ("%s of %d in layout %d"):format(name, n, i)
            assert(cu.equal(places, cu["arg" .. name](a, { axis = 2 })), what)
            assert(cu.equal(a:select(2, n), cu[name](a, { axis = 2 })), what)
          end
        end
      end
    end)
  end)

  describe("sees one element at either end of any length in", function()
    each_dtype(function(dtype, low, high)
      for _, n in ipairs(LENGTHS) do
        for _, place in ipairs({ 1, (n + 1) // 2, n }) do
          local a = cu.zeros(n, { dtype = dtype }):set(place, high)
          assert.same({ high, place, true, n == 1, 1 }, { a:max(), a:argmax(), a:any(), a:all(), a:count_nonzero() })
          a:fill(high):set(place, low)
          assert.same({ low, place }, { a:min(), a:argmin() })
          assert.is_true(a:fill(high):all())
          assert.is_false(a:set(place, 0):all())
          assert.is_false(a:fill(0):any())
          assert.same({ 1, 1 }, { a:fill(low):argmax(), a:fill(high):argmin() })
        end
      end
    end)
  end)

  it("takes the first NaN of either sign, and the first of the two zeros", function()
    for _, dtype in ipairs({ "float16", "bfloat16", "float32", "float64" }) do
      local function array(values) return cu.array(values, { dtype = dtype }) end
      local function positions(values)
        local a = array(values)
        local columns = a:reshape({ -1, 1 }):broadcast_to({ #values, 40 }):copy()
        assert_all(columns:argmax({ axis = 1 }), a:argmax(), dtype)
        assert_all(columns:argmin({ axis = 1 }), a:argmin(), dtype)
        return { a:argmax(), a:argmin() }
      end
      for _, nan in ipairs({ 0 / 0, -(0 / 0) }) do
        local values = { math.huge, -math.huge, nan, -nan, 1 }
        assert.same({ 3, 3 }, positions(values))
        assert.is_true(array(values):max() ~= array(values):max() and array(values):min() ~= array(values):min())
        assert.is_true(array({ nan }):any() and array({ nan }):all())
      end
      assert.same({ 1, 1 }, positions({ -0.0, 0.0, -0.0 }))
      assert.same({ 1, 1 }, positions({ 0.0, -0.0, 0.0 }))
      assert.same({ 2, 3 }, positions({ -2, -1, -3 }))
      assert.is_false(array({ -0.0, 0.0 }):any())
      assert.is_false(array({ 1, -0.0 }):all())
    end
    local z = cu.array({ cu.complex(-0.0, -0.0), cu.complex(0, 1), cu.complex(1, 0) }, { dtype = "complex64" })
    assert.same({ false, true, false }, { z:slice(1, 1, 1):any(), z:slice(1, 2, 3):all(), z:all() })
  end)

  it("gives one answer however threads share the terms", function()
    with_threads(function()
      for _, shape in ipairs({ { 700001, 1 }, { 200003, 3 }, { 20011, 40 } }) do
        local a = cu.zeros(shape, { dtype = "int16" })
        local down = { axis = 1 }
        assert_all(a:argmax(down), 1)
        assert.is_false(a:any(down):any())
        for _, row in ipairs({ shape[1], shape[1] // 2, 1025, 2 }) do
          a:select(1, row):fill(7)
          assert_all(a:argmax(down), row)
          assert_all(a:max(down), 7)
          assert.is_true(a:any(down):all())
          assert.equal((row - 1) * shape[2] + 1, a:argmax())
        end
      end
    end)
  end)

  it("keeps its place in reversed, broadcast and short runs", function()
    local a = cu.zeros({ 700, 5, 4 }, { dtype = "int8" }):set(600, 2, 3, 9):set(650, 1, 1, 9):set(1, 1, 4, 100)
    local three = a:slice(3, 1, 3)
    assert.same({ 9, 599 * 15 + 6, 18, 2 }, { three:max(), three:argmax(), three:sum(), three:count_nonzero() })
    assert.same({ 9, 50 * 15 + 15, 18 }, { three:flip():max(), three:flip():argmax(), three:flip():sum() })
    assert.equal(599 * 6 + 6, three:slice(2, 1, 2):argmax())
    assert.equal(18, a:astype("float32"):slice(3, 1, 3):sum())
    assert.same({ 1, 1, 2 }, three:argmax({ axis = 2 })[600]:totable())
    assert.same({ 0, 0, 9 }, three:sum({ axis = 2 })[600]:totable())
    local row = cu.array({ 1, 5, 2 }, { dtype = "uint8" })
    assert.same({ 2, 51 }, { row:broadcast_to({ 50, 3 }):argmax(), row:broadcast_to({ 50, 3 }).T:argmax() })
    assert.is_true(cu.equal(three:flip(), three:flip():copy()))
  end)
end)

describe("#loops a sum", function()
  it("of narrow integers does not overflow on the way", function()
    for _, dtype in ipairs({ "int8", "uint8", "int16", "uint16", "int32", "uint32" }) do
      for _, n in ipairs({ 1, 63, 1024, 70001 }) do
        for _, value in ipairs(LIMITS[dtype]) do
          local a = cu.full(n, value, { dtype = dtype })
          assert.same({ n * value, value ~= 0 and n or 0, value, 0 }, { a:sum(), a:count_nonzero(), a:mean(), a:var() })
          assert.is_true(cu.equal(a, a:copy()))
          assert.is_false(cu.equal(a, a:copy():set(n, 1)))
        end
      end
    end
  end)

  it("down columns, several rows at a time, has the bits of one that takes them singly", function()
    for _, dtype in ipairs({ "float32", "float64", "complex64", "complex128" }) do
      for _, rows in ipairs({ 2, 3, 4, 5, 70 }) do
        local parts = cu.randn({ 2, rows, 74 }, { seed = rows })
        local values = dtype:find("complex") and cu.complex(parts[1], parts[2]) or parts[1]
        local strided = values:astype(dtype):slice(2, 1, -1, 2)
        for _, name in ipairs({ "sum", "mean", "prod" }) do
          local singly = cu[name](strided, { axis = 1 })
          assert(cu.equal(singly, cu[name](strided:copy(), { axis = 1 })), name .. " " .. dtype)
        end
      end
    end
  end)
end)
