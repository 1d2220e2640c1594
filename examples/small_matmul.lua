-- Is a tiny product faster on the GPU? And if not, from what size?
local cu = require("luacuda")
local time, versus = cu.format.time, cu.format.versus
local quick, gpu = arg[1] == "--quick", cu.gpu()
local options = { budget = quick and 0.03 or 0.3 }

local rows, sweep = {}, {}
local function measure(case, device, fn)
  rows[#rows + 1] = cu.timeit(fn, options)
  rows[#rows].case, rows[#rows].device = case, device
  return rows[#rows]
end
local function compare(case, op, a, b)
  local cpu = measure(case, "cpu", function() return op(a, b) end)
  if not gpu then return cpu end
  local x, y = a:to_device(), b:to_device()
  assert(cu.allclose(cu.array(op(x, y)), cu.array(op(a, b))), "the devices disagree")
  local there = measure(case, gpu, function() return op(x, y) end)
  there["against the cpu"] = versus(there.median, cpu.median)
  return cpu, there
end

local float32 = { dtype = "float32" }
local tiny_cpu, tiny_gpu = compare("4x2 by 2x2", cu.matmul, cu.rand({ 4, 2 }, float32), cu.rand({ 2, 2 }, float32))
compare("dot of 5", cu.dot, cu.rand(5, float32), cu.rand(5, float32))
local own = gpu and cu.kernel([[
  __global__ void product(const float *a, const float *b, float *c) {
    float sum = 0;
    for (int k = 0; k < N; k++) sum += a[threadIdx.y * N + k] * b[k * N + threadIdx.x];
    c[threadIdx.y * N + threadIdx.x] = sum;
  }]], "product", { defines = { N = 10 } }):bind({ grid = 1, block = { 10, 10 } })
compare("10x10, own kernel on the GPU", function(a, b)
  local c = cu.empty({ 10, 10 }, { like = a })
  if a.device == "cpu" then cu.matmul(a, b, { out = c }) else own(a, b, c) end
  return c
end, cu.randint(0, 1, { 10, 10 }):astype("float32"), cu.randint(0, 1, { 10, 10 }):astype("float32"))
local columns = { "case", "device", "first", "issue", "median", "gpu", "against the cpu" }
print(cu.report(rows, { title = "Small products (first: one cold call; issue: no wait)", columns = columns }))

for _, n in ipairs({ 8, 16, 32, 48, 64, 96, 128, 192, 256, 512 }) do
  local a = cu.rand({ n, n }, float32)
  for _, row in ipairs({ compare(n, cu.matmul, a, a) }) do sweep[#sweep + 1], row.n = row, n end
end
sweep = cu.report(sweep, { title = "\nSquare float32 products", columns = { "n", "device", "median", columns[7] } })
print(sweep)

if not gpu then
  return print(
    ("\nThe CPU takes %s for 4x2 by 2x2. GPU cases left out: %s"):format(time(tiny_cpu.median), cu.info().no_gpu))
end
local size, reason = sweep:crossover("n")
print(("\nAt 4x2 the GPU is %s: of its %s, only %s is work; the rest is the launch and the wait."):format(
  versus(tiny_gpu.median, tiny_cpu.median), time(tiny_gpu.median), time(tiny_gpu.gpu)))
print(("A clock with no wait would show %s, and one cold call %s."):format(time(tiny_gpu.issue), time(tiny_gpu.first)))
print(size and ("With its data in place, the GPU wins from n = %d."):format(size) or reason)
