-- Small programs as users would write them, unchanged on either device.
local cu = require("luacuda")
local support = require("spec.support")

describe("a program", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("computes a softmax", function()
      local x = cu.array({ { 1000, 1000 }, { 0, math.log(3) } }, on)
      local e = cu.exp(x - x:max({ axis = -1, keepdims = true }))
      assert.is_true(cu.allclose(e / e:sum({ axis = -1, keepdims = true }), cu.array({ { 0.5, 0.5 }, { 0.25, 0.75 } })))
    end)

    it("solves a system by conjugate gradients", function()
      local m, wanted = cu.randn({ 60, 60 }, on), cu.randn(60, on)
      local a = m:matmul(m.T) + 60 * cu.eye(60, on)
      local x, r = cu.zeros(60, on), a:matmul(wanted)
      local p, size = r, r:dot(r)
      for _ = 1, 40 do
        local ap = a:matmul(p)
        local alpha, previous = size / p:dot(ap), size
        x, r = x + alpha * p, r - alpha * ap
        size = r:dot(r)
        p = r + size / previous * p
      end
      assert.is_true(cu.allclose(x, wanted))
    end)

    it("finds nearest neighbours in saved data", function()
      local folder <close> = support.folder()
      cu.save(folder.path .. "/points.npy", cu.randn({ 500, 16 }, { dtype = "float32" }))
      local points = cu.load(folder.path .. "/points.npy", on)
      local queries = points:take({ 7, 499, 1 }, { axis = 1 }) + 0.01
      local nearest = (queries:unsqueeze(2) - points):norm({ axis = -1 }):argmin({ axis = 2 })
      assert.same({ 7, 499, 1 }, nearest:totable())
    end)
  end)
end)
