-- Does a kernel written for one tiny size beat the library's product?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local N = 10

local IN_C = [[
void product(const float *a, const float *b, float *c) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      float sum = 0;
      for (int k = 0; k < N; k++) sum += a[i * N + k] * b[k * N + j];
      c[i * N + j] = sum;
    }
  }
}]]

local IN_CUDA = [[
__global__ void product(const float *a, const float *b, float *c) {
  int i = threadIdx.y, j = threadIdx.x;
  float sum = 0;
  for (int k = 0; k < N; k++) sum += a[i * N + k] * b[k * N + j];
  c[i * N + j] = sum;
}]]

local function own_product(device)
  local options = { defines = { N = N } }
  if device == "cpu" then
    return cu.cfunction(IN_C, "product", options)
  end
  return cu.kernel(IN_CUDA, "product", options):bind({ grid = 1, block = { N, N } })
end

local function zeros_and_ones(device, seed)
  return cu.randint(0, 1, { N, N }, { device = device, seed = seed }):astype("float32")
end

local cases = {}
for _, device in ipairs(cu.devices()) do
  local a, b = zeros_and_ones(device, 1), zeros_and_ones(device, 2)
  local c = cu.empty({ N, N }, { like = a })
  local product = own_product(device)
  table.insert(cases, { "library, " .. device, function() return cu.matmul(a, b, { out = c }) end })
  table.insert(cases, { "own kernel, " .. device, function()
    product(a, b, c)
    return c
  end })
end

local result = cu.compare(cases, { title = "10x10 products", budget = quick and 0.02 or 0.2 })
print(result)
for _, device in ipairs(cu.devices()) do
  local own = result:find({ label = "own kernel, " .. device })
  local library = result:find({ label = "library, " .. device })
  print(("On %s, our own kernel against the library: %s."):format(device, cu.format.versus(own, library)))
end
