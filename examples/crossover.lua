-- From what size is a product faster on the GPU?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
if not cu.gpu() then
  return print("This experiment needs a GPU.")
end

local _, report = cu.crossover(cu.matmul, { dtype = "float32", transfers = false, budget = quick and 0.02 or 0.2 })
print(report:pivot({ rows = "n", columns = "device" }))
report:plot()
print(report.verdict)
