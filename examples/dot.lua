-- A dot product four ways, with the data in place and with transfers counted; then by length.
local cu = require("luacuda")
local time, versus = cu.format.time, cu.format.versus
local quick, gpu = arg[1] == "--quick", cu.gpu()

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

local CASES = gpu and { "cpu", "library", "library+copies", "atomic", "atomic+copies", "tree", "tree+copies" }
  or { "cpu" }
for _, dtype in ipairs({ "float32", "float64" }) do
  local rows, timings, columns = {}, {}, { "n" }
  for power = 3, quick and 6 or 8 do
    local x, y = cu.randn(10 ^ power, { dtype = dtype }), cu.randn(10 ^ power, { dtype = dtype })
    local row, expected, dx, dy = { n = #x }, cu.dot(x, y), gpu and x:to_device(), gpu and y:to_device()
    for i, case in ipairs(CASES) do
      local name, copies = case:match("^(%a+)(.*)")
      local dot = (name == "atomic" or name == "tree") and own(name, dx) or cu.dot
      local fn = name == "cpu" and function() return dot(x, y) end or copies == "" and function() return dot(dx, dy) end
        or function() return dot(x:to_device({ out = dx }), y:to_device({ out = dy })) end
      assert(math.abs(fn() - expected) < 0.01 * math.sqrt(#x), case .. " disagrees with the CPU")
      local timing = cu.timeit(fn, { budget = quick and 0.02 or 0.1 })
      timing.n, timing.case, row[case], columns[i + 1] = #x, case, timing.median, { case, "time" }
      timings[#timings + 1] = timing
    end
    rows[#rows + 1] = row
  end
  print(cu.report(rows, { title = "Dot, " .. dtype, columns = columns }))
  local short, long = rows[1], rows[#rows]
  if not gpu then
    print(("The CPU takes %s an element at best. GPU cases left out: %s\n"):format(time(long.cpu / long.n),
      cu.info().no_gpu))
  else
    for i = 2, #CASES do
      local size = cu.report(timings):crossover("n", { by = "case", to = CASES[i] })
      print(("  %-15s %s"):format(CASES[i],
        size and "beats the CPU from n = " .. size or "never keeps beating the CPU"))
    end
    print(("At n = 1000 the GPU is %s with no transfer at all: a launch and a wait cost %s."):format(
      versus(short.library, short.cpu), time(short.library)))
    print(("There, copies add %s and atomics %s. At n = %d atomics are %s than the tree.\n"):format(
      time(short["atomic+copies"] - short.atomic), time(short.atomic - short.tree), long.n,
        versus(long.atomic, long.tree)))
  end
end
