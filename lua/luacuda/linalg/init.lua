--- Those of cu.linalg that are made of other functions. csrc/ops/linalg has the factorisations.
local check = require("luacuda.check")
local core = require("luacuda.core")
local shapes = require("luacuda.shapes")

local functions = {}

--- Gives what pcall gave, or raises at the user's line, without the name of the step that failed.
---@param name string
---@param ok boolean
---@param ... any
---@return any ...
local function outcome(name, ok, ...)
  if ok then
    return ...
  end
  local problem = ...
  local cause = type(problem) == "table" and problem.message -- from check.fail
    or type(problem) == "string" and problem:match("^.-:%d+: [%w_.]+: (.*)")
  if cause then
    error(("%s: %s"):format(name, cause), 2)
  end
  error(problem, 0)
end

for _, part in ipairs({ "fitting", "norms", "products" }) do
  for short_name, fn in pairs(require("luacuda.linalg." .. part)) do
    local name = "linalg." .. short_name
    functions[name] = function(...)
      return outcome(name, pcall(fn, ...))
    end
  end
end

for _, name in ipairs({ "matmul", "matrix_transpose", "outer", "tensordot", "vecdot" }) do
  functions["linalg." .. name] = core.functions[name] or shapes.functions[name]
end

return { functions = functions }
