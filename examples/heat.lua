-- The heat equation on slices. Each step is six small operations: what does a graph save?
local cu = require("luacuda")
local quick = arg[1] == "--quick"

local function step(u)
  local centre = u:slice({ { 2, -2 }, { 2, -2 } })
  local around = u:slice({ { 1, -3 }, { 2, -2 } }) + u:slice({ { 3, -1 }, { 2, -2 } })
    + u:slice({ { 2, -2 }, { 1, -3 } }) + u:slice({ { 2, -2 }, { 3, -1 } })
  cu.add(centre * 0.2, around * 0.2, { out = centre })
end

for _, n in ipairs(quick and { 64 } or { 64, 2048 }) do
  local cases = {}
  for _, device in ipairs(cu.devices()) do
    for _, as_graph in ipairs({ false, true }) do
      local u = cu.zeros({ n, n }, { dtype = "float32", device = device }):set(1, 100) -- one hot edge
      local function ten_steps()
        for _ = 1, 10 do step(u) end
        return u
      end
      cases[#cases + 1] = { device .. (as_graph and ", as a graph" or ""),
        as_graph and cu.capture(ten_steps) or ten_steps }
    end
  end
  local result = cu.compare(cases, { title = ("Ten steps on %dx%d"):format(n, n), budget = quick and 0.02 or 0.2 })
  local plain, graph = result[#result - 1], result[#result]
  print(result)
  print(("On %s the graph is %s."):format(plain.label, cu.format.versus(graph, plain)))
end
if not cu.gpu() then print("GPU cases left out: " .. cu.info().no_gpu) end
