-- In a product with a transpose, is a view as fast as a transposed copy?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local device = cu.gpu() or "cpu"
local n = quick and 300 or 1500
if cu.gpu() then
  n = quick and 2000 or 10000
end

local a = cu.rand({ n, n }, { dtype = "float32", device = device })
local b = cu.rand({ n, n }, { dtype = "float32", device = device })
local c = cu.empty({ n, n }, { like = a })

local result = cu.compare({
  { "a view", function() return cu.matmul(a, b.T, { out = c }) end },
  { "a copy", function() return cu.matmul(a, b.T:copy(), { out = c }) end },
}, { title = ("a times b.T, %dx%d on %s"):format(n, n, device), budget = quick and 0.05 or 1 })
print(result)

local copy = result:find({ label = "a copy" })
print(("A copy against a view: %s. The copy takes %s more memory."):format(copy.verdict, cu.format.bytes(b.nbytes)))
