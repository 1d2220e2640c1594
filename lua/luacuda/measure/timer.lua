--- cu.timer: a stopwatch that waits for the devices at both ends.
local check = require("luacuda.check")
local core = require("luacuda.core")

local now, sync = core.functions.now, core.functions.sync

---@class luacuda.Timer
---@field private started number
local Timer = { __name = "luacuda.timer" }
Timer.__index = Timer

---@param self any
local function check_self(self)
  check.that(getmetatable(self) == Timer, "argument 1", "a timer (call its methods with a colon)", self)
end

---@return luacuda.Timer
function Timer:reset()
  check.arguments("reset", check_self, self)
  sync()
  self.started = now()
  return self
end

---@return number seconds
function Timer:elapsed()
  sync()
  local ended = now()
  check.arguments("elapsed", check_self, self)
  return ended - self.started
end

---@return luacuda.Timer
return function()
  return setmetatable({}, Timer):reset()
end
