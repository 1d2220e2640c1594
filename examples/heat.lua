-- The heat equation on slices. Each step is six small operations: what does a graph save?
local cu = require("luacuda")
local quick = arg[1] == "--quick"

local function step(u)
  local centre = u:slice({ { 2, -2 }, { 2, -2 } })
  local around = u:slice({ { 1, -3 }, { 2, -2 } }) + u:slice({ { 3, -1 }, { 2, -2 } })
    + u:slice({ { 2, -2 }, { 1, -3 } }) + u:slice({ { 2, -2 }, { 3, -1 } })
  cu.add(centre * 0.2, around * 0.2, { out = centre })
end

local rows, columns = {}, { "n" }
for _, n in ipairs(quick and { 32, 256 } or { 32, 128, 512, 2048 }) do
  local row, expected = { n = n }, nil
  for i, device in ipairs(cu.devices()) do
    local u = cu.zeros({ n, n }, { dtype = "float32", device = device })
    u[1] = 100 -- one hot edge
    local function ten_steps()
      for _ = 1, 10 do step(u) end
    end
    local graph <close> = cu.capture(ten_steps)
    ten_steps()
    graph()
    expected = expected or u:copy()
    assert(cu.equal(u, expected), "the devices disagree")
    for j, case in ipairs({ { device, ten_steps }, { device .. " graph", graph } }) do
      row[case[1]] = cu.timeit(case[2], { budget = quick and 0.02 or 0.2 }).median / 10
      columns[2 * i + j - 1] = { case[1], "time" }
    end
  end
  rows[#rows + 1] = row
end
print(cu.report(rows, { title = "One step on an n by n plate", columns = columns }))

local device = cu.gpu() or "cpu"
for _, row in ipairs({ rows[1], rows[#rows] }) do
  print(("At n = %d on %s the graph is %s."):format(row.n, device,
    cu.format.versus(row[device .. " graph"], row[device])))
end
if not cu.gpu() then print("GPU cases left out: " .. cu.info().no_gpu) end
