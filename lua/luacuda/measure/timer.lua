--- cu.timer: a stopwatch that waits for the devices at both ends.
local check = require("luacuda.check")
local core = require("luacuda.core")

local now, sync = core.functions.now, core.functions.sync

---@class luacuda.Timer
---@field private started number
local Timer = { __name = "luacuda.timer" }
Timer.__index = Timer

---@return luacuda.Timer
function Timer:reset()
  check.arguments("reset", check.self, self, Timer, "a timer")
  sync()
  self.started = now()
  return self
end

---@return number seconds
function Timer:elapsed()
  sync()
  local ended = now()
  check.arguments("elapsed", check.self, self, Timer, "a timer")
  return ended - self.started
end

---@return luacuda.Timer
return function()
  return setmetatable({}, Timer):reset()
end
