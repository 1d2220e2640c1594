--- What a report's plot shows, whatever draws it: lines over a parameter, or else a bar a row.
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local identity = require("luacuda.report.identity")
local roles = require("luacuda.report.roles")

local LEAST_LOG_RANGE = 8 -- the greatest value over the least

local chart = {}

---@alias luacuda.ChartPoint { x: number, y: number, low: number, high: number }
---@alias luacuda.Series { name: string, group: string?, points: luacuda.ChartPoint[] }

---@class luacuda.Chart
---@field x luacuda.Axis? nil for bars
---@field y luacuda.Axis
---@field series luacuda.Series[]

---@param value any
---@return boolean
local function is_finite(value)
  return type(value) == "number" and value - value == 0
end

--- Gives the axes their ranges.
---@param series luacuda.Series[]
---@param x luacuda.Axis?
---@param y luacuda.Axis
---@return luacuda.Chart
function chart.of_series(series, x, y)
  for _, one in ipairs(series) do
    table.sort(one.points, function(a, b) return a.x < b.x end)
    for _, point in ipairs(one.points) do
      y.low, y.high = math.min(y.low or math.huge, point.low), math.max(y.high or -math.huge, point.high)
      if x then
        x.low, x.high = math.min(x.low or math.huge, point.x), math.max(x.high or -math.huge, point.x)
      end
    end
  end
  return { x = x, y = y, series = series }
end

---@param points luacuda.ChartPoint[] in order
---@return boolean
local function are_evenly_spaced(points)
  for i = 3, #points do
    local step, first_step = points[i].x - points[i - 1].x, points[2].x - points[1].x
    if step > 2 * first_step then
      return false
    end
  end
  return #points >= 4 or #points == 3 and points[3].x - points[2].x == points[2].x - points[1].x
end

---@param axis luacuda.Axis
---@return boolean
local function spans_magnitudes(axis)
  return axis.low > 0 and axis.high >= LEAST_LOG_RANGE * axis.low
end

---@param row table
---@param key string
---@param x number
---@return luacuda.ChartPoint
local function point_of(row, key, x)
  local y = row[key]
  local has_interval = key == "median" and is_finite(row.low) and is_finite(row.high)
  return { x = x, y = y, low = has_interval and row.low or y, high = has_interval and row.high or y }
end

---@param report luacuda.Report
---@param role luacuda.Roles
---@return luacuda.Series[]
local function gather(report, role)
  local series, by_name = {}, {}
  for _, row in ipairs(report.rows) do
    local x, described = not role.x and 0 or row[role.x], identity.describe(row, role.by, report)
    for _, key in ipairs(role.y) do
      local name = described == "" and cells.text(key) or described .. (role.y[2] and ", " .. cells.text(key) or "")
      if is_finite(x) and is_finite(row[key]) then
        if not by_name[name] or not role.x then
          local group = (role.by[2] or role.y[2]) and role.by[1] and identity.describe(row, { role.by[1] }, report)
          by_name[name] = { name = name, group = group, points = {} }
          table.insert(series, by_name[name])
        end
        table.insert(by_name[name].points, point_of(row, key, x))
      end
    end
  end
  return series
end

---@param report luacuda.Report
---@param options luacuda.PlotOptions?
---@return luacuda.Chart? chart nil if there is nothing to plot
function chart.of(report, options)
  local role = roles.of(report, options)
  local series = gather(report, role)
  if not series[1] then
    return nil
  end
  local unit = identity.unit(report, role.y[1])
  local y = { label = cells.text(role.y[2] and (unit or "value") or role.y[1]), unit = unit }
  local x = role.x and { label = cells.text(role.x), unit = identity.unit(report, role.x) }
  local shown = chart.of_series(series, x, y)
  y.is_log = spans_magnitudes(y)
  if x then
    x.is_log = spans_magnitudes(x) and not are_evenly_spaced(series[1].points)
  end
  return shown
end

--- The same, where the user has asked for one.
---@param report luacuda.Report
---@param options luacuda.PlotOptions?
---@return luacuda.Chart
function chart.demand(report, options)
  return chart.of(report, options) or check.fail("the report has no column of numbers to plot")
end

return chart
