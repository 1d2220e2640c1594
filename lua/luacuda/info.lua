--- cu.info: what the figures were measured on.
local check = require("luacuda.check")
local core = require("luacuda.core")
local units = require("luacuda.units")

---@class luacuda.Info
local Info = { __name = "luacuda.info" }

---@return string
function Info:__tostring()
  check.arguments("tostring", check.self, self, Info, "cu.info()")
  local lines = {}
  local function add(label, text)
    lines[#lines + 1] = text and ("%-9s %s"):format(label, text)
  end
  add("cpu", ("%s, %d threads, %s, %s"):format(self.cpu, self.threads, self.vector, units.bytes(self.memory)))
  add("openblas", self.openblas .. (self.openblas_core and ", " .. self.openblas_core .. " kernels" or ""))
  for _, gpu in ipairs(self.gpus) do
    add(gpu.device, ("%s, %s, %d multiprocessors, %s"):format(gpu.name, gpu.arch, gpu.cores, units.bytes(gpu.memory)))
  end
  add("no gpu", self.no_gpu)
  add("cuda", self.toolkit and "toolkit " .. self.toolkit .. (self.driver and ", driver " .. self.driver or ""))
  add("overrides", self.overrides)
  add("warning", self.warning)
  return table.concat(lines, "\n")
end

---@return luacuda.Info
local function read()
  local info, cpu = core.facts(), core.hardware("cpu")
  info.cpu, info.memory, info.threads, info.gpus = cpu.name, cpu.memory, cpu.cores, {}
  for _, device in ipairs(core.functions.devices()) do
    if device ~= "cpu" then
      table.insert(info.gpus, core.hardware(device))
    end
  end
  return setmetatable(info, Info)
end

return { read = read, metatable = Info }
