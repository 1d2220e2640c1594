-- Pi from random points. Nothing is uploaded and one number comes back: from what size does the GPU win?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local sizes = quick and { 1e2, 1e4, 1e6 } or { 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 }

local function estimate(n, device)
  local points = cu.rand({ 2, n }, { dtype = "float32", device = device, seed = 1 })
  local x, y = points[1], points[2]
  return 4 * cu.le(x ^ 2 + y ^ 2, 1):mean()
end

local report = cu.sweep({
  title = "Pi from n points",
  over = { { "n", sizes }, { "device", cu.devices() } },
  case = function(p)
    return function() return estimate(p.n, p.device) end
  end,
  check = "device",
  rtol = 0,
  budget = quick and 0.02 or 0.2,
})
print(report)

print(("A million points give %.4f."):format(estimate(1e6, cu.gpu())))
if cu.gpu() then
  local size, reason = report:crossover("n")
  print(size and ("The GPU wins from n = %d."):format(size) or reason)
end
