--- luacuda: arrays on the CPU and on NVIDIA GPUs. docs/reference.md describes each function.
local core = require("luacuda.core")

---@type table<string, any>
local cu = { version = "dev-1" }
for name, fn in pairs(core.functions) do
  cu[name] = fn
end

cu.info = require("luacuda.info")
cu.kernel = require("luacuda.kernel")
cu.timer = require("luacuda.timer")
cu.timeit = require("luacuda.timeit")
cu.report = require("luacuda.report")
cu.format = require("luacuda.units")

core.metatable.__tostring = require("luacuda.print")

return cu
