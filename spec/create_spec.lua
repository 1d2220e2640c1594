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
