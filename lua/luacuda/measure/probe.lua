--- The ways to time one function. A Measurement decides how many of each to take.
local core = require("luacuda.core")

local cu = core.functions
local now, sync = cu.now, cu.sync

local LEAST_CLOCK = 0.8 -- of a GPU's best; boosting alone moves it less

---@class luacuda.Probe
---@field fn function
---@field first number the first call's time
---@field devices string[] those that the function has used
---@field on_gpu boolean
---@field private setup function?
---@field private untimed table<string, integer> what the set-up has added to each counter
---@field private flushers luacuda.Array[]?
local Probe = {}
Probe.__index = Probe

--- Makes the first call.
---@param fn function
---@param setup function? comes before every call
---@param checker luacuda.Checker? sees what it returns
---@return luacuda.Probe
function Probe.new(fn, setup, checker)
  local self = setmetatable({ fn = fn, setup = setup, untimed = {}, devices = {}, on_gpu = false }, Probe)
  self:set_up()
  sync()
  core.narrowest_read()
  local before = self:counters()
  if checker then
    checker.start_call()
  end
  local checking_before, start = core.check_describe(), now()
  local results = table.pack(fn())
  sync()
  self.first = now() - start - (core.check_describe() - checking_before)
  self:note_devices(before)
  if checker then
    local function again()
      self:set_up()
      return fn()
    end
    checker:see(again, table.unpack(results, 1, results.n))
  end
  return self
end

--- Runs the set-up to its end, if there is one.
function Probe:set_up()
  if not self.setup then
    return
  end
  local before = core.counters()
  self.setup()
  if self.flushers then
    self:flush_caches()
  end
  sync()
  for name, count in pairs(core.counters()) do
    self.untimed[name] = (self.untimed[name] or 0) + count - (before[name] or 0)
  end
end

--- The library's counters, less the set-up's share.
---@return table<string, integer>
function Probe:counters()
  local counters = core.counters()
  for name, count in pairs(self.untimed) do
    counters[name] = counters[name] - count
  end
  return counters
end

--- Adds the devices used since the counters read `before`.
---@param before table<string, integer>
function Probe:note_devices(before)
  local used = {}
  for _, device in ipairs(self.devices) do
    used[device] = true
  end
  for name, count in pairs(self:counters()) do
    local is_gpu = name:find("^cuda") ~= nil
    if (is_gpu or name == "cpu") and count ~= (before[name] or 0) and not used[name] then
      table.insert(self.devices, name)
      self.on_gpu = self.on_gpu or is_gpu
    end
  end
  table.sort(self.devices)
end

--- Calls back to back, with one wait at the end.
---@param loops integer
---@return number seconds a call
function Probe:queued(loops)
  local fn, start = self.fn, now()
  for _ = 1, loops do
    fn()
  end
  sync()
  return (now() - start) / loops
end

--- As `drained`, with the clock stopped for each set-up.
---@private
---@param loops integer
---@return number seconds a call
---@return number issue
function Probe:each_after_setup(loops)
  local fn, seconds, issuing = self.fn, 0, 0
  for _ = 1, loops do
    self:set_up()
    local start = now()
    fn()
    local ended = now()
    issuing = issuing + (ended - start)
    if self.on_gpu then
      sync()
      ended = now()
    end
    seconds = seconds + (ended - start)
  end
  return seconds / loops, issuing / loops
end

--- Calls with a wait after each.
---@param loops integer
---@return number seconds a call
---@return number issue the part of that before the function returned
function Probe:drained(loops)
  if self.setup then
    return self:each_after_setup(loops)
  elseif not self.on_gpu then -- there is nothing to wait for, and the clock would cost as much as a call
    local seconds = self:queued(loops)
    return seconds, seconds
  end
  local fn, issuing, start = self.fn, 0, now()
  local ended = start
  for _ = 1, loops do
    fn()
    issuing = issuing + (now() - ended)
    sync()
    ended = now()
  end
  return (ended - start) / loops, issuing / loops
end

--- Runs one of the ways above, and says what made it slower than the function is, if anything did.
---@param way fun(self: luacuda.Probe, loops: integer): number, number?
---@param loops integer
---@return luacuda.Sample
function Probe:watched(way, loops)
  local disturbance, time, issue = core.watch(way, self, loops)
  for _, device in ipairs(self.devices) do
    if not disturbance and device ~= "cpu" and core.gpu_clock(device) < LEAST_CLOCK then
      disturbance = "the GPU's clock dropped"
    end
  end
  return { time = time, issue = issue or time, disturbance = disturbance }
end

--- One call, with the GPU's work timed on the GPU.
---@return number busy seconds
---@return integer peak bytes
---@return number traffic bytes, on the CPU
function Probe:metered()
  self:set_up()
  return core.meter(self.fn)
end

--- Pushes the function's data out of each device's caches, by reading something larger.
function Probe:flush_caches()
  if not self.flushers then
    self.flushers = {}
    for i, device in ipairs(self.on_gpu and self.devices or { "cpu" }) do
      self.flushers[i] = cu.ones(core.hardware(device).cache // 4, { device = device })
    end
  end
  for _, flusher in ipairs(self.flushers) do
    cu.dot(flusher, flusher)
  end
end

function Probe:release()
  for _, flusher in ipairs(self.flushers or {}) do
    flusher:free()
  end
end

return Probe
