--- How one row's time has changed. Samples of one process agree far better than processes do, so only several
--- processes a side can tell how large a change is real.
local statistics = require("luacuda.measure.statistics")
local yardsticks = require("luacuda.measure.yardsticks")

--- How far apart unchanged code is taken to come out, where a side has too few processes to tell.
local DRIFT = 1.15
local FEWEST_PROCESSES = 4
local NOISE_FLOOR, WIDEST_NOISE = statistics.NOISE_FLOOR, statistics.WIDEST_NOISE

---@alias luacuda.Change { ratio: number, ratio_low: number, ratio_high: number, change: string }

local change = { FEWEST_PROCESSES = FEWEST_PROCESSES }

---@param value any
---@return boolean
function change.is_time(value)
  return type(value) == "number" and value > 0 and value < math.huge
end

---@param row table
---@return number? seconds its median, or else its time
function change.time_of(row)
  return change.is_time(row.median) and row.median or change.is_time(row.time) and row.time or nil
end

--- In a row that has a time, `error` is the user's own figure.
---@param row table
---@return string? message
function change.failure_of(row)
  return type(row.error) == "string" and not change.time_of(row) and row.error or nil
end

--- Whether a row has a median from each of enough processes.
---@param row table
---@return boolean
function change.is_pooled(row)
  if type(row.medians) ~= "table" or #row.medians < FEWEST_PROCESSES then
    return false
  end
  for i = 1, #row.medians do
    if not change.is_time(row.medians[i]) then
      return false
    end
  end
  return true
end

---@param new table
---@param old table
---@return number low
---@return number high
local function spread_of_ratio(new, old)
  local function ends(row)
    local has_interval = change.is_time(row.low) and change.is_time(row.high)
    return has_interval and row.low or row.median, has_interval and row.high or row.median
  end
  local new_low, new_high = ends(new)
  local old_low, old_high = ends(old)
  return new_low / old_high, new_high / old_low
end

--- Each has a `median`.
---@param new table
---@param old table
---@param shifts luacuda.SpeedShift[] of the machine's own speed
---@return luacuda.Change
function change.between(new, old, shifts)
  local ratio = new.median / old.median
  local low, high, is_steady
  if change.is_pooled(new) and change.is_pooled(old) then
    low, high = statistics.ratio_interval(new.medians, old.medians)
    is_steady = low > 1 / WIDEST_NOISE and high < WIDEST_NOISE
  else
    low, high = spread_of_ratio(new, old)
    is_steady = low > 1 / DRIFT and high < DRIFT
    low, high = low / DRIFT, high * DRIFT
  end
  low = math.min(low, ratio) / yardsticks.effect(shifts, old, math.max)
  high = math.max(high, ratio) / yardsticks.effect(shifts, old, math.min)
  local word = (new.disturbed or old.disturbed) and "unclear"
    or low > NOISE_FLOOR and "slower"
    or high < 1 / NOISE_FLOOR and "faster"
    or is_steady and "same"
    or "unclear"
  return { ratio = ratio, ratio_low = low, ratio_high = high, change = word }
end

return change
