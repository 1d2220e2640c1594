--- luacuda: arrays on the CPU and on NVIDIA GPUs. docs/reference.md describes each function.
local core = require("luacuda.core")

---@type table<string, any>
local cu = { version = require("luacuda.version") }

--- A name such as "linalg.solve" goes in a table of its own.
---@param part { functions: table<string, function>, methods: table<string, function>? }
local function add_part(part)
  for name, fn in pairs(part.functions) do
    local group, member = name:match("^(%w+)%.(.+)$")
    if group then
      cu[group] = cu[group] or {}
      cu[group][member] = fn
    else
      cu[name] = fn
    end
  end
  for name, fn in pairs(part.methods or {}) do
    core.methods[name] = fn
  end
end

add_part(core)
add_part(require("luacuda.files"))
add_part(require("luacuda.shapes"))
add_part(require("luacuda.linalg"))
add_part(require("luacuda.covariance"))
add_part(require("luacuda.sorting"))
add_part(require("luacuda.quantile"))

cu.info = require("luacuda.info").read
cu.kernel = require("luacuda.kernel").compile
cu.cfunction = require("luacuda.cfunction")
cu.jit = require("luacuda.jit")
cu.compile = require("luacuda.compile")
cu.fuse = require("luacuda.jit.fuse")
for name, fn in pairs(require("luacuda.jit.interpreter.intrinsics")) do
  cu[name] = fn
end
cu.timer = require("luacuda.measure.timer")
cu.timeit = require("luacuda.measure.timeit")
cu.compare = require("luacuda.measure.compare")
cu.sweep = require("luacuda.measure.sweep")
cu.tune = require("luacuda.measure.tune")
cu.crossover = require("luacuda.measure.crossover")
cu.profile = require("luacuda.measure.profile")
cu.ceilings = require("luacuda.measure.ceilings").all
cu.report = require("luacuda.report").from_rows
cu.load_report = require("luacuda.report").load

local units = require("luacuda.units")
cu.format = {}
for _, name in ipairs({ "time", "bytes", "bandwidth", "rate", "percent", "versus" }) do
  cu.format[name] = units[name]
end

core.metatable.__tostring = require("luacuda.print")
local number_text = require("luacuda.number_text")
core.complex_metatable.__tostring = number_text.of_complex
core.complex_metatable.__concat = number_text.concat

return cu
