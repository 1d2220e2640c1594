-- A formula of nine operations. What does fusing them save, and from what size does the GPU win then?
local cu = require("luacuda")
local quick = arg[1] == "--quick"

local function damped_wave(t)
  local envelope = cu.exp(-0.3 * t)
  local wave = cu.sin(6 * t + 1)
  return 2 * envelope * wave + 0.5 * t
end
local ways = { plain = damped_wave, compiled = cu.compile(damped_wave) }

local function times(n, device)
  return cu.linspace(0, 10, n, { dtype = "float32", device = device })
end

print(ways.compiled:explain(times(1e6, "cpu")))

local sizes = quick and { 1e2, 1e4, 1e6 } or { 1e2, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 1e7 }
local report = cu.sweep({
  title = "A damped wave at n times, which are already on the device",
  over = { { "n", sizes }, { "device", cu.devices() }, { "way", { "plain", "compiled" } } },
  case = function(p)
    local t = times(p.n, p.device)
    return function() return ways[p.way](t) end
  end,
  check = "way",
  budget = quick and 0.02 or 0.2,
})
print(report:pivot({ rows = "n", columns = { "device", "way" } }))

local largest = sizes[#sizes]
for _, device in ipairs(cu.devices()) do
  local plain = report:find({ n = largest, device = device, way = "plain" })
  local compiled = report:find({ n = largest, device = device, way = "compiled" })
  print(("On %s at n = %d, compiled against plain: %s."):format(device, largest, cu.format.versus(compiled, plain)))
end
if cu.gpu() then
  for _, way in ipairs({ "plain", "compiled" }) do
    local size, reason = report:crossover("n", { where = { way = way } })
    print(("When %s, %s."):format(way, size and ("the GPU wins from n = %d"):format(size) or reason))
  end
end
