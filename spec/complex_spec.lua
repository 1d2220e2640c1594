-- What is particular to complex numbers. The conformance specs have their layouts, and `make oracle` their promotion.
local cu = require("luacuda")
local support = require("spec.support")

local raises, z = support.raises, cu.complex
local INF, NAN = math.huge, 0 / 0

describe("a complex number", function()
  it("has parts, arithmetic, equality and a text", function()
    local a = z(3, 4)
    assert.same({ 3, 4, "float" }, { a.real, a.imag, math.type(a.real) })
    assert.same({ z(4, 4), z(-2, -4), z(-7, 24), z(1.5, 2), z(-3, -4), z(-7, 24), z(2, 1), z(0, -1) },
      { a + 1, 1 - a, a * a, a / 2, -a, a ^ 2, a ^ 0.5, 1 / z(0, 1) })
    assert.is_true(a == z(3.0, 4.0) and a ~= z(3, -4) and z(NAN, 0) ~= z(NAN, 0) and z(1, 0) ~= cu.ones(1))
    assert.same({ "3.0+4.0i", "-0.0-infi", "1e+100+nani" }, { tostring(a), "" .. z(-0.0, -INF), z(1e100, NAN) .. "" })
    assert.same({ true, false, false }, { cu.is_complex(a), cu.is_complex(3), cu.is_complex(cu.array(a)) })
  end)

  it("gives Lua values to functions of it alone, even while a capture records", function()
    cu.capture(function()
      assert.same({ 5, math.pi / 2, z(3, -4), z(0, 2), true, 3, 4 }, { cu.abs(z(3, 4)), cu.angle(z(0, 1)),
        cu.conj(z(3, 4)), cu.sqrt(z(-4, 0)), cu.eq(z(1, 0), 1), cu.real(z(3, 4)), cu.imag(z(3, 4)) })
    end)
    assert.same({ 7, 0, 7, math.pi }, { cu.real(7), cu.imag(7), cu.conj(7), cu.angle(-7) })
  end)

  it("cannot be changed or ordered, and passes for no real number", function()
    local a = z(1, 0)
    raises(function() a.real = 2 end, "cannot be changed")
    raises(function() return a < 2 end, "no order", ".real")
    raises(function() return a // 2 end, "no order")
    raises(function() return a .. {} end, "complex_spec.lua", "got an empty table")
    raises(function() return z(a, 1) end, "parts must be real")
    raises(function() cu.zeros(a) end, "got a complex number")
    raises(function() cu.range(a, 3) end, "got a complex number")
    raises(function() cu.cfunction("void f(double x) {}", "f")(a) end, "got a complex one")
  end)
end)

describe("a C function", function()
  it("takes complex arrays of its own precision alone, and may only read a const one", function()
    local turn = cu.cfunction("void f(double _Complex *to, const float _Complex *from) { *to = *from * 1i; }", "f")
    local to, from = cu.zeros(1, { dtype = "complex128" }), cu.array({ z(1, 2) }, { dtype = "complex64" })
    turn(to, from:broadcast_to(1))
    assert.equal(z(-2, 1), to[1])
    raises(function() turn(from, from) end, "want an array of complex128")
    raises(function() turn(cu.zeros(2), from) end, "want an array of complex128")
  end)
end)

describe("#loops a complex array", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }
    local array, gives = support.arrays_on(device)

    it("is made of numbers or of parts", function()
      gives("complex128", { z(1, 0), z(0, 1) }, array({ 1, z(0, 1) }))
      gives("complex128", { z(1, 2) }, cu.full(1, z(1, 2), on))
      gives("complex128", { z(0, 2), z(1, 1), z(2, 0) }, cu.linspace(z(0, 2), 2, 3, on))
      gives("complex64", { { z(1, 3), z(2, 3) } }, z(array({ { 1, 2 } }, "float16"), 3))
      gives("complex128", { z(1, INF) }, z(array({ 1 }, "int8"), INF))
      local normal = cu.randn(1e5, { dtype = "complex64", device = device, seed = 1 })
      assert.near(1, normal:var(), 0.02)
      assert.near(0, cu.abs(cu.dot(normal, normal)) / #normal, 0.02) -- its parts are alike and unrelated
      raises(function() cu.randint(0, 1, 2, { dtype = "complex64" }) end, "integer dtype")
    end)

    it("keeps complex numbers weak", function()
      gives("complex64", { z(1, 1) }, array({ 1 }, "float32") + z(0, 1))
      gives("complex64", { z(1, 1) }, z(0, 1) + array({ 1 }, "bfloat16"))
      gives("complex128", { z(1, 1) }, array({ 1 }, "int8") + z(0, 1))
      gives("complex64", { z(0, 0.5) }, array({ z(0, 1) }, "complex64") * 0.5)
      gives("complex64", { z(0, 2 ^ 100), z(0, 0) }, array({ 2 ^ -100, 0 }, "float32") * z(0, 2 ^ 200))
    end)

    it("has views of its parts, which can be assigned", function()
      local a = array({ { z(1, 2), z(3, 4) } }, "complex64")
      gives("float32", { { 2 }, { 4 } }, a.T.imag)
      cu.real(a)[1][2] = 9
      a.imag = { 5, 6 }
      gives("complex64", { { z(1, 5), z(9, 6) } }, a)
      gives("complex64", { { z(5, 1), z(6, 9) } }, z(a.imag, a.real, { out = a }))
      local real = array({ 1, 2 }, "int8")
      gives("int8", { 1, 2 }, real.real)
      gives("int8", { 0, 0 }, real.imag)
      raises(function() real.imag = 1 end, "no imaginary parts")
      raises(function() real.imag[1] = 1 end, "read-only")
      assert.same({ 0 }, array({}, "complex128").imag.shape)
    end)

    it("never loses its imaginary parts unasked, and has no order", function()
      local a, real = array({ z(1, 2) }), array({ 7.0 })
      for _, lose in ipairs({
        function() return a:astype("float64") end,
        function() return a:copy_to_host({ dtype = "int8" }) end,
        function() return real:assign(a) end,
        function() real[1] = a[1] end,
        function() return array({ a[1] }, "float32") end,
        function() return cu.linspace(0, a[1], 1, { out = real }) end,
      }) do
        raises(lose, "imaginary part", ".real")
      end
      assert.equal(7, real[1])
      for name in ("lt le gt ge minimum maximum idiv mod"):gmatch("%a+") do
        raises(function() cu[name](a, 1) end, name, "no order")
      end
      raises(function() a:floor() end, "no order")
      raises(function() a:clip(0, 1) end, "no order")
      raises(function() return ~a end, "integers or booleans")
      gives("bool", { true, false }, array({ z(0, 1), z(0, 0) }):astype("bool"))
      gives("int64", { 1, 2 }, cu.where(array({ z(0, 1), z(0, 0) }), 1, 2))
    end)

    it("rounds each step of a product, wherever the element lies", function()
      for _, dtype in ipairs({ "complex64", "complex128" }) do
        local a = cu.randn(101, { dtype = dtype, device = device, seed = 1 })
        local b = cu.randn(101, { like = a, seed = 2 })
        assert.is_true(cu.equal(a * b, z(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)))
        assert.equal(0, cu.vecdot(a, a).imag)
      end
    end)

    it("is conjugated by vecdot alone", function()
      local a = array({ z(0, 1), z(1, 1) })
      assert.same({ z(-1, 2), z(-1, 2), z(3, 0) }, { cu.dot(a, a), cu.matmul(a, a):item(), cu.vecdot(a, a) })
    end)

    it("is reduced with no overflow, underflow or drift", function()
      assert.near(5, array({ z(3e200, 4e200) }):norm() / 1e200, 1e-14)
      assert.near(5, array({ z(3e-200, 0), z(0, 4e-200) }):norm() / 1e-200, 1e-14)
      local large = array({ { z(1e-200, 1e308), z(1, 2) }, { z(1e-200, 1e308), z(3, 4) } })
      assert.equal(z(1e-200, 1e308), large.T[1]:mean())
      gives("complex128", { z(1e-200, 1e308), z(2, 3) }, large:mean({ axis = 1 }))
      gives("float64", { 0, math.sqrt(2) }, large:std({ axis = 1 }))
      for _, shape in ipairs({ { 300001, 3 }, { 1100, 700 } }) do
        local tenths = cu.full(shape, z(0.1, -0.2), on)
        for axis, extent in ipairs(shape) do
          local expected = cu.array(z(0.1, -0.2) * extent)
          assert.is_true(cu.allclose(tenths:sum({ axis = axis }), expected, { rtol = 5e-15, atol = 0 }))
        end
      end
    end)

    it("prints", function()
      assert.equal(("array {2} complex64 on %s\n{0.1+2.0i, nan-1.0i}"):format(device),
        tostring(array({ z(0.1, 2), z(NAN, -1) }, "complex64")))
    end)

    it("is checked by compare in both its parts", function()
      local a, quick = array({ z(1, 2), z(3, 4) }, "complex64"), { samples = 1, loops = 1 }
      local function compare(first, second)
        return cu.compare({ { "first", first }, { "second", second } }, quick)
      end
      assert.is_true(compare(function() return a:sum() end, function() return a:sum() + z(0, 1e-5) end)[2].checked)
      raises(function() compare(function() return a end, function() return a:conj() end) end, "disagree")
      raises(function() compare(function() return a[1] end, function() return z(1, 2.1) end) end, "1.0+2.1i")
      for first, second in pairs({ [z(1.5e308, 1.5e308)] = z(0, 0), [z(NAN, 1)] = z(5, NAN) }) do
        raises(function() compare(function() return first end, function() return second end) end, "disagree")
      end
    end)
  end)
end)
