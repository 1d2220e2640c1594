local cu = require("luacuda")
local hosted = require("spec.support.hosted")
local support = require("spec.support")

local linalg, raises = cu.linalg, support.raises
local REAL_OF = { float32 = "float32", float64 = "float64", complex64 = "float32", complex128 = "float64" }

local function adjoint(a)
  return cu.conj(a):transpose(({ nil, { 2, 1 }, { 1, 3, 2 } })[a.ndim])
end

-- Within about a thousand roundings of the greatest value wanted.
local function near(wanted, actual, what)
  local slack = REAL_OF[actual.dtype] == "float32" and 2e-4 or 4e-13
  assert.same(wanted.shape, actual.shape, what)
  local gap = cu.abs(actual - wanted):max()
  assert.is_true(gap <= slack * cu.abs(wanted):max(), ("%s: off by %g"):format(what, gap))
end

local function identities_like(a)
  return cu.eye(a.shape[a.ndim], { like = a }):broadcast_to(a.shape)
end

local function is_orthonormal(columns, what)
  local gram = cu.matmul(adjoint(columns), columns)
  near(identities_like(gram), gram, what)
end

describe("linalg", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    local function random(shape, dtype, seed)
      local options = { dtype = REAL_OF[dtype], device = device, seed = seed or 1 }
      local real = cu.randn(shape, options)
      options.seed = options.seed + 100
      return REAL_OF[dtype] == dtype and real or cu.complex(real, cu.randn(shape, options))
    end

    -- Lone and batched, on both sides of each size at which a device changes its routine.
    local function each_case(sizes, case)
      for dtype in pairs(REAL_OF) do
        for _, size in ipairs(sizes) do
          for _, shape in ipairs({ size, { 3, table.unpack(size) } }) do
            case(random(shape, dtype), ("%s {%s}"):format(dtype, table.concat(shape, ", ")), table.unpack(size))
          end
        end
      end
    end
    local SQUARE = { { 1, 1 }, { 5, 5 }, { 40, 40 }, { 130, 130 } }
    local ANY = { { 1, 1 }, { 5, 5 }, { 9, 4 }, { 4, 9 }, { 70, 35 }, { 35, 70 } }

    it("solves, inverts and finds determinants", function()
      each_case(SQUARE, function(noise, what, n)
        local a = (noise / math.sqrt(n) / 4 + identities_like(noise)):slice(-2, -1, 1, -1) -- its rows must be swapped
        local b = random({ n, 2 }, a.dtype, 2)
        local x = linalg.solve(a, b)
        near(b:broadcast_to(x.shape), cu.matmul(a, x), "solve of " .. what)
        near(x:select(-1, 1), linalg.solve(a, b:select(2, 1)), "solve for a vector, of " .. what)
        near(identities_like(a), cu.matmul(a, linalg.inv(a)), "inv of " .. what)
        local batch = a:reshape({ -1, n, n })
        local signs, logarithms = linalg.slogdet(batch)
        -- In full precision, since a product gathers the errors of all its n eigenvalues.
        local eigenvalues = linalg.eigvals(batch:astype("complex128"))
        near(eigenvalues:prod({ axis = -1 }), linalg.det(batch), "det of " .. what)
        near(linalg.det(batch), signs * cu.exp(logarithms), "slogdet of " .. what)
      end)
    end)

    it("factors a positive definite matrix from one triangle", function()
      each_case(SQUARE, function(noise, what, n)
        local places = cu.range(1, n, { device = device })
        local is_lower = cu.ge(places:unsqueeze(2), places)
        local a = cu.matmul(noise, adjoint(noise)) + n * identities_like(noise)
        local lower = linalg.cholesky(cu.where(is_lower, a, 0 / 0))
        near(a, cu.matmul(lower, adjoint(lower)), what)
        assert.is_false(cu.where(is_lower, 0, lower):any(), what)
        near(adjoint(lower), linalg.cholesky(cu.where(is_lower.T, a, 0 / 0), { upper = true }), what)
        local values, vectors = linalg.eigh(cu.where(is_lower, a, 0 / 0))
        near(a, cu.matmul(vectors * values:unsqueeze(-2), adjoint(vectors)), what)
        is_orthonormal(vectors, what)
        near(values, linalg.eigvalsh(a), what)
        near(linalg.svdvals(a):slice(-1, -1, 1, -1), values, what)
      end)
    end)

    it("finds the eigenvectors of any matrix", function()
      each_case({ { 1, 1 }, { 5, 5 }, { 40, 40 } }, function(a, what)
        local values, vectors = linalg.eig(a)
        near(vectors * values:unsqueeze(-2), cu.matmul(a, vectors), what)
        near(cu.ones(values.shape, { device = device }), cu.norm(vectors, { axis = -2 }), what)
      end)
    end)

    it("finds QR and singular value decompositions", function()
      each_case(ANY, function(a, what, m, n)
        local k = math.min(m, n)
        for _, is_full in ipairs({ false, true }) do
          local q, r = linalg.qr(a, { mode = is_full and "complete" or "reduced" })
          near(a, cu.matmul(q, r), what)
          is_orthonormal(q, what)
          assert.is_false(linalg.diagonal(r, { offset = -1 }):any(), what)
          near(r:slice(-2, 1, k), linalg.qr(a, { mode = "r" }), what)
          local u, s, vh = linalg.svd(a, { full_matrices = is_full })
          near(a, cu.matmul(u:slice(-1, 1, k) * s:unsqueeze(-2), vh:slice(-2, 1, k)), what)
          is_orthonormal(u, what)
          is_orthonormal(adjoint(vh), what)
          near(s, linalg.svdvals(a), what)
          local sizes = { q.shape[a.ndim], u.shape[a.ndim], vh.shape[a.ndim - 1] }
          assert.same(is_full and { m, m, n } or { k, k, k }, sizes)
        end
      end)
    end)

    it("fits by least squares as the pseudo-inverse does", function()
      each_case(ANY, function(a, what, m, n)
        local b = random({ m, 2 }, a.dtype, 2)
        local x, residuals, rank, values = linalg.lstsq(a, b)
        near(cu.matmul(linalg.pinv(a), b), x, what)
        near(linalg.svdvals(a), values, what)
        assert.is_true(cu.eq(cu.array(rank), math.min(m, n)):all(), what)
        if m > n then
          near(cu.norm(cu.matmul(a, x) - b, { axis = -2 }) ^ 2, residuals, what)
        else
          gives(REAL_OF[a.dtype], {}, residuals)
        end
      end)
    end)

    it("gives the shortest fit where columns repeat", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local t = cu.linspace(0, 1, 20000, { dtype = dtype, device = device })
        local a = cu.stack({ t, cu.ones(20000, { like = t }), t, t * t / 1024 }, { axis = 2 })
        local x, residuals, rank = linalg.lstsq(a, 4 * t + 1 + t * t)
        near(array({ 2, 1, 2, 1024 }), x, dtype)
        assert.same({ 3, 0 }, { rank, residuals.size })
      end
      local x, _, rank = linalg.lstsq(array({ { 1, 0 }, { 0, 1e-3 } }), array({ 1, 1 }), { rcond = 0.01 })
      assert.same({ { 1, 0 }, 1 }, { x:totable(), rank })
      gives("float64", { 0, 0 }, (linalg.lstsq(cu.zeros({ 3, 2 }, { device = device }), array({ 1, 2, 3 }))))
    end)

    it("fits a polynomial that the normal equations cannot", function()
      local powers = cu.linspace(0, 1, 200, { device = device }):unsqueeze(2) ^ cu.range(0, 13, { device = device })
      local x, _, rank, values = linalg.lstsq(powers, powers:sum({ axis = 2 }))
      assert.is_true(values[1] / values[14] > 1e9 and rank == 14)
      assert.is_true(cu.abs(x - 1):max() < 1e-5)
    end)

    it("counts ranks, with a tolerance for each matrix", function()
      local a = array({ { 1, 0 }, { 0, 1e-3 } }):broadcast_to({ 2, 2, 2 })
      gives("int64", { 2, 1 }, linalg.matrix_rank(a, { rtol = array({ 1e-4, 1e-2 }) }))
      near(array({ { 1, 0 }, { 0, 0 } }), linalg.pinv(a[1], { rtol = 1e-2 }), "pinv")
      local thin = random({ 50, 20, 3 }, "float32")
      local ranks = linalg.matrix_rank(cu.matmul(thin, adjoint(thin)))
      assert.same({ 3, 3 }, { ranks:min(), ranks:max() })
    end)

    it("names the first bad matrix of a batch, and leaves out alone", function()
      for _, shape in ipairs({ { 2, 3, 2, 2 }, { 2, 3, 130, 130 }, { 2, 40000, 2, 2 } }) do
        local a = cu.eye(shape[3], { device = device }):broadcast_to(shape):copy()
        local out = cu.full(shape, 7, { device = device })
        local where = ("matrix {2, %d} of the batch "):format(shape[2] - 1)
        a[2][-1]:fill(0)
        a[2][-2]:set(-1, -1, 0)
        raises(function() linalg.inv(a, { out = out }) end, "linalg.inv: " .. where .. "is singular")
        raises(function() linalg.solve(a, a, { out = out }) end, where .. "is singular")
        raises(function() linalg.cholesky(a, { out = out }) end, where .. "is not positive definite")
        assert.is_true(cu.eq(out, 7):all())
        local signs, logarithms = linalg.slogdet(a)
        assert.same({ 0, 0, -math.huge }, { linalg.det(a)[2][-2], signs[2][-2], logarithms[2][-2] })
        assert.equal(2 * shape[2] - 2, linalg.det(a):sum())
      end
      raises(function() linalg.matrix_power(array({ { 1, 2 }, { 2, 4 } }), -1) end, "the matrix is singular")
      raises(function() linalg.cholesky(array({ { 1, 2 }, { 2, 1 } })) end, "the matrix is not positive definite")
    end)

    it("refuses NaN and infinity where it iterates, and otherwise passes NaN on", function()
      each_case({ { 3, 3 }, { 70, 70 } }, function(noise, what, n)
        local a = cu.matmul(noise, adjoint(noise)) + n * identities_like(noise)
        local last = a.ndim == 2 and a or a[3]
        local where = a.ndim == 2 and "the matrix " or "matrix {3} of the batch "
        for _, odd in ipairs({ math.huge, 0 / 0 }) do
          last:set(2, 1, odd)
          for name in ("eig eigvals eigh eigvalsh svd svdvals pinv matrix_rank"):gmatch("%S+") do
            raises(function() linalg[name](a) end, name .. ": " .. where .. "has NaN or infinity")
          end
          raises(function() linalg.lstsq(a:slice(-1, 1, 2), a) end, where .. "has NaN or infinity")
        end
        raises(function() linalg.cholesky(a) end, where .. "is not positive definite")
        for _, name in ipairs({ "inv", "det", "slogdet", "qr" }) do
          assert.is_true(cu.isnan(cu.array((linalg[name](a)))):any(), name .. " " .. what)
        end
      end)
    end)

    it("neither overflows nor underflows on the way", function()
      local a = cu.eye(40, { device = device })
      linalg.diagonal(a):assign(array({ 2 ^ 1000, 2 ^ -1000 }):unsqueeze(2):broadcast_to({ 2, 20 }):reshape(-1))
      assert.equal(1, linalg.det(a))
      assert.near(2 * math.log(1e300), select(2, linalg.slogdet(1e300 * cu.eye(2, { device = device }))), 1e-9)
      for _, scale in ipairs({ 1e-180, 1e180 }) do
        assert.near(6, linalg.vector_norm(array({ 3, 4, 5 }) * scale, { ord = 3 }) / scale, 1e-13)
      end
      each_case({ { 6, 6 }, { 40, 40 } }, function(noise, what, n)
        local b = noise + n * identities_like(noise)
        local far = REAL_OF[b.dtype] == "float32" and 2 ^ 90 or 2 ^ 700
        for _, scale in ipairs({ far, 1 / far }) do
          local scaled, label = b * scale, what .. " times " .. scale
          near(linalg.svdvals(b), linalg.svdvals(scaled) / scale, "svdvals of " .. label)
          near(linalg.eigvalsh(b), linalg.eigvalsh(scaled) / scale, "eigvalsh of " .. label)
          near(linalg.inv(b), linalg.inv(scaled) * scale, "inv of " .. label)
          local _, logarithm = linalg.slogdet(b)
          local shift = cu.array(select(2, linalg.slogdet(scaled)) - logarithm)
          assert.is_true(cu.allclose(shift, cu.array(n * math.log(scale))), label)
          near(linalg.qr(b, { mode = "r" }), linalg.qr(scaled, { mode = "r" }) / scale, "qr of " .. label)
        end
      end)
    end)

    it("keeps Q orthonormal at rank 1", function()
      for dtype in pairs(REAL_OF) do
        is_orthonormal((linalg.qr(cu.ones({ 8, 40, 40 }, { dtype = dtype, device = device }))), dtype)
      end
    end)

    it("fits millions of rows", function()
      local t = cu.linspace(0, 1, 2200000, { device = device })
      local x, residuals = linalg.lstsq(t:unsqueeze(2), t * t)
      near(array({ t:dot(t * t) / t:dot(t) }), x, "the slope")
      near(cu.sum((t * x - t * t) ^ 2, { keepdims = true }), residuals, "the errors")
    end)

    it("takes empty matrices and batches", function()
      local function zeros(...) return cu.zeros({ ... }, { device = device }) end
      assert.same({ 1, 1, 0 }, { linalg.det(zeros(0, 0)), linalg.slogdet(zeros(0, 0)) })
      assert.equal(0, linalg.matrix_rank(zeros(0, 3)))
      assert.same({ 0, 2, 2 }, linalg.inv(zeros(0, 2, 2)).shape)
      assert.same({ 2, 0 }, linalg.solve(zeros(2, 2), zeros(2, 0)).shape)
      gives("float64", { { 1, 0 }, { 0, 1 } }, (linalg.qr(zeros(2, 0), { mode = "complete" })))
      gives("float64", { { 1, 0 }, { 0, 1 } }, select(3, linalg.svd(zeros(0, 2))))
      gives("float64", { 0, 0 }, (linalg.lstsq(zeros(0, 2), zeros(0))))
    end)

    it("promotes dtypes", function()
      local values = { { 2, 0 }, { 0, 4 } }
      gives("float64", { { 0.5, 0 }, { 0, 0.25 } }, linalg.inv(array(values, "int8")))
      gives("float32", { 4, 2 }, linalg.svdvals(array(values, "bfloat16")))
      gives("float64", { 1, 1 }, linalg.solve(array(values, "float32"), array({ 2, 4 }, "uint8")))
      assert.equal("complex64", linalg.eigvals(array(values, "float16")).dtype)
      assert.equal(cu.complex(8, 0), linalg.det(array(values, "complex64")))
      gives("int8", { { 16, 0 }, { 0, 0 } }, linalg.matrix_power(array(values, "int8"), 4))
      gives("int8", { 6 }, linalg.trace(array({ values }), { dtype = "int8" }))
    end)

    it("writes to an out that is its input", function()
      local a = array({ { 2, 1 }, { 0, 4 } }, "float32")
      assert.equal(a, linalg.inv(a, { out = a }))
      gives("float32", { { 0.25, 0 }, { -0.09375, 0.0625 } }, linalg.matrix_power(a, 2, { out = a.T }).T)
      gives("float32", 1 / 64, linalg.det(a, { out = a[1]:select(1, 1) }))
    end)

    it("works in compiled functions, graphs and profiles", function()
      local function work(x)
        local shifted = x * 2
        local diagonal = linalg.diagonal(shifted)
        diagonal:add(9, { out = diagonal })
        local q = linalg.qr(shifted + 1)
        return linalg.solve(shifted, q * 3) + linalg.pinv(x) + linalg.diagonal(x + 1, { offset = 1 }):sum({ axis = 1 })
      end
      local a = random({ 6, 6 }, "float64")
      near(work(a), cu.compile(work)(a), "compiled")
      local graph = cu.capture(work, a)
      a:assign(random({ 6, 6 }, "float64", 2))
      near(work(a), graph(), "replayed")
      a:fill(0 / 0)
      raises(function() graph() end, "the matrix has NaN or infinity")
      a:assign(cu.eye(6, { device = device }))
      near(work(a), cu.stream(device):run(function() return graph() end), "replayed again")
      raises(function() cu.capture(linalg.lstsq, a, a) end, "cu.capture")
      assert.matches("svd", tostring(cu.profile(function() linalg.pinv(a) end)))
    end)

    it("raises at the caller's line, under its own name", function()
      local a, wide = cu.eye(2, { device = device }), cu.ones({ 2, 3 }, { device = device })
      for _, case in ipairs({
        { "inv", "want a square matrix or a batch of them, got shape {2, 3}", wide },
        { "svd", "want a matrix or a batch of them, got shape {2}", a[1] },
        { "eigh", "it takes no options", a, { out = a } },
        { "solve", "shapes {2, 2} and {3} do not match", a, wide[1] },
        { "solve", "the batches", a:broadcast_to({ 2, 2, 2 }), a:broadcast_to({ 3, 2, 2 }) },
        { "qr", "unknown mode", a, { mode = "raw" } },
        { "qr", "a matrix may have at most", a:slice(1, 1, 1):broadcast_to({ 1 << 31, 2 }) },
        { "lstsq", "shapes {2, 3} and {3} do not match", wide, wide[1] },
        { "pinv", "out has shape {2, 3}", wide, { out = wide } },
        { "pinv", "rtol must be", a, { rtol = -1 } },
        { "trace", "unknown option 'ofset'", a, { ofset = 1 } },
        { "cross", "argument 2 must have 3 elements along axis -1", wide, a },
        { "matrix_power", "the power must be an integer", a, 0.5 },
        { "matrix_norm", "ord must be", a, { ord = 3 } },
        { "vector_norm", "argument 1 must be an array", { 1 } },
      }) do
        local name, cause = case[1], case[2]
        local message = raises(function() linalg[name](table.unpack(case, 3)) end, name .. ": " .. cause)
        assert.matches("^[^:]*linalg_spec.lua:%d+: linalg%." .. name, message)
      end
    end)

    it("#large takes a batch of more than 2^31 elements", function()
      local count = (1 << 21) + 1
      local scales = cu.ones({ count, 1, 1 }, { dtype = "float32", device = device })
      scales[count]:fill(2)
      local determinants = linalg.det(cu.eye(32, { like = scales }) * scales)
      assert.same({ 2 ^ 32, 1, 1 }, { determinants[count], determinants:min(), determinants:slice(1, 1, -2):max() })
    end)
  end)

  it("refuses at once more vectors than LAPACK can count room for", function()
    raises(function() linalg.svd(cu.ones(1):broadcast_to({ 18001, 18001 })) end, "at most 18000 vectors")
    raises(function() linalg.eigh(cu.ones(1):broadcast_to({ 32001, 32001 })) end, "at most 32000 vectors")
  end)

  it("gives a batch the same bits on any number of threads", function()
    local a, threads = cu.randn({ 200, 9, 9 }, { seed = 1 }), cu.threads()
    finally(function() cu.threads(threads) end)
    cu.threads(1)
    local u = linalg.svd(a)
    cu.threads(3)
    assert.is_true(cu.equal(u, (linalg.svd(a))))
  end)

  it("starts OpenBLAS's threads only for a large matrix #process", function()
    local output = support.run_lua([[
      local function threads() return io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)") end
      local a = cu.randn({ 600, 600 })
      cu.linalg.inv(cu.matmul(a, a.T:copy()):reshape({ 100, 60, 60 }) + cu.eye(60))
      local before = threads()
      local inverse = cu.linalg.inv(a)
      print(threads() - before, cu.allclose(cu.matmul(a, inverse), cu.eye(600)))]], "OMP_NUM_THREADS=3")
    assert.matches(support.has_serial_openblas() and "^0\ttrue\n$" or "^[2-4]\ttrue\n$", output)
  end)

  hosted.it(it, pending)("shares OpenBLAS between Lua states, any of which may fork #process", function()
    local output, ok = hosted.run_apart("OMP_NUM_THREADS=2 timeout 60", function()
      -- luacheck: read globals host
      host.run(3, "_G string table math utf8 package", [[
        local function invert(shape)
          local eye = cu.eye(shape[#shape])
          local a = cu.rand(shape) + 200 * eye
          assert(cu.allclose(cu.matmul(a, cu.linalg.inv(a)), eye))
        end
        local function work() invert({ 150, 150 }) invert({ 2000, 3, 3 }) end
        for _ = 1, 6 do
          work()
          assert(require("spec_helper").in_child(work), "a child hung or failed")
        end]])
    end)
    assert.is_true(ok, output)
  end)
end)
