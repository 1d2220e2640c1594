local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

-- Checks whole rows and columns at the edges and in the middle, where plain Lua cannot afford all.
local function check_lines(a, b, c)
  local m, n, k = #a, c.shape[2], #b
  local a_values, b_values = layouts.values(a), layouts.values(b)
  for _, row in ipairs({ 1, m // 2 + 1, m }) do
    local expected, bounds = reference.matmul(layouts.values(a[row]), b_values, 1, n, k, c.dtype)
    reference.check(layouts.values(c[row]), expected, "row " .. row, bounds)
  end
  for _, column in ipairs({ 1, n }) do
    local expected, bounds = reference.matmul(a_values, layouts.values(b:select(2, column)), m, 1, k, c.dtype)
    reference.check(layouts.values(c:select(2, column)), expected, "column " .. column, bounds)
  end
end

local function random(shape, dtype, device)
  if reference.traits[dtype].float then
    return cu.randn(shape, { dtype = dtype, device = device })
  elseif dtype == "bool" then -- sparse, or every result would be true
    local bytes = cu.randint(0, 19, shape, { dtype = "uint8" }):tobytes():gsub("[^\1]", "\0")
    return cu.frombytes(bytes, shape, { dtype = dtype, device = device })
  end
  return cu.randint(math.mininteger, math.maxinteger, shape, { device = device }):astype(dtype)
end

describe("#loops matmul", function()
  before_each(function()
    cu.seed(7)
  end)

  support.each_device(it, pending, function(device, it)
    local array = support.arrays_on(device)

    for _, dtype in ipairs(reference.dtypes) do
      it("is right for small matrices in a batch of two axes in " .. dtype, function()
        local a, b = random({ 2, 1, 70, 66 }, dtype, device), random({ 2, 66, 67 }, dtype, device)
        check_lines(a[2][1], b[1], cu.matmul(a, b)[2][1])
      end)

      local tag = reference.traits[dtype].part and " #one_level" or "" -- its loops are all OpenBLAS's
      it("is right across blocks and tiles #vast in " .. dtype .. tag, function()
        local a, b = random({ 421, 437 }, dtype, device), random({ 533, 437 }, dtype, device).T
        local c = cu.matmul(a, b)
        check_lines(a, b, c)
        local thirds = cu.empty(c.shape, { like = c })
        for _, rows in ipairs({ { 1, 20 }, { 21, 50 }, { 51, -1 } }) do -- cut up, it takes other paths
          cu.matmul(a:slice({ rows }), b:copy(), { out = thirds:slice({ rows }) })
        end
        local epsilon = reference.traits[dtype].epsilon
        assert.is_true(epsilon and cu.allclose(c, thirds, { atol = 1000 * epsilon }) or cu.equal(c, thirds))
      end)
    end

    for _, dtype in ipairs({ "int8", "int32", "int64" }) do
      it("stays exact over a long k of extreme digits #vast in " .. dtype, function()
        local value, k = reference.convert(0x7f7f7f7f7f7f7f80, dtype), 140001
        local a = cu.full({ 33, k }, value, { dtype = dtype, device = device })
        local expected = reference.convert(value * value * k, dtype)
        assert.is_true(cu.equal(cu.matmul(a, a.T), cu.full({ 33, 33 }, expected, { dtype = dtype })))
      end)
    end

    it("follows NumPy's shapes for vectors and batches", function()
      local function shape_of(a, b)
        return cu.matmul(cu.ones(a, { device = device }), cu.ones(b, { device = device })).shape
      end
      assert.same({}, shape_of({ 3 }, { 3 }))
      assert.same({ 2 }, shape_of({ 2, 3 }, { 3 }))
      assert.same({ 5, 4 }, shape_of({ 3 }, { 5, 3, 4 }))
      assert.same({ 7, 5, 2, 4 }, shape_of({ 7, 1, 2, 3 }, { 5, 3, 4 }))
      assert.same({ 0, 2, 4 }, shape_of({ 0, 2, 3 }, { 3, 4 }))
      assert.same({ { 7, 10 }, { 1, 2 } },
        cu.matmul(array({ 1, 2 }), array({ { { 1, 2 }, { 3, 4 } }, { { 1, 0 }, { 0, 1 } } })):totable())
      assert.same({ { 7, 10 }, { 15, 22 } },
        cu.dot(array({ { 1, 2 }, { 3, 4 } }), array({ { 1, 2 }, { 3, 4 } })):totable())
    end)

    it("promotes mixed dtypes", function()
      local c = cu.matmul(array({ { 100, 100 } }, "int8"), array({ { 200 }, { 1 } }, "uint8"))
      assert.same({ "int16", 20100 }, { c.dtype, c:item() })
      assert.equal(2.5, cu.dot(array({ 1, 2 }), array({ 0.5, 1 }, "float32")))
    end)

    it("gives zeros for an empty inner extent", function()
      local out = cu.full(2, 0 / 0, { device = device })
      cu.matmul(cu.empty({ 2, 0 }, { like = out }), cu.empty(0, { like = out }), { out = out })
      assert.same({ 0, 0 }, out:totable())
    end)

    it("leaves no NaN of its out, by any method", function()
      for _, shape in ipairs({ { 2, 3, 2 }, { 300, 200, 1 }, { 1, 200, 300 }, { 130, 140, 150 } }) do
        local m, k, n = table.unpack(shape)
        local out = cu.full({ m, n }, 0 / 0, { dtype = "float32", device = device })
        cu.matmul(cu.ones({ m, k }, { like = out }), cu.ones({ k, n }, { like = out }), { out = out })
        assert.is_true(cu.eq(out, k):all())
      end
    end)

    it("squares a matrix into itself", function()
      for _, dtype in ipairs({ "float32", "int32" }) do
        local a = cu.ones({ 200, 200 }, { dtype = dtype, device = device })
        cu.matmul(a, a, { out = a })
        assert.is_true(cu.equal(a, cu.full({ 200, 200 }, 200, { dtype = dtype })))
      end
    end)

    it("treats a broadcast operand as its copy", function()
      for _, dtype in ipairs({ "float64", "float16", "int64" }) do
        local row = cu.randint(-3, 3, 90, { device = device }):astype(dtype):broadcast_to({ 130, 90 })
        assert.is_true(cu.equal(cu.matmul(row, row.T), cu.matmul(row:copy(), row.T:copy())))
        assert.is_true(cu.equal(cu.matmul(row.T, row), cu.matmul(row.T:copy(), row:copy())))
      end
    end)

    it("takes an extent over 65535 in any position #vast", function()
      for _, dtype in ipairs({ "float32", "int32" }) do
        for _, size in ipairs(
          { { 1, 70001, 2, 3 }, { 1, 2, 70001, 3 }, { 1, 5, 5, 70001 }, { 70001, 2, 2, 3 }, { 1, 70001, 32, 65 } }) do
          local batch, m, n, k = table.unpack(size)
          local like = { dtype = dtype, device = device }
          local c = cu.matmul(cu.ones({ batch, m, k }, like), cu.ones({ batch, k, n }, like))
          assert.is_true(cu.equal(c, cu.full({ batch, m, n }, k, like)), table.concat(size, " "))
        end
      end
    end)

    it("keeps float32's digits, and adds float16 in float32", function()
      assert.equal(1024.5, cu.matmul(array({ { 1024.5 } }, "float32"), array({ { 1 } }, "float32")):item())
      local like = { dtype = "float32", device = device }
      local big = cu.full({ 256, 256 }, 1024.5, like)
      assert.is_true(cu.equal(cu.matmul(big, cu.eye(256, like)), big))
      local halves = array({ 32000, 32000, 32000, 32000, -32000, -32000, -32000, -32000 }, "float16")
      local ones = cu.ones(8, { like = halves })
      assert.equal(0, cu.dot(halves, ones))
      assert.equal(0, cu.matmul(halves:unsqueeze(1), ones:unsqueeze(2)):item())
    end)

    it("chooses its algorithm by shape and dtype, and a profile names it", function()
      local on_cpu = device == "cpu"
      local threads = cu.threads()
      finally(function() cu.threads(threads) end)
      cu.threads(1) -- on more, a serial OpenBLAS would be passed over
      for _, case in ipairs({
        { 4, 2, 2, "float32", "direct" },
        { 2, 20000, 2, "float32", "dots" },
        { 30, 100, 100, "float32", on_cpu and "blas" or "sliced" },
        { 90, 90, 90, "float64", on_cpu and "blas" or "sliced" },
        { 200, 200, 200, "float64", on_cpu and cu.info().vector == "avx512" and "tiled" or "blas" },
        { 200, 200, 200, "complex64", "blas" },
        { 200, 200, 200, "float16", on_cpu and "packed" or "blas" },
        { 500, 7, 500, "int32", on_cpu and "tiled" or "direct" },
        { 12, 2000, 12, "int64", on_cpu and "tiled" or support.gpu_arch() >= 80 and "mma" or "dots" },
      }) do
        local m, k, n, dtype, wanted = table.unpack(case)
        local a = cu.ones({ m, k }, { dtype = dtype, device = device })
        local b = cu.ones({ k, n }, { like = a })
        assert.same({ wanted }, support.algorithms_in(function() cu.matmul(a, b) end))
      end
      local a = cu.ones({ 2, 2 }, { device = device })
      local profile = cu.profile(function() return cu.matmul(a, a), cu.matmul(a, a, { algorithm = "blas" }) end)
      assert.matches("matmul +direct", tostring(profile))
      assert.matches("matmul +blas", tostring(profile))
    end)

    it("refuses an algorithm that is unknown or does not apply, and writes nothing", function()
      local a, out = array({ { 1, 2 }, { 3, 4 } }), array({ { 0, 0 }, { 0, 0 } })
      support.raises(function() cu.matmul(a, a, { algorithm = "fast" }) end, "unknown algorithm 'fast'", "'tiled'")
      support.raises(function() cu.matmul(a, a, { algorithm = "blas", out = out }) end, "'blas' cannot", "int64")
      support.raises(function() cu.dot(a[1], a[2], { algorithm = "tiled" }) end, "two vectors", "'dots'")
      assert.same({ 0, 11 }, { out:sum(), cu.dot(a[1], a[2], { algorithm = "dots" }) })
    end)

    it("has vecdot along any axis, with broadcasting", function()
      local a = array({ { 1, 2 }, { 3, 4 }, { 5, 6 } })
      assert.same({ 21, 43, 65 }, cu.vecdot(a, array({ 1, 10 })):totable())
      assert.same({ -4, -4 }, cu.vecdot(a, array({ 1, 0, -1 }, "float32"), { axis = 1 }):totable())
      assert.same({ 5, 25, 61 }, cu.vecdot(a, a, { out = a:select(2, 1) }):totable())
      support.raises(function() cu.vecdot(a, array({ 1 })) end, "{3, 2} and {1}", "lengths differ")
      support.raises(function() cu.vecdot(a, a:slice(1, 1, 2)) end, "do not broadcast")
    end)

    it("accepts every precision", function()
      local a = cu.rand({ 150, 150 }, { dtype = "float32", device = device })
      for _, precision in ipairs({ "ieee", "split", "tf32" }) do
        assert.is_true(cu.allclose(cu.matmul(a, a, { precision = precision }), cu.matmul(a, a), { rtol = 2e-3 }))
      end
    end)

    it("sums a long float32 dot to its last digit", function()
      local tenths = cu.full(2 ^ 24, 0.1, { dtype = "float32", device = device })
      local ones = cu.ones(1, { like = tenths }):broadcast_to(2 ^ 24)
      local expected = reference.convert(0.1, "float32") * 2 ^ 24
      assert.equal(expected, cu.dot(tenths, ones))
      assert.same({ expected / 2, expected / 2 },
        cu.matmul(tenths:reshape({ 2, -1 }), ones:slice(1, 1, 2 ^ 23)):totable())
    end)

    it("gives the same dot every time, at any thread count", function()
      local x, threads = cu.randn(1000003, { device = device }), cu.threads()
      finally(function()
        cu.threads(threads)
      end)
      local first = cu.dot(x, x)
      for _, count in ipairs({ 1, 3, 7 }) do
        cu.threads(count)
        assert.equal(first, cu.dot(x, x))
      end
    end)
  end)

  -- A dot is a reduction, and shares no code with the others.
  local function check_against_dots(a, b, algorithm)
    local out = cu.ones({ #a + 1, b.shape[2] + 1 }, { like = a })
    local expected = out:copy()
    cu.matmul(a, b, { out = expected:slice({ { 1, -2 }, { 1, -2 } }), algorithm = "dots" })
    cu.matmul(a, b, { out = out:slice({ { 1, -2 }, { 1, -2 } }), algorithm = algorithm })
    assert.is_true(cu.equal(out, expected), ("%d by %d by %d"):format(#a, #b, b.shape[2]))
  end

  local function whole(shape, dtype)
    return reference.traits[dtype].float and cu.randint(-9, 9, shape):astype(dtype) or random(shape, dtype, "cpu")
  end

  for _, dtype in ipairs({ "bool", "int8", "uint16", "int32", "uint64", "float32", "float64" }) do
    it("writes strips of every height and width, and no more, in " .. dtype, function()
      for m = 1, 13 do
        for _, n in ipairs({ 1, 8, 16, 17, 24, 32, 48, 64, 65, 96, 128, 200, 256, 259 }) do
          check_against_dots(whole({ m, 5 }, dtype), whole({ 5, n }, dtype), "tiled")
        end
      end
    end)

    for _, algorithm in ipairs({ "tiled", not reference.traits[dtype].float and "digits" or nil }) do
      it(("adds up blocks of k by %s, whichever way its operands lie, in %s"):format(algorithm, dtype), function()
        for _, size in ipairs({ { 17, 1100, 35 }, { 101, 70, 16 }, { 16, 64, 270 } }) do
          local m, k, n = table.unpack(size)
          check_against_dots(whole({ m, k }, dtype), whole({ k, n }, dtype), algorithm)
          check_against_dots(whole({ k, m }, dtype).T, whole({ n, k }, dtype).T, algorithm)
          check_against_dots(whole({ m, k }, dtype):flip(), whole({ k, n }, dtype):slice(1, -1, 1, -1), algorithm)
        end
      end)
    end
  end

  it("keeps the largest digits exact over a long k #one_level", function()
    for _, dtype in ipairs({ "int8", "int16", "int32", "int64" }) do
      local a = cu.full({ 2, 70000 }, -1, { dtype = dtype })
      local expected = reference.convert(70000, dtype)
      assert.same({ expected, expected }, cu.matmul(a, a.T, { algorithm = "digits" })[2]:totable())
    end
  end)

  it("shares products between any number of threads", function()
    local threads = cu.threads()
    finally(function()
      cu.threads(threads)
    end)
    for _, dtype in ipairs({ "int32", "float32", "float16", "complex64" }) do
      local a = cu.randint(-2, 2, { 2, 301, 199 }):astype(dtype)
      cu.threads(1)
      local expected = cu.matmul(a, a:transpose({ 1, 3, 2 }))
      for _, count in ipairs({ 2, 5, 12 }) do
        cu.threads(count)
        assert.is_true(cu.equal(cu.matmul(a, a:transpose({ 1, 3, 2 })), expected))
        if dtype ~= "float16" then
          local thin = a:transpose({ 1, 3, 2 }):slice(3, 1, 3)
          assert.is_true(cu.equal(cu.matmul(a, thin, { algorithm = "direct" }), expected:slice(3, 1, 3)))
        end
      end
    end
  end)
end)
