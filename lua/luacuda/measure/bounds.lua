--- What bounds each row of a profile, and the roofline that shows it.
local ceilings = require("luacuda.measure.ceilings")
local chart = require("luacuda.report.chart")
local core = require("luacuda.core")

local NEAR_LAUNCH, NEAR_MEMORY = 0.5, 0.3 -- shares of those ceilings
local BRIEF_CALL = 5e-6 -- seconds, most of which start it
local THREADS_TO_FILL = 128 -- a multiprocessor
local USUAL_EFFICIENCY = 0.25 -- of ordinary arithmetic, against a product's
local ONLY_MOVES = { fill = true, copy = true, range = true, take = true, put = true }
local MOST_DRAWN = 7

---@class luacuda.Bounds
---@field disturbance string? of any ceiling that it has read
---@field private known table<string, number>
local Bounds = {}
Bounds.__index = Bounds

---@return luacuda.Bounds
function Bounds.new()
  return setmetatable({ known = {} }, Bounds)
end

--- Reads each once, even if it is disturbed.
---@private
---@param name "launch"|"link"|"memory"|"matmul"
---@param device string
---@param dtype string?
---@return number
function Bounds:ceiling(name, device, dtype)
  local key = table.concat({ name, device, dtype }, " ")
  if not self.known[key] then
    local ceiling, disturbance = ceilings.one(name, device, dtype)
    self.known[key] = ceiling
    self.disturbance = self.disturbance or disturbance
  end
  return self.known[key]
end

--- The share that the row reaches of each ceiling that applies to it.
---@private
---@param row table
---@return table<string, number>
function Bounds:shares(row)
  local shares = { launch = row.calls * self:ceiling("launch", row.device) / row.time }
  if row.phase ~= "kernels" then
    shares.link = row.bytes / self:ceiling("link", row.device) / row.time
    return shares
  end
  shares.memory = row.bytes / self:ceiling("memory", row.device) / row.time
  if row.operations > 0 then
    shares.matmul = row.operations / self:ceiling("matmul", row.device, row.dtype or "float32") / row.time
  end
  return shares
end

---@param row table
---@return boolean
local function leaves_cores_idle(row)
  if not row.blocks then
    return false
  end
  local cores = core.hardware(row.device).cores
  return row.blocks < cores or row.device ~= "cpu" and row.blocks * row.threads < cores * THREADS_TO_FILL
end

--- Far below both ceilings, a kernel with hardly any arithmetic is still waiting for memory, used badly.
---@private
---@param row table
---@param memory_share number
---@return boolean
function Bounds:is_light(row, memory_share)
  if not row.is_compiled or row.arithmetic == 0 then
    return ONLY_MOVES[row.operation] or false
  end
  local usual_rate = USUAL_EFFICIENCY * self:ceiling("matmul", row.device, "float32")
  return row.arithmetic / usual_rate / row.time < memory_share
end

---@private
---@param row table with its ceiling
---@param shares table<string, number>
---@return "launch"|"memory"|"grid"|"arithmetic"
function Bounds:kernel_bound(row, shares)
  local is_brief = row.time / row.calls < BRIEF_CALL or row.device ~= "cpu" and row.busy < row.time / 2
  if row.ceiling == "launch" and (shares.launch > NEAR_LAUNCH or is_brief) then
    return "launch"
  elseif row.ceiling ~= "matmul" and shares.memory >= NEAR_MEMORY then
    return "memory"
  elseif leaves_cores_idle(row) then
    return "grid"
  end
  return row.ceiling ~= "matmul" and self:is_light(row, shares.memory) and "memory" or "arithmetic"
end

--- Adds the ceiling that allows the row the least speed, how near to it the row came, and a kernel's bound.
---@param row table
function Bounds:judge(row)
  if row.phase ~= "kernels" and row.phase ~= "upload" and row.phase ~= "download" then
    return
  end
  local shares = self:shares(row)
  for name, share in pairs(shares) do
    if not row.ceiling or share > row.of_ceiling then
      row.ceiling, row.of_ceiling = name, share
    end
  end
  row.bound = row.phase == "kernels" and self:kernel_bound(row, shares) or nil
end

---@param x number
---@param y number
---@return luacuda.ChartPoint
local function point_at(x, y)
  return { x = x, y = y, low = y, high = y }
end

--- Of the costliest kernel's device. A kernel whose operations are not known is named, and has no point.
---@param rows table[] the costliest first
---@return luacuda.Chart?
function Bounds:roofline(rows)
  local series, device = {}, nil
  for _, row in ipairs(rows) do
    device = device or row.bound and row.device
    if row.bound and row.device == device and #series < MOST_DRAWN then
      local operations = row.operations > 0 and row.operations or row.arithmetic
      local rate = operations / (row.gpu or row.time)
      local point = operations > 0 and row.bytes and point_at(operations / row.bytes, rate)
      series[#series + 1] = { name = row.operation .. (point and "" or " (give its flops)"), points = { point or nil } }
    end
  end
  if not device then
    return nil
  end
  local bandwidth, peak = self:ceiling("memory", device), self:ceiling("matmul", device, "float32")
  local ridge = peak / bandwidth
  local least, most = ridge / 100, ridge * 10
  for _, kernel in ipairs(series) do
    local intensity = kernel.points[1] and kernel.points[1].x or ridge
    least, most = math.min(least, intensity / 2), math.max(most, intensity * 2)
  end
  local roof = { point_at(least, least * bandwidth), point_at(ridge, peak), point_at(most, peak) }
  table.insert(series, 1, { name = ("roofline of %s: memory, then float32 products"):format(device), points = roof })
  return chart.of_series(series, { label = "operations a byte", is_log = true },
    { label = "operations a second", unit = "rate", is_log = true })
end

return Bounds
