local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

describe("#loops take", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("goes by indexes of each integer dtype, and checks them", function()
      for dtype in ("int8 int16 int32 int64 uint8 uint16 uint32 uint64"):gmatch("%S+") do
        local a = array({ 5, 6, 7 }, dtype)
        gives(dtype, { 7, 5 }, a:take(array({ 3, 1 }, dtype)))
        support.raises(function() a:take(array({ 1, 4 }, dtype)) end, "index 4 is out of range")
      end
    end)

    it("takes along an axis, or from all elements", function()
      local a = array({ { 1, 2, 3 }, { 4, 5, 6 } }, "int16")
      gives("int16", { { 3, 1 }, { 6, 4 } }, a:take({ -1, 1 }, { axis = 2 }))
      gives("int16", { { 1, 4 }, { 6, 6 } }, a.T:take(array({ { 1, 2 }, { 6, -1 } }, "int8")))
      gives("int16", { 4, 5, 6 }, a:take(2, { axis = 1 }))
      gives("int16", { { 4, 5, 6 }, { 1, 2, 3 } }, a:take({ 2, 1 }, { axis = 1, out = a }))
      assert.same({ 0, 3 }, a:take({}, { axis = 1 }).shape)
    end)

    it("moves elements of every size", function()
      for _, dtype in ipairs(reference.dtypes) do
        local a, values = layouts.random({ 3, 2 }, dtype, device, "transposed")
        reference.check(layouts.values(a:take({ 6, 1 })), { values[6], values[1] }, dtype)
        reference.check(layouts.values(a:take({ 2 }, { axis = 1 })), { values[3], values[4] }, dtype)
      end
    end)
  end)
end)
