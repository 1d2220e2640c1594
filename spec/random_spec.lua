local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local function raw_bits(count, device)
  return cu.randint(0, -1, count, { dtype = "uint64", device = device }):totable()
end

describe("random numbers", function()
  it("have a reference that gives Random123's published vectors", function()
    local ones = 0xffffffff
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, reference.philox({ 0, 0, 0, 0 }, { 0, 0 }))
    assert.same({ 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd },
      reference.philox({ ones, ones, ones, ones }, { ones, ones }))
    assert.same(
      { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
      reference.philox({ 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 })
    )
  end)

  support.each_device(it, pending, function(device, it)
    it("are Philox's, with the call's number in the counter", function()
      cu.seed(0)
      assert.same({ 0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c }, raw_bits(2, device))
      local words = reference.philox({ 0, 0, 1, 0 }, { 0, 0 })
      assert.same({ words[2] << 32 | words[1] }, raw_bits(1, device))
    end)

    it("leave the stream alone when one call has its own seed", function()
      cu.seed(5)
      local first = cu.rand(9, { device = device })
      cu.seed(5)
      assert.is_true(cu.equal(first, cu.rand(9, { device = device, seed = 5 })))
      assert.is_true(cu.equal(first, cu.rand(9, { device = device })))
      assert.is_false(cu.equal(first, cu.rand(9, { device = device })))
    end)

    it("do not depend on the device or the thread count", function()
      local threads = cu.threads()
      local function draw(where)
        local options = { device = where, seed = -3 }
        return cu.rand(200003, options), cu.randint(-5, 3 << 61, 200003, options), cu.randn(200003, options)
      end
      cu.threads(1)
      local uniform, integers, normal = draw("cpu")
      cu.threads(5)
      local same_uniform, same_integers, near_normal = draw(device)
      cu.threads(threads)
      assert.is_true(cu.equal(uniform, same_uniform) and cu.equal(integers, same_integers))
      assert.is_true(cu.allclose(normal, near_normal, { rtol = 1e-12, atol = 1e-14 }))
    end)

    it("are unbiased, ends included", function()
      local counts = {}
      for _, value in ipairs(cu.randint(-1, 1, 30000, { device = device, seed = 1 }):totable()) do
        counts[value] = (counts[value] or 0) + 1
      end
      for value = -1, 1 do
        assert.near(10000, counts[value], 400)
      end
      -- Scaling 64 bits to this span with no rejection makes every third value twice as likely.
      local thirds = 0
      for _, value in ipairs(
        cu.randint(0, (3 << 62) - 1, 30000, { dtype = "uint64", device = device, seed = 1 }):totable()) do
        thirds = thirds + (((value >> 32) + (value & 0xffffffff)) % 3 == 0 and 1 or 0)
      end
      assert.near(10000, thirds, 400)
    end)

    for _, dtype in ipairs({ "float16", "bfloat16", "float32", "float64" }) do
      it("are normal in " .. dtype, function()
        local moments, count = { 0, 0, 0, 0 }, 50001
        for _, value in ipairs(layouts.values(cu.randn(count, { dtype = dtype, device = device, seed = 2 }))) do
          for power = 1, 4 do
            moments[power] = moments[power] + value ^ power / count
          end
        end
        reference.check(moments, { 0, 1, 0, 3 }, "moments", { 0.02, 0.03, 0.08, 0.2 })
      end)
    end
  end)

  it("differ between unseeded runs #process", function()
    assert.not_equal((support.run_lua("print(cu.rand(1)[1])")), (support.run_lua("print(cu.rand(1)[1])")))
  end)
end)
