-- A dot product four ways, with the data in place and with transfers counted; then by length.
local cu = require("luacuda")
local time, versus, quick, gpu = cu.format.time, cu.format.versus, arg[1] == "--quick", cu.gpu()

local SOURCE = [[
__global__ void atomic(const T *x, const T *y, T *sum, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) atomicAdd(sum, x[i] * y[i]);
}
__global__ void tree(const T *x, const T *y, T *sum, int n) {
  __shared__ T sums[256];
  const int t = threadIdx.x, i = blockIdx.x * 256 + t;
  sums[t] = i < n ? x[i] * y[i] : 0;
  for (int half = 128; half > 0; half /= 2) { __syncthreads(); if (t < half) sums[t] += sums[t + half]; }
  if (t == 0) atomicAdd(sum, sums[0]);
}]]
local function own(name, x)
  local kernel = cu.kernel(SOURCE, name, { defines = { T = x.dtype == "float32" and "float" or "double" } })
  local run, sum = kernel:bind({ threads = #x, block = 256 }), cu.empty({}, { like = x })
  return function(a, b) run(a, b, sum:fill(0), #a) return sum:item() end
end
local function case(way, n, dtype)
  local x, y = cu.randn(n, { dtype = dtype, seed = 1 }), cu.randn(n, { dtype = dtype, seed = 2 })
  if way == "cpu" then return function() return cu.dot(x, y) end end
  local name, dx, dy = way:match("%a+"), x:to_device(), y:to_device()
  local dot = name == "library" and cu.dot or own(name, dx)
  if way == name then return function() return dot(dx, dy) end end
  return function() return dot(x:to_device({ out = dx }), y:to_device({ out = dy })) end
end

local WAYS = { "cpu", gpu and "library", "library+copies", "atomic", "atomic+copies", "tree", "tree+copies" }
for _, dtype in ipairs({ "float32", "float64" }) do
  local report = cu.sweep({
    title = "Dot, " .. dtype, budget = quick and 0.02 or 0.1,
    over = { { "n", quick and { 1e3, 1e4, 1e5, 1e6 } or { 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 } },
      { "way", gpu and WAYS or { "cpu" } } },
    case = function(p) return case(p.way, p.n, dtype) end,
    check = "way", rtol = dtype == "float32" and 1e-2 or nil, -- one atomic sum rounds n times
  })
  print(report)
  report:plot()
  for i = 2, gpu and #WAYS or 0 do
    local size = report:crossover("n", { by = "way", to = WAYS[i] })
    print(WAYS[i] .. (size and (" beats the CPU from n = %d."):format(size) or " never keeps beating the CPU."))
  end
  if gpu then
    local function at(row) return report.rows[row < 0 and #report.rows + 1 + row or row].median end
    print(("At n = 1000 the GPU is %s with no transfer at all; copies add %s, and atomics %s."):format(
      versus(at(2), at(1)), time(at(5) - at(4)), time(at(4) - at(6))))
    print(("At the longest, atomics are %s than the tree."):format(versus(at(-4), at(-2))))
  end
end
if not gpu then print("GPU cases left out: " .. cu.info().no_gpu) end
