--- The functions of shapes that are composed of others.
local check = require("luacuda.check")
local contractions = require("luacuda.shapes.contractions")
local einsum = require("luacuda.shapes.einsum")
local repetitions = require("luacuda.shapes.repetitions")

---@param name string
---@param compute function it gives one array
---@return function
local function public(name, compute)
  return function(...)
    local result = check.arguments(name, compute, ...)
    return result -- a tail call would lose the caller's line
  end
end

local methods = {
  outer = public("outer", contractions.outer),
  tensordot = public("tensordot", contractions.tensordot),
  ["repeat"] = public("repeat", repetitions.repeat_elements),
}
methods.repeat_ = methods["repeat"] -- since `repeat` is one of Lua's own words

---@param ... luacuda.Array|table
---@return luacuda.Array ...
function methods.meshgrid(...)
  local grids = check.arguments("meshgrid", repetitions.meshgrid, ...)
  return table.unpack(grids)
end

local functions = { einsum = public("einsum", einsum) }
for name, fn in pairs(methods) do
  functions[name] = fn
end

return { functions = functions, methods = methods }
