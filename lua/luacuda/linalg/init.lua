--- Those of cu.linalg that are made of other functions. csrc/ops/linalg has the factorisations.
local check = require("luacuda.check")
local core = require("luacuda.core")
local shapes = require("luacuda.shapes")

local functions = {}

for _, part in ipairs({ "fitting", "norms", "products" }) do
  for name, fn in pairs(require("luacuda.linalg." .. part)) do
    functions["linalg." .. name] = check.composed("linalg." .. name, fn)
  end
end

for _, name in ipairs({ "matmul", "matrix_transpose", "outer", "tensordot", "vecdot" }) do
  functions["linalg." .. name] = core.functions[name] or shapes.functions[name]
end

return { functions = functions }
