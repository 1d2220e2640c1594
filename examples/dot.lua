-- From what length is a dot product faster on the GPU, with its data in place and with the copies counted?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local lengths = quick and { 1e3, 1e4, 1e5, 1e6 } or { 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 }
local gpu_ways = cu.gpu() and { "gpu", "gpu with copies" } or {}

local function case(p)
  local x = cu.rand(p.n, { dtype = p.dtype, seed = 1 })
  local y = cu.rand(p.n, { dtype = p.dtype, seed = 2 })
  if p.way == "cpu" then
    return function() return cu.dot(x, y) end
  end
  local x_there, y_there = x:to_device(), y:to_device()
  return function()
    if p.way == "gpu with copies" then
      x:to_device({ out = x_there })
      y:to_device({ out = y_there })
    end
    return cu.dot(x_there, y_there)
  end
end

local report = cu.sweep({
  title = "Dot products",
  over = { { "dtype", { "float32", "float64" } }, { "n", lengths }, { "way", { "cpu", table.unpack(gpu_ways) } } },
  case = case,
  check = "way",
  budget = quick and 0.02 or 0.1,
})
print(report:pivot({ rows = { "dtype", "n" }, columns = "way" }))
report:plot()

local longest = lengths[#lengths]
local single = report:find({ dtype = "float32", n = longest, way = "cpu" })
local double = report:find({ dtype = "float64", n = longest, way = "cpu" })
print(("On the CPU at n = %d, float64 against float32: %s."):format(longest, cu.format.versus(double, single)))
for _, dtype in ipairs({ "float32", "float64" }) do
  for _, way in ipairs(gpu_ways) do
    local size, reason = report:crossover("n", { by = "way", to = way, where = { dtype = dtype } })
    print(("In %s, %s."):format(dtype, size and ("%s wins from n = %d"):format(way, size) or reason))
  end
end
