-- The GPU's large products, which take paths of their own, against float64 and against the CPU.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local it_on_gpu = support.it_on("cuda:0", it, pending)
local FLOAT32 = { dtype = "float32", device = "cuda:0" }

-- A copy of `array` that lies in memory in one of the conformance spec's ways.
local function laid_out(array, layout)
  local rows, columns = array.shape[array.ndim - 1], array.shape[array.ndim]
  local views = {
    contiguous = function() return cu.empty({ rows, columns }, { like = array }) end,
    transposed = function() return cu.empty({ columns, rows }, { like = array }).T end,
    strided = function() return cu.empty({ rows, 2 * columns }, { like = array }):slice(2, 1, -1, 2) end,
    reversed = function() return cu.empty({ rows, columns },
      { like = array }):slice({ { -1, 1, -1 }, { -1, 1, -1 } }) end,
    inner = function() return cu.empty({ rows + 2, columns + 2 }, { like = array }):slice({ { 2, -2 }, { 2, -2 } }) end,
  }
  return views[layout]():assign(array)
end

local function random_integers(shape, dtype, seed)
  local values = cu.randint(math.mininteger, math.maxinteger, shape, { seed = seed + shape[1] })
  return dtype == "bool" and cu.eq(values % 23, 0) or values:astype(dtype)
end

-- Compares a batch of m by k by n products with the CPU's, and checks that no more is written.
local function check_against_cpu(size, dtype, algorithm)
  local batch, m, k, n = table.unpack(size)
  local a, b = random_integers({ batch, m, k }, dtype, 1), random_integers({ batch, k, n }, dtype, 2)
  local expected, inner = cu.ones({ batch, m + 1, n + 1 }, { dtype = dtype }), { { 1, -1 }, { 1, m }, { 1, n } }
  local out = expected:to_device()
  cu.matmul(a, b, { out = expected:slice(inner) })
  cu.matmul(a:to_device(), b:to_device(), { out = out:slice(inner), algorithm = algorithm })
  assert.is_true(cu.equal(out, expected), table.concat(size, " by "))
end

describe("an integer product in one launch", function()
  local function it_with_mma(name, test)
    it_on_gpu(name, function()
      if support.gpu_arch() < 80 then
        return pending("it needs an Ampere card or a later one")
      end
      test()
    end)
  end

  for _, dtype in ipairs({ "bool", "int8", "uint16", "int32", "uint64" }) do
    it_with_mma("equals the CPU's with each size of tile, and with k shared between blocks, in " .. dtype, function()
      for _, size in ipairs({
        { 1, 1, 1, 1 }, { 1, 100, 131, 90 }, { 1, 350, 256, 370 }, { 1, 700, 200, 701 }, { 1, 1020, 420, 1000 },
        { 300, 60, 33, 50 }, { 1, 5, 300000, 6 }, { 2, 60, 40001, 64 }, { 1, 200, 20000, 190 },
      }) do
        check_against_cpu(size, dtype, "mma")
      end
    end)

    it_with_mma("reads and writes every layout in " .. dtype, function()
      for turn, layout in ipairs(layouts.names) do
        local a, b = random_integers({ 900, 300 }, dtype, turn), random_integers({ 300, 1100 }, dtype, turn)
        local x, y = laid_out(a:to_device(), layout), laid_out(b:to_device(), layouts.after(layout, 1))
        local out = laid_out(cu.ones({ 900, 1100 }, { like = x }), layout)
        assert.is_true(cu.equal(cu.matmul(x, y, { out = out, algorithm = "mma" }), cu.matmul(a, b)), layout)
      end
    end)
  end

  it_with_mma("carries the largest digits before their sums wrap #vast", function()
    local a = cu.full({ 1, 70001 }, -1, { dtype = "int64", device = "cuda:0" }):broadcast_to({ 1100, 70001 })
    assert.is_true(cu.eq(cu.matmul(a, a.T, { algorithm = "mma" }), 70001):all())
  end)

  it_with_mma("starts afresh at each replay of a graph", function()
    local a = cu.ones({ 5, 100000 }, { dtype = "int32", device = "cuda:0" })
    local graph = cu.capture(function() return cu.matmul(a, a.T, { algorithm = "mma" }) end)
    assert.equal(100000, graph():max())
    a:fill(2)
    assert.equal(400000, graph():min())
  end)
end)

describe("a product over a short k", function()
  for _, dtype in ipairs({ "bool", "int16", "uint64" }) do
    it_on_gpu("equals the CPU's with several results a thread in " .. dtype, function()
      for _, size in ipairs({ { 1, 1001, 3, 1023 }, { 1, 200001, 3, 3 }, { 2001, 9, 7, 11 }, { 3, 9, 2, 30001 } }) do
        check_against_cpu(size, dtype, "direct")
      end
    end)
  end

  it_on_gpu("gives floats the same bits with several results a thread as with one", function()
    for _, dtype in ipairs({ "float16", "float32", "complex128" }) do
      for _, size in ipairs({ { 1001, 1023 }, { 200001, 3 } }) do
        local a = cu.randn({ size[1], 3 }, { dtype = dtype, device = "cuda:0" })
        local b = cu.randn({ 3, size[2] }, { like = a })
        assert.is_true(cu.equal(cu.matmul(a, b, { algorithm = "direct" }):slice(1, -7, -1),
          cu.matmul(a:slice(1, -7, -1), b, { algorithm = "direct" })))
      end
    end
  end)
end)

describe("an integer product by digits", function()
  for _, dtype in ipairs({ "int8", "uint16", "int32", "uint64" }) do
    for turn, layout in ipairs(layouts.names) do
      it_on_gpu(("equals the CPU's in %s %s"):format(layout, dtype), function()
        local a, b = random_integers({ 401, 389 }, dtype, turn), random_integers({ 389, 467 }, dtype, turn)
        local x, y = laid_out(a:to_device(), layout), laid_out(b:to_device(), layouts.after(layout, 1))
        local out = laid_out(random_integers({ 401, 467 }, dtype, turn):to_device(), layout)
        cu.matmul(x, y, { out = out, algorithm = "digits" })
        assert.is_true(cu.equal(out, cu.matmul(a, b)))
      end)
    end
  end

  it_on_gpu("equals the CPU's across blocks and batches #vast", function()
    for _, shapes in ipairs({ { { 5203, 70 }, { 70, 5171 } }, { { 2, 1, 90, 10301 }, { 2, 10301, 75 } } }) do
      local a = cu.randint(-1 << 31, (1 << 31) - 1, shapes[1], { dtype = "int32" })
      local b = cu.randint(-1 << 31, (1 << 31) - 1, shapes[2], { dtype = "int32" })
      assert.is_true(cu.equal(cu.matmul(a:to_device(), b:to_device(), { algorithm = "digits" }), cu.matmul(a, b)))
    end
  end)

  it_on_gpu("still runs when there is no room for its workspace #process", function()
    local output = support.run_lua([[
      local a = cu.randint(-99, 99, { 3000, 3000 }, { device = "cuda" })
      local expected, out = cu.matmul(a, a):copy_to_host(), cu.zeros(a.shape, { like = a })
      cu.matmul(a:slice(1, 1, 2), a, { out = out:slice(1, 1, 2) })
      local hoard = {}
      for _, size in ipairs({ 1 << 30, 1 << 27, 1 << 25 }) do
        repeat
          local ok, block = pcall(cu.empty, size, { dtype = "int8", device = "cuda" })
          hoard[#hoard + 1] = ok and block or nil
        until not ok
      end
      print(cu.equal(cu.matmul(a, a, { out = out }), expected))
      print((pcall(cu.matmul, a, a, { out = out, algorithm = "digits" })))
    ]])
    assert.equal("true\nfalse\n", output)
  end)
end)

describe("a split float32 product", function()
  local m, n, k = 1031, 1100, 531
  local SPLIT = { algorithm = "split" }
  local is_hopper = cu.gpu() and cu.info().gpus[1].arch == "sm_90"
  local it_on_hopper = support.it_on("cuda:0", is_hopper and it or pending, pending)

  local function exact(a, b)
    return cu.matmul(a:astype("float64"), b:astype("float64"))
  end

  for turn, layout in ipairs(layouts.names) do
    it_on_hopper("is within float32's error when " .. layout, function()
      cu.seed(turn)
      local a, b = cu.rand({ m, k }, FLOAT32), cu.rand({ k, n }, FLOAT32)
      local out = laid_out(cu.full({ m, n }, 0 / 0, FLOAT32), layout)
      local x, y = laid_out(a, layout), laid_out(b, layouts.after(layout, 1))
      local used = support.algorithms_in(function() cu.matmul(x, y, { out = out, precision = "split" }) end)
      assert.same({ "split" }, used)
      assert.is_true(cu.allclose(out, exact(a, b), { rtol = 2e-6, atol = 0 }))
    end)
  end

  it_on_hopper("is right below the sizes at which it is chosen", function()
    local a, b = cu.rand({ 3, 5 }, FLOAT32), cu.rand({ 5, 2 }, FLOAT32)
    assert.is_true(cu.allclose(cu.matmul(a, b, SPLIT), exact(a, b), { rtol = 2e-6, atol = 0 }))
  end)

  it_on_hopper("is right for both signs, in batches", function()
    local a, b = cu.randn({ 2, m, k }, FLOAT32), cu.randn({ 2, k, n }, FLOAT32)
    assert.is_true(cu.allclose(cu.matmul(a, b, SPLIT), exact(a, b), { rtol = 0, atol = 2e-4 }))
  end)

  it_on_hopper("is right for huge, tiny and widely spread values", function()
    local a, b = cu.rand({ m, k }, FLOAT32), cu.rand({ k, n }, FLOAT32)
    a[1], a[70], a[140], a[210] = 1e33, 1e-33, 0, 1e-12
    a[210][1], a[300][1], b[1] = 1e20, 3e38, 0 -- the large values count for nothing
    b:select(2, 500):fill(1e-3):set(2, 1e2):set(1, 0)
    assert.is_true(cu.allclose(cu.matmul(a, b, SPLIT), exact(a, b), { rtol = 1e-5, atol = 0 }))
  end)

  it_on_hopper("keeps infinities and NaN where they belong", function()
    local a, b = cu.ones({ m, k }, FLOAT32), cu.ones({ k, n }, FLOAT32)
    a[2][3], a[900][k], b[3][7], b[5][n] = math.huge, 0 / 0, 0, -math.huge
    local c, expected = cu.matmul(a, b, SPLIT), exact(a, b)
    for _, row in ipairs({ 1, 2, 500, 900, m }) do
      reference.check(layouts.values(c[row]), layouts.values(expected[row]), "row " .. row)
    end
  end)
end)
