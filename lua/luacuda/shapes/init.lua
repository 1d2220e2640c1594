--- The functions of shapes that are composed of others.
local check = require("luacuda.check")
local contractions = require("luacuda.shapes.contractions")
local einsum = require("luacuda.shapes.einsum")
local repetitions = require("luacuda.shapes.repetitions")

local methods = {
  outer = check.composed("outer", contractions.outer),
  tensordot = check.composed("tensordot", contractions.tensordot),
  ["repeat"] = check.composed("repeat", repetitions.repeat_elements),
}
methods.repeat_ = methods["repeat"] -- since `repeat` is one of Lua's own words

methods.meshgrid = check.composed("meshgrid", function(...)
  return table.unpack(repetitions.meshgrid(...))
end)

local functions = { einsum = check.composed("einsum", einsum) }
for name, fn in pairs(methods) do
  functions[name] = fn
end

return { functions = functions, methods = methods }
