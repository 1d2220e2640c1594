-- Results that a dtype can hold, though a careless way to them overflows, underflows or rounds.
local cu = require("luacuda")
local support = require("spec.support")

local function assert_close(wanted, actual, tolerance)
  local is_close = actual == wanted or math.abs(actual - wanted) <= (tolerance or 1e-15) * math.abs(wanted)
  assert.is_true(is_close, ("wanted %.17g, got %.17g"):format(wanted, actual))
end

describe("#loops", function()
  support.each_device(it, pending, function(device, it)
    local array = support.arrays_on(device)

    it("norm, std, var and mean reach across float64's range", function()
      for _, scale in ipairs({ 1e180, 1e-180, 3e307, 2 ^ -1070, 1 }) do
        assert_close(5 * scale, array({ 3 * scale, -4 * scale }):norm())
        assert_close(4 * scale, array({ 4 * scale, -4 * scale }):std())
        assert_close(4 * scale, array({ 3 * scale, 4 * scale, 5 * scale }):mean())
      end
      assert_close(1e308, array({ 1e154, -1e154, 1e154, -1e154 }):var())
      assert_close(1.5e308 * math.sqrt(0.75), array({ -1.5e308, 1.5e308, 1.5e308, 1.5e308 }):std())
      assert.same({ math.huge, 0 }, { array({ 1, math.huge }):norm(), array({ 0.0, 0.0 }):norm() })
      assert.is_true(array({ { 1e200, 0 / 0 } }):norm({ axis = 2 }):isnan():all())
    end)

    it("each result of a reduction has its own scale, in any layout and in a graph", function()
      local scales = array({ 1e200, 1, 1e-200, 0, 1e300, 2, 1e-300, 3, 1e155 })
      for _, length in ipairs({ 4, 40000 }) do
        local signs = cu.range(1, length, { device = device }) % 2 * 2 - 1
        local rows = scales:unsqueeze(2) * signs
        for axis, a in ipairs({ rows.T:copy(), rows }) do
          local graph = cu.capture(cu.norm, a, { axis = axis })
          assert.is_true(cu.allclose(graph(), scales * math.sqrt(length), { rtol = 1e-14, atol = 0 }))
          assert.is_true(cu.allclose(a:std({ axis = axis }), scales, { rtol = 1e-14, atol = 0 }))
        end
        assert_close(1e200 * math.sqrt(length), rows[1]:norm(), 1e-14)
      end
    end)

    it("equal values deviate by nothing, and close ones by what they do", function()
      for _, dtype in ipairs({ "float64", "float32", "float16" }) do
        for _, shape in ipairs({ { 3, 2 }, { 7, 9 }, { 70001, 10 } }) do
          local a = cu.full(shape, 0.7, { dtype = dtype, device = device })
          assert.same({ 0, 0, 0 }, { a:std(), a:std({ axis = 1 }):max(), a:var({ axis = 2 }):max() })
        end
      end
      local none = cu.zeros({ 0, 2e7 }, { dtype = "float16", device = device })
      assert.is_true(none:std({ axis = 1 }):isnan():all())
      assert.equal(math.huge, array({ 1.0, 2.0 }):var({ ddof = 2 }))
      assert.equal(2 ^ -53, array({ 1, 1 + 2 ^ -52 }):std())
      local base = 1700000000000000000
      assert.equal(4, array({ base + 3, base + 1, base + 5 }):var({ ddof = 1 }))
      assert.equal(1, array({ -1, -3 }, "uint64"):std())
      assert_close(2 ^ 63, array({ math.mininteger, math.maxinteger }):std())
    end)

    it("an integer linspace is exact", function()
      local function linspace(first, last, count, dtype)
        return cu.linspace(first, last, count, { dtype = dtype or "int64", device = device }):totable()
      end
      local base = 1700000000000000000
      assert.same({ base + 1, base + 3, base + 5 }, linspace(base + 1, base + 5, 3))
      assert.same({ math.mininteger, -1, math.maxinteger }, linspace(math.mininteger, math.maxinteger, 3))
      assert.same({ 0, math.maxinteger, -1 }, linspace(0, -1, 3, "uint64"))
      assert.same({ { base + 1 }, {} }, { linspace(base + 1, 0, 1), linspace(1, 2, 0) })
      for _, span in ipairs({ 10, -10, 1000003, -49 }) do
        for i, value in ipairs(linspace(base, base + span, 50)) do
          assert.equal(base + (i - 1) * span // 49, value)
        end
      end
      assert.same({ 0, 1, 2 }, linspace(0.5, 2.5, 3, "int8"))
    end)

    it("a Lua number outside a float dtype's range keeps its value", function()
      assert.same({ 128, 0 }, (array({ 2 ^ -10, 0 }, "float16") * 131072):totable())
      assert.same({ 0.25 }, (array({ 32768 }, "float16") / 131072):totable())
      assert.same({ 40000 }, (array({ -60000 }, "float16") + 100000):totable())
      assert.same({ 2 ^ -15 }, (array({ 32768 }, "float16") * 2 ^ -30):totable())
      assert_close(6e-3, (array({ 60000 }, "float16") * 1e-7)[1], 1e-3)
      for _, dtype in ipairs({ "float32", "bfloat16" }) do
        local result = array({ 2 ^ -100, 0 }, dtype) * 2 ^ 200
        assert.same({ dtype, { 2 ^ 100, 0 } }, { result.dtype, result:totable() })
      end
      local ends = array({ 0, math.huge }, "float16")
      assert.same({ true, false }, cu.lt(ends, 1e-10):totable())
      assert.same({ false, true }, cu.gt(ends, 1e10):totable())
      assert.same({ -1 }, (array({ -1 }, "float16") ^ 2049):totable())
      for _, inexact in ipairs({ 0.1, 1e-5 }) do
        assert.is_true(cu.eq(array(inexact, "float16"), inexact):item())
      end
    end)

    it("exp gives the numbers below the least normal one, and then 0", function()
      for dtype, range in pairs({ float32 = { -110, -87.4, 2 ^ -149 }, float64 = { -750, -708.4, 2 ^ -1074 } }) do
        local powers = cu.linspace(range[1], range[2], 501, { dtype = dtype, device = device })
        local values = cu.exp(powers):totable()
        for i, power in ipairs(powers:totable()) do
          assert.is_true(math.abs(values[i] - math.exp(power)) <= 4 * range[3], power)
        end
        assert.same({ 0, 0, 1 }, { values[1], table.unpack(cu.exp(array({ -math.huge, 0 }, dtype)):totable()) })
      end
    end)

    it("a function's value does not depend on where the element lies", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local values = cu.rand(100, { dtype = dtype, device = device, seed = 1 }) * 3
        local function power(a) return a ^ 1.7 end
        for _, fn in ipairs({ cu.exp, cu.log, cu.log1p, cu.sin, cu.cos, cu.tan, cu.tanh, power }) do
          for first = 1, 100, 7 do
            assert.is_true(cu.equal(fn(values):slice(1, first, -1), fn(values:slice(1, first, -1))))
          end
        end
      end
    end)

    it("long narrow sums lose nothing to float32's range or digits", function()
      local function repeated(values)
        return array(values, "float32"):tile({ 1 << 16 })
      end
      local tiny, huge = 2.0 ^ -80, 2.0 ^ 127
      assert.equal(2 ^ 17, repeated({ 2 ^ 24, 1, 1, -2 ^ 24 }):sum())
      assert.equal(0, repeated({ huge, huge, -huge, -huge }):sum())
      assert.equal(huge, repeated({ huge }):mean())
      assert.equal(tiny * 256, repeated({ tiny }):norm())
      assert.equal(math.huge, repeated({ 1, math.huge }):sum())
      assert.equal(2 ^ 16, cu.dot(repeated({ 4097, -1 }), repeated({ 4097, 16785408 })))
      local columns = array({ { 2 ^ 24, huge }, { 1, huge }, { 1, -huge }, { -2 ^ 24, -huge } }, "float32")
      assert.same({ 2 ^ 17, 0 }, columns:tile({ 1 << 16, 1 }):sum({ axis = 1 }):totable())
    end)

    it("a float32 dot multiplies exactly", function()
      for _, length in ipairs({ 2, 64, 100000 }) do
        local a = cu.full(length, 1e20, { dtype = "float32", device = device })
        local b = a * (cu.range(1, length, { like = a }) % 2 * 2 - 1)
        assert.same({ 0, 0 }, { cu.dot(a, b), cu.matmul(a, b):item() })
      end
      assert.equal(1, cu.dot(array({ 4097, -1 }, "float32"), array({ 4097, 16785408 }, "float32")))
    end)
  end)
end)
