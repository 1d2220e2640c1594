-- Sizes past 32 bits. `make test-large` runs these; they need 10 GB on each device.
local cu = require("luacuda")
local support = require("spec.support")

describe("a #large array", function()
  support.each_device(it, pending, function(device, it)
    local size = (1 << 31) + 5

    it("of more than 2^31 elements is filled, converted, compared and dotted", function()
      local a <close> = cu.ones(size, { dtype = "int8", device = device })
      a[-1] = 3
      local b <close> = a:astype("float16")
      assert.same({ 1, 3 }, { b[-2], b[-1] })
      assert.equal((size + 8) % 256, cu.dot(a, a))
      local reversed <close> = a:slice(1, -1, 1, -1):copy()
      assert.same({ 3, false }, { reversed[1], cu.equal(a, reversed) })
    end)

    it("of more than 2^31 elements is reduced, moved, and worked on by a kernel", function()
      local a <close> = cu.zeros(size, { dtype = "int8", device = device })
      cu.jit(function(x) x[cu.index()] = cu.index() == #x and 5 or 1 end):launch({ threads = size }, a)
      assert.same({ size + 4, size }, { a:sum(), a:argmax() })
      local moved <close> = a:copy_to_host()
      assert.same({ 1, 5 }, moved:to_device(device, { out = a:fill(0) }):take({ -2, -1 }):totable())
    end)

    it("is mapped and reduced by a compiled function", function()
      local a <close> = cu.ones(size, { dtype = "int8", device = device })
      a[-1] = 3
      local doubled <close>, total, place = cu.compile(function()
        return a * 2 + 0, (a + 1):sum(), (a:slice(1, 6, -1):reshape({ 2, -1 }) * 2):argmax({ axis = 2 })
      end)()
      assert.same({ 2, 6, 2 * size + 2, { 1, 1 << 30 } }, { doubled[-2], doubled[-1], total, place:totable() })
    end)

    it("has a product over more than 2^31 terms", function()
      local ones = cu.ones(1, { device = device })
      local product = cu.matmul(ones:broadcast_to({ 2, size }), ones:broadcast_to({ size, 1 }))
      assert.same({ { size }, { size } }, product:totable())
    end)

    it("of more than 2^31 elements is a product's operand and result", function()
      local like = { dtype = "float32", device = device }
      local tall <close> = cu.ones({ (1 << 27) + 1, 16 }, like)
      tall[-1] = 2
      assert.same({ 16, 32 }, cu.matmul(tall, cu.ones(16, like)):slice(1, -2, -1):totable())
      local column = cu.range(1, 46341, like):unsqueeze(2)
      tall:free()
      local outer <close> = cu.matmul(column, cu.ones({ 1, 46341 }, like))
      assert.equal(46341, outer:get(-1, -1))
    end)

    it("of 2^29 float32 ones, or 2^26 tenths, has an exact dot", function()
      local ones <close> = cu.ones(1 << 29, { dtype = "float32", device = device })
      assert.equal(1 << 29, cu.dot(ones, ones))
      local tenths <close> = cu.full(1 << 26, 0.1, { like = ones })
      assert.equal(tenths[1] * (1 << 26), cu.dot(tenths, ones:slice(1, 1, #tenths)))
    end)

    it("of 4 GB can be made and dropped 1000 times", function()
      local before, most = support.live_bytes(device), 0
      for _ = 1, 1000 do
        cu.empty(5e8, { device = device })
        most = math.max(most, cu.memory(device).live - before)
      end
      assert.is_true(most <= 12e9)
    end)
  end)
end)
