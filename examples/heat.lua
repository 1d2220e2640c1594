-- The heat equation on slices. Each step is six small operations: what does a graph save?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local sizes = quick and { 64 } or { 64, 2048 }

local function step(u)
  local centre = u:slice({ { 2, -2 }, { 2, -2 } })
  local above = u:slice({ { 1, -3 }, { 2, -2 } })
  local below = u:slice({ { 3, -1 }, { 2, -2 } })
  local left = u:slice({ { 2, -2 }, { 1, -3 } })
  local right = u:slice({ { 2, -2 }, { 3, -1 } })
  cu.add(0.2 * centre, 0.2 * (above + below + left + right), { out = centre })
end

local function case(p)
  local u = cu.zeros({ p.n, p.n }, { dtype = "float32", device = p.device })
  u[1]:fill(100) -- one hot edge
  local function ten_steps()
    for _ = 1, 10 do step(u) end
    return u
  end
  return p.way == "graph" and cu.capture(ten_steps) or ten_steps
end

local report = cu.sweep({
  title = "Ten steps on n by n",
  over = { { "n", sizes }, { "device", cu.devices() }, { "way", { "plain", "graph" } } },
  case = case,
  check = "way",
  budget = quick and 0.02 or 0.2,
})
print(report:pivot({ rows = { "n", "device" }, columns = "way" }))

for _, n in ipairs(sizes) do
  for _, device in ipairs(cu.devices()) do
    local plain = report:find({ n = n, device = device, way = "plain" })
    local graph = report:find({ n = n, device = device, way = "graph" })
    print(("On %s at n = %d, the graph against plain calls: %s."):format(device, n, cu.format.versus(graph, plain)))
  end
end
