-- Pi from random points. Nothing is uploaded and one number comes back: the GPU's best case.
local cu = require("luacuda")
local quick = arg[1] == "--quick"

local function estimate(n, device)
  local points = cu.rand({ 2, n }, { dtype = "float32", device = device, seed = 1 })
  return 4 * cu.le(points[1] ^ 2 + points[2] ^ 2, 1):mean()
end

local report = cu.sweep({
  title = "Pi from n points", budget = quick and 0.02 or 0.2, check = "device", rtol = 0,
  over = { { "n", quick and { 1e2, 1e4, 1e6 } or { 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 } }, { "device", cu.devices() } },
  case = function(p) return function() return estimate(p.n, p.device) end end,
})
print(report)
print(("A million points give %.4f."):format(estimate(1e6, cu.gpu())))
if not cu.gpu() then return print("GPU cases left out: " .. cu.info().no_gpu) end
local size, reason = report:crossover("n")
print(size and ("The GPU wins from n = %d."):format(size) or reason)
