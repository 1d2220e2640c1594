--- What a report's plot shows, whatever draws it: lines over a parameter, or else a bar a row.
local cells = require("luacuda.report.cells")

local chart = {}

---@class luacuda.Axis
---@field label string
---@field unit string?
---@field low number
---@field high number

---@class luacuda.Chart
---@field x luacuda.Axis? nil for bars
---@field y luacuda.Axis
---@field series { name: string, points: { x: number, y: number, low: number, high: number }[] }[]

---@param value any
---@return boolean
local function fits_log_axis(value)
  return type(value) == "number" and value > 0 and value < math.huge
end

--- The columns that are plotted: the median, or else all that share the first measured one's unit.
---@param report luacuda.Report
---@return luacuda.Column[]
local function measured_columns(report)
  local found = {}
  for i, column in ipairs(report.columns) do
    if column[1] == "median" or column[1] == "time" then
      return { column }
    end
    local is_number = i > 1 and report.rows[1] and type(report.rows[1][column[1]]) == "number"
    found[#found + 1] = is_number and (not found[1] or found[1][2] == column[2]) and column or nil
  end
  return found
end

--- The column that runs along x, if one does, and those that tell the series apart.
---@param report luacuda.Report
---@param first_measured luacuda.Column
---@return luacuda.Column? x
---@return luacuda.Column[] names
local function parameter_columns(report, first_measured)
  local x, names = nil, {}
  for i, column in ipairs(report.columns) do
    if column == first_measured or i > #(report.parameters or report.columns) or report.timeline and i > 1 then
      break
    end
    local varies, numeric = false, true
    for _, row in ipairs(report.rows) do
      varies, numeric = varies or row[column[1]] ~= report.rows[1][column[1]], numeric and fits_log_axis(row[column[1]])
    end
    if varies and numeric and not x then
      x = column
    elseif varies or i == 1 and not numeric then
      names[#names + 1] = column
    end
  end
  return x, names
end

---@param axis luacuda.Axis
---@param low number
---@param high number
local function widen(axis, low, high)
  axis.low, axis.high = math.min(axis.low, low), math.max(axis.high, high)
end

---@param report luacuda.Report
---@return luacuda.Chart? chart nil if there is nothing to plot
function chart.of(report)
  local measured = measured_columns(report)
  if not measured[1] then
    return nil
  end
  local x, names = parameter_columns(report, measured[1])
  local y_label = #measured > 1 and measured[1][2] or measured[1][1]
  local result, by_name =
    { y = { label = cells.text(y_label), unit = measured[1][2], low = math.huge, high = 0 }, series = {} }, {}
  result.x = x and { label = cells.text(x[1]), unit = x[2], low = math.huge, high = 0 }
  for _, row in ipairs(report.rows) do
    for _, column in ipairs(measured) do
      local parts, y = {}, row[column[1]]
      for i, name in ipairs(names) do
        parts[i] = (type(row[name[1]]) == "string" and "" or cells.text(name[1]) .. " = ")
          .. cells.text(row[name[1]], name[2])
      end
      parts[#parts + 1] = (#measured > 1 or #parts == 0) and cells.text(column[1]) or nil
      local name = table.concat(parts, ", ")
      if fits_log_axis(y) then
        if not by_name[name] or not x then
          by_name[name] = { name = name, points = {} }
          table.insert(result.series, by_name[name])
        end
        local has_interval = column[1] == "median" and fits_log_axis(row.low) and fits_log_axis(row.high)
        local point = { x = x and row[x[1]] or 0, y = y, low = has_interval and row.low or y,
          high = has_interval and row.high or y }
        table.insert(by_name[name].points, point)
        widen(result.y, point.low, point.high)
        widen(result.x or { label = "", low = 0, high = 0 }, point.x, point.x)
      end
    end
  end
  for _, series in ipairs(result.series) do
    table.sort(series.points, function(a, b) return a.x < b.x end)
  end
  return result.series[1] and result
end

--- Where a value lies on a logarithmic axis, from 0 to 1, with a little room at both ends.
---@param axis luacuda.Axis
---@param value number
---@return number
function chart.position(axis, value)
  local span = math.log(axis.high) - math.log(axis.low)
  return span == 0 and 0.5 or 0.03 + 0.94 * (math.log(value) - math.log(axis.low)) / span
end

--- Round values on an axis, as finely as `most` of them allows.
---@param axis luacuda.Axis
---@param most integer
---@return { at: number, text: string }[]
function chart.ticks(axis, most)
  local first, last = math.floor(math.log(axis.low, 10)), math.ceil(math.log(axis.high, 10))
  local ticks = {}
  for fineness, factors in ipairs({ { 1, 1.5, 2, 3, 4, 5, 6, 8 }, { 1, 2, 5 }, { 1, 3 }, { 1 } }) do
    ticks = {}
    for power = first, last, fineness == 4 and math.ceil((last - first + 1) / (most + 1)) or 1 do
      for _, factor in ipairs(factors) do
        local value = factor * 10.0 ^ power
        local at = axis.high > axis.low and chart.position(axis, value) or -1
        local text = not axis.unit and value >= 1e5 and ("%ge%d"):format(factor, power) or cells.text(value, axis.unit)
        ticks[#ticks + 1] = at >= 0 and at <= 1 and { at = at, text = text:gsub("(%.%d-)0+ ", "%1 "):gsub("%. ", " ") }
          or nil
      end
    end
    if #ticks <= most then
      break
    end
  end
  if #ticks >= 2 then
    return ticks
  end
  return { { at = chart.position(axis, axis.low), text = cells.text(axis.low, axis.unit) },
    { at = chart.position(axis, axis.high), text = cells.text(axis.high, axis.unit) } }
end

return chart
