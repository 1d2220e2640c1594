local cu = require("luacuda")
local support = require("spec.support")

describe("a copy", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("takes its dtype from its table", function()
      local function dtype_of(values)
        return cu.array(values, on).dtype
      end
      assert.same(
        { "int64", "float64", "bool", "int64", "float64", "int64" },
        { dtype_of({ 1, 2 }), dtype_of({ 1, 2.0 }), dtype_of({ true }), dtype_of({ true, 2 }), dtype_of({}),
          dtype_of(5) }
      )
      assert.same({ 2, 0 }, cu.array({ {}, {} }, on).shape)
      assert.same({ 1, -2 }, cu.array({ 1.9, -2.9 }, { dtype = "int8", device = device }):totable())
      assert.equal(-1, cu.array({ -1 }, { dtype = "uint64", device = device })[1])
    end)

    it("is made by a transfer, whatever the devices", function()
      local host = cu.ones(100000)
      local there = host:to_device(device)
      host:fill(2)
      local back = there:copy_to_host()
      there:fill(3)
      assert.same({ 2, 3, 1, "cpu" }, { host[-1], there[-1], back[-1], back.device })
      assert.same({ { 1, 2 } }, cu.to_device({ { 1, 2 } }, device):totable())
      assert.equal("float32", host:to_device({ device = device, dtype = "float32" }).dtype)
    end)

    it("keeps its values when a transposed view is uploaded or downloaded", function()
      local host, wanted = cu.range(1, 6):reshape({ 2, 3 }), { { 1, 4 }, { 2, 5 }, { 3, 6 } }
      assert.same(wanted, host.T:to_device(device):totable())
      assert.same(wanted, host:to_device(device).T:copy_to_host():totable())
    end)
  end)
end)
