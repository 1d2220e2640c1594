-- Is a tiny product faster on the GPU? And if not, from what size?
local cu = require("luacuda")
local time, gpu = cu.format.time, cu.gpu()
local budget = arg[1] == "--quick" and 0.02 or 0.2

local function on_each_device(title, op, a, b)
  local cases = {}
  for i, device in ipairs(cu.devices()) do
    local x, y = a:astype("float32"):to_device(device), b:astype("float32"):to_device(device)
    cases[i] = { device, function() return op(x, y) end }
  end
  local result = cu.compare(cases, { title = title, budget = budget })
  print(result)
  return result
end

local tiny = on_each_device("4x2 by 2x2", cu.matmul, cu.rand({ 4, 2 }), cu.rand({ 2, 2 }))
on_each_device("Dot of two 5-vectors", cu.dot, cu.rand(5), cu.rand(5))

local own = gpu and cu.kernel([[
  __global__ void product(const float *a, const float *b, float *c) {
    float sum = 0;
    for (int k = 0; k < N; k++) sum += a[threadIdx.y * N + k] * b[k * N + threadIdx.x];
    c[threadIdx.y * N + threadIdx.x] = sum;
  }]], "product", { defines = { N = 10 } }):bind({ grid = 1, block = { 10, 10 } })
on_each_device("10x10, by our own kernel on the GPU", function(a, b)
  local c = cu.empty({ 10, 10 }, { like = a })
  return a.device == "cpu" and cu.matmul(a, b, { out = c }) or own(a, b, c) or c
end, cu.randint(0, 1, { 10, 10 }), cu.randint(0, 1, { 10, 10 }))

local _, growing = cu.crossover(cu.matmul, { dtype = "float32", transfers = false, budget = budget })
print(growing)
if not gpu then return print("GPU cases left out: " .. cu.info().no_gpu) end
print(("At 4x2 the GPU is %s: of its %s, only %s is work; the rest is the launch and the wait."):format(
  tiny[2].verdict, time(tiny[2].median), time(tiny[2].gpu)))
print(("A clock with no wait would show %s, and one cold call %s."):format(time(tiny[2].issue), time(tiny[2].first)))
