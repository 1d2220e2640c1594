--- An axis of a chart: where values lie on it, and its ticks.
local cells = require("luacuda.report.cells")

local MARGIN = 0.03

---@class luacuda.Axis
---@field label string
---@field unit string?
---@field is_log boolean?
---@field low number?
---@field high number?

---@alias luacuda.Tick { at: number, text: string }

local axis = {}

--- From 0 to 1, with a little room at both ends.
---@param self luacuda.Axis
---@param value number
---@return number
function axis.position(self, value)
  local scaled = self.is_log and math.log or function(plain) return plain / 2 end -- halved: no overflow
  local span = scaled(self.high) - scaled(self.low)
  return span == 0 and 0.5 or MARGIN + (1 - 2 * MARGIN) * (scaled(value) - scaled(self.low)) / span
end

--- Such as "2.5 ms" or "3e6".
---@param value number
---@param unit string?
---@return string
local function briefly(value, unit)
  if unit or math.abs(value) < 1e5 then
    return (cells.text(value, unit):gsub("(%.%d-)0+ ", "%1 "):gsub("%. ", " "))
  end
  local power = math.floor(math.log(math.abs(value), 10))
  return cells.text(value / 10 ^ power) .. "e" .. power
end

---@param self luacuda.Axis
---@param values number[]
---@return luacuda.Tick[] ticks for those that are on the axis
local function ticks_at(self, values)
  local ticks = {}
  for _, value in ipairs(values) do
    local at = axis.position(self, value)
    ticks[#ticks + 1] = at >= 0 and at <= 1 and { at = at, text = briefly(value, self.unit) } or nil
  end
  return ticks
end

---@param self luacuda.Axis
---@param most integer
---@return luacuda.Tick[]
local function log_ticks(self, most)
  local first, last = math.floor(math.log(self.low, 10)), math.ceil(math.log(self.high, 10))
  local ticks = {}
  for _, factors in ipairs({ { 1, 1.5, 2, 3, 4, 5, 6, 8 }, { 1, 2, 5 }, { 1, 3 }, { 1 } }) do
    local values = {}
    for power = first, last, #factors == 1 and math.ceil((last - first + 1) / (most + 1)) or 1 do
      for _, factor in ipairs(factors) do
        values[#values + 1] = factor * 10.0 ^ power
      end
    end
    ticks = ticks_at(self, values)
    if #ticks <= most then
      break
    end
  end
  return ticks
end

---@param self luacuda.Axis
---@param most integer
---@return luacuda.Tick[]
local function even_ticks(self, most)
  local least_step = self.high / (most - 1) - self.low / (most - 1)
  local power = 10.0 ^ math.floor(math.log(least_step, 10))
  local step = 10 * power
  for _, factor in ipairs({ 5, 2, 1 }) do
    step = factor * power >= least_step and factor * power or step
  end
  local values = {}
  for i = 0, most do
    values[i + 1] = (self.low // step + i) * step
  end
  return ticks_at(self, values)
end

--- Round values, as finely as `most` of them allows.
---@param self luacuda.Axis
---@param most integer 2 or more
---@return luacuda.Tick[]
function axis.ticks(self, most)
  if self.high == self.low then
    return ticks_at(self, { self.low })
  end
  local ticks = (self.is_log and log_ticks or even_ticks)(self, most)
  return #ticks >= 2 and ticks or ticks_at(self, { self.low, self.high })
end

return axis
