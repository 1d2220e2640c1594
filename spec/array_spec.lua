local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises

describe("an array", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }
    local function counting(shape)
      return cu.range(1, cu.empty(shape).size, on):reshape(shape)
    end

    it("has its fields", function()
      local a = cu.zeros({ 2, 3.0 }, { dtype = "int16", device = device })
      assert.same({ { 2, 3 }, 2, 6, 12, "int16", device, 2 },
        { a.shape, a.ndim, a.size, a.nbytes, a.dtype, a.device, #a })
      assert.same({ true, false }, { a.contiguous, a.T.contiguous })
      local like = cu.ones(1e1, { like = a })
      assert.same({ "int16", device, 10 }, { like.dtype, like.device, #like })
      assert.equal("float64", cu.full({}, 3, on).dtype)
    end)

    it("is indexed from 1, and from the end", function()
      local a = counting({ 2, 3 })
      assert.same({ 1, 6, 4, 5, { 4, 5, 6 } }, { a[1][1], a[-1][-1], a:get(2, 1), a:get(-1, 2.0), a:get(2):totable() })
      a[1][2], a[2] = 20, { 7, 8, 9 }
      a:set(1, -1, 30)
      assert.same({ { 1, 20, 30 }, { 7, 8, 9 } }, a:totable())
      local seen = {}
      for _, value in ipairs(a[1]) do
        seen[#seen + 1] = value
      end
      assert.same({ 1, 20, 30 }, seen)
      assert.is_nil(a[3])
      assert.is_false(cu.array({ false }, on)[1])
    end)

    it("has views that share its memory", function()
      local a = counting({ 3, 4 })
      assert.same({ { 6, 7 } }, a:slice({ { 2, -2 }, { 2, -2 } }):totable())
      assert.same({ 4, 2 }, a[1]:slice(1, -1, 1, -2):totable())
      assert.same({ { 0, 4 }, { 3, 0 } }, { a:slice(1, 1, 0).shape, a:slice(2, 5, 4).shape })
      assert.same({ 2, 6, 10 }, a:select(-1, 2):totable())
      assert.same({ 4, 2, 3 }, counting({ 2, 3, 4 }):transpose({ -1, 1, 2 }).shape)
      assert.same({ { 3, 1, 4 }, { 3, 4 } }, { a:unsqueeze(2).shape, a:unsqueeze(-1):unsqueeze(1):squeeze().shape })
      assert.same({ { 1, 2 }, { 1, 2 } }, counting({ 2 }):broadcast_to({ 2, 2 }):totable())
      a.T[4][1] = 0
      assert.equal(0, a[1][4])
    end)

    it("reshapes to a view where one exists, else to a copy", function()
      local a = counting({ 4, 6 })
      local view, copy = a:slice(2, 1, 4):reshape({ 2, 2, 1, -1, 2 }), a.T:reshape(-1)
      assert.same({ { { 19, 20 }, { 21, 22 } } }, view[2][2]:totable())
      assert.same({ 1, 7, 13, 19, 2 }, copy:slice(1, 1, 5):totable())
      local every_other = a:slice(2, 1, -1, 2):reshape(12)
      a:fill(0)
      assert.same({ 0, 0, 7 }, { view:get(1, 1, 1, 1, 1), every_other[12], copy[2] })
    end)

    it("can be assigned from a part of itself", function()
      local a = cu.range(1, 5000, on)
      a:slice(1, 2, -1):assign(a:slice(1, 1, -2))
      assert.is_true(cu.equal(a:slice(1, 2, -1), cu.range(1, 4999)))
      local square = counting({ 70, 70 })
      assert.is_true(cu.equal(square:assign(square.T), counting({ 70, 70 }).T))
    end)

    it("ends with free, and so do its views", function()
      local before = support.live_bytes(device)
      local a = cu.zeros({ 100, 10 }, on)
      local row, column = a[1], a.T[1]
      assert.equal(before + 8000, cu.memory(device).live)
      row:free()
      raises(function() return row[1] end, "freed")
      assert.equal(0, column[1])
      a:free()
      a:free()
      assert.equal(before, cu.memory(device).live)
      raises(function() return column:copy() end, "freed")
      raises(function() return a.shape end, "freed")
      assert.equal("array (freed)", tostring(a))
      do
        local _ <close> = cu.zeros(1000, on)
      end
      assert.equal(before, cu.memory(device).live)
    end)

    it("lives as long as a view of it", function()
      local view = cu.range(1, 1000, on):slice(1, 2, 999):slice(1, -1, -1)
      support.live_bytes()
      cu.zeros(1000, on)
      assert.equal(999, view[1])
    end)

    it("prints", function()
      local function printed(array)
        return (tostring(array):gsub(" on " .. device, ""))
      end
      assert.equal("array {2, 2} int64\n{{  1, -20},\n {  3,   4}}", printed(cu.array({ { 1, -20 }, { 3, 4 } }, on)))
      assert.equal("array {3} float32\n{0.1, 2.0, nan}", printed(cu.array({ 0.1, 2, 0 / 0 }, on):astype("float32")))
      assert.equal("array {} uint64\n18446744073709551615", printed(cu.array(-1, on):astype("uint64")))
      assert.equal("array {2000} int64\n{   1,    2,    3, ..., 1998, 1999, 2000}", printed(cu.range(1, 2000, on)))
      assert.equal("array {0, 2} float64\n{}", printed(cu.zeros({ 0, 2 }, on)))
    end)
  end)

  it("stays an array when the module is opened again", function()
    local a = cu.ones(2)
    package.loaded["luacuda"], package.loaded["luacuda.core"] = nil, nil
    assert.equal(2, require("luacuda").dot(a, a))
  end)
end)
