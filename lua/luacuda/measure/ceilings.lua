--- cu.ceilings: the best that a device does, each measured once a process by work made to reach it.
local check = require("luacuda.check")
local core = require("luacuda.core")
local timeit = require("luacuda.measure.timeit")
local units = require("luacuda.units")

local cu = core.functions
local QUICK = { budget = 0.1 }

--- Each gives one ceiling of a device, and the timing that it comes from.
---@type table<string, fun(device: string, dtype: string): number?, luacuda.Timing?>
local probes = {}

function probes.launch(device)
  local one <close> = cu.empty(1, { device = device })
  local timing = timeit(function() one:fill(0) end, QUICK)
  return timing.queued, timing
end

function probes.link(device)
  if device == "cpu" then
    return nil
  end
  local host <close> = cu.ones(1 << 23, { pinned = true })
  local there <close> = host:to_device(device)
  local timing = timeit(function() host:to_device({ out = there }) end, QUICK)
  return host.nbytes / timing.min, timing
end

function probes.memory(device)
  local hardware = core.hardware(device)
  local bytes = math.min(math.max(8 * hardware.cache, 1 << 28), 1 << 30, hardware.memory // 16)
  local halves <close> = cu.rand({ 2, bytes // 8 }, { dtype = "float32", device = device, seed = 1 })
  local timing = timeit(function() return cu.dot(halves[1], halves[2]) end, QUICK)
  return halves.nbytes / (timing.gpu or timing.min), timing
end

function probes.matmul(device, dtype)
  local n = device == "cpu" and 1024 or 4096
  local a <close> = cu.rand({ n, n }, { dtype = "float32", device = device, seed = 1 }):astype(dtype)
  local b = device == "cpu" and a or a.T -- the layout that each is quickest with
  local timing = timeit(function() cu.matmul(a, b):free() end, QUICK)
  local operations = (dtype:find("^complex") and 8 or 2) * n ^ 3
  return operations / (timing.gpu or timing.min), timing
end

local ceilings, known = {}, {}

---@param name "launch"|"link"|"memory"|"matmul"
---@param device string
---@param dtype string? of a product
---@return number?
---@return string? disturbance which keeps the figure from being remembered
function ceilings.one(name, device, dtype)
  dtype = dtype or "float32"
  local key = table.concat({ name, device, dtype, cu.threads() }, " ")
  if known[key] then
    return known[key]
  end
  local ceiling, timing = probes[name](device, dtype)
  local disturbance = timing and timing.disturbed
  known[key] = not disturbance and ceiling or nil
  return ceiling, disturbance
end

---@class luacuda.Ceilings
local Ceilings = { __name = "luacuda.ceilings" }

---@return string
function Ceilings:__tostring()
  check.arguments("tostring", check.self, self, Ceilings, "cu.ceilings()")
  return ("%s: launch %s, %smemory %s, float32 matmul %s%s"):format(self.device, units.time(self.launch),
    self.link and "link " .. units.bandwidth(self.link) .. ", " or "", units.bandwidth(self.memory),
    units.rate(self.matmul), self.warning and "; warning: " .. self.warning or "")
end

---@param device string?
---@return luacuda.Ceilings
function ceilings.all(device)
  check.arguments("ceilings", check.core, core.check_measurable)
  device = check.arguments("ceilings", check.core, core.hardware, device or cu.gpu() or "cpu").device
  local all = { device = device }
  for name in pairs(probes) do
    local ceiling, disturbance = ceilings.one(name, device)
    all[name], all.warning = ceiling, all.warning or disturbance
  end
  return setmetatable(all, Ceilings)
end

return ceilings
