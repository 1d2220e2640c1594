--- cu.compile: a function of arrays whose operations are fused. The work is in csrc/ops/compile.
local check = require("luacuda.check")
local core = require("luacuda.core")
local report = require("luacuda.report")
local units = require("luacuda.units")

local COLUMNS = { { "kernel" }, { "device" }, { "operations" }, { "bytes", "bytes" }, { "why" } }
local IS_WORK = { upload = true, kernels = true, download = true }

---@class luacuda.Compiled
local Compiled = {}

---@param self any
local function check_self(self)
  local metatable = getmetatable(self)
  local is_compiled = type(metatable) == "table" and metatable.__index == Compiled
  check.that(is_compiled, "argument 1", "a compiled function (call its methods with a colon)", self)
  check.core(core.check_measurable)
end

--- Calls the function, and reports the kernels that it ran.
---@param ... any the function's arguments
---@return luacuda.Report
function Compiled:explain(...)
  check.arguments("explain", check_self, self)
  local arguments = table.pack(...)
  local events = core.trace(function() self(table.unpack(arguments, 1, arguments.n)) end)
  local rows, operations, bytes = {}, 0, 0
  for _, event in ipairs(events) do
    if IS_WORK[event.phase] then
      local row = { kernel = event.name, device = event.device, operations = event.fused or 1 }
      row.bytes = math.tointeger(event.bytes) or event.bytes
      row.why = event.ending or "this kind of operation is never fused"
      rows[#rows + 1] = row
      operations, bytes = operations + row.operations, bytes + row.bytes
    end
  end
  local result = report.new(rows, "Kernels of one call", COLUMNS)
  result.verdict = ("%s in %s, moving %s"):format(
    units.counted(operations, "operation"), units.counted(#rows, "kernel"), units.bytes(bytes))
  return result
end

---@param fn function
---@return luacuda.Compiled
return function(fn)
  check.arguments("compile", check.callable, fn, "argument 1")
  local metatable = { __name = "luacuda.compiled", __index = Compiled, __call = core.compiled_call(fn) }
  function metatable.__tostring()
    return "compiled " .. tostring(fn)
  end
  return setmetatable({}, metatable)
end
