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

    it("reads only what it takes from a view", function()
      local endless = array({ 1, 2 }):broadcast_to({ 1 << 40, 2 })
      gives("int64", { { 1, 2 }, { 1, 2 } }, endless[{ 1, -1 }])
      gives("int64", { { { 3 }, { 1 } } }, array({ 1, 2, 3 }):slice(1, -1, 1, -1):take({ { { 1 }, { 3 } } }))
    end)

    it("takes each line's own indexes, which broadcast", function()
      for _, layout in ipairs(layouts.names) do
        local a = layouts.place({ 1, 2, 3, 4, 5, 6 }, { 2, 3 }, "int16", device, layout)
        gives("int16", { { 3, 1 }, { 5, 5 } }, a:take_along_axis(array({ { -1, 1 }, { 2, 2 } }, "int8")))
        gives("int16", { { 4, 2, 6 } }, a:take_along_axis({ { 2, 1, 2 } }, { axis = 1 }))
        gives("int16", { { 2 }, { 1 } }, a:slice(1, 1, 1):take_along_axis({ { 2 }, { 1 } }))
        gives("int16", { { 3, 2, 1 }, { 6, 5, 4 } }, a:take_along_axis({ { 3, 2, 1 } }, { out = a }))
      end
    end)

    it("refuses indexes along an axis that do not fit", function()
      local a = array({ { 1, 2, 3 }, { 4, 5, 6 } })
      support.raises(function() a:take_along_axis({ 1, 2 }) end, "the indexes have shape {2}", "as many dimensions")
      support.raises(function() a:take_along_axis({ { 1 }, { 1 }, { 1 } }) end, "broadcast along all but axis 2")
      support.raises(function() a:take_along_axis({ { 1, 1, 3 } }, { axis = 1 }) end, "index 3 is out of range")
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
