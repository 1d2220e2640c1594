-- Pi from random points. Nothing is uploaded and one number comes back: the GPU's best case.
local cu = require("luacuda")
local quick = arg[1] == "--quick"

local function estimate(n, device)
  local points = cu.rand({ 2, n }, { dtype = "float32", device = device, seed = 1 })
  return 4 * cu.le(points[1] ^ 2 + points[2] ^ 2, 1):mean()
end

local rows = {}
for power = 2, quick and 6 or 8 do
  for _, device in ipairs(cu.devices()) do
    local n = math.tointeger(10 ^ power)
    local row = cu.timeit(function() return estimate(n, device) end, { budget = quick and 0.02 or 0.2 })
    row.n, row.device, row.error = n, device, estimate(n, device) - math.pi
    assert(estimate(n, device) == estimate(n, "cpu"), "one seed must give one estimate")
    rows[#rows + 1] = row
  end
end
local report = cu.report(rows, { title = "Pi from n points", columns = { "n", "device", "median", "peak", "error" } })
print(report)

local size, reason = report:crossover("n")
print(size and ("The GPU wins from n = %d."):format(size) or cu.gpu() and reason or "GPU cases left out: "
  .. cu.info().no_gpu)
