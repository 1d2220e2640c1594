--- The points of a sweep or a tuning, and their cases.
local Measurement = require("luacuda.measure.measurement")
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local report = require("luacuda.report")

local RESERVED = " median mean stdev min max low high queued issue gpu first uploaded downloaded peak launches"
  .. " compilations samples loops devices rate bandwidth warning error "

---@class luacuda.Point
---@field values table
---@field label string
---@field group string the same for points that differ only in the parameter that is checked along
---@field ends_group boolean

local grid = {}

--- Checks the options that a sweep and a tuning share, and passes the named others through.
---@param given any
---@param ... string
---@return table
function grid.read_options(given, ...)
  check.type(given, "argument 1", "table")
  local options = Measurement.read_options(given, "over", "case", "rtol", "flops", "bytes", "title", ...)
  check.that(type(options.over) == "table" and options.over[1], "over", 'a list of {"name", values}', options.over)
  local names = {}
  for _, axis in ipairs(options.over) do
    local well_formed = type(axis) == "table" and type(axis[1]) == "string" and type(axis[2]) == "table"
      and axis[2][1] ~= nil
    check.that(well_formed, "each entry of over", '{"name", {value, ...}} (a:totable() gives a list)', axis)
    if names[axis[1]] or RESERVED:find(" " .. axis[1] .. " ", 1, true) then
      check.fail("the parameter name '%s' is taken, by another or by a field of the timings", axis[1])
    end
    names[axis[1]] = true
  end
  check.callable(options.case, "case")
  check.type(options.rtol or 0, "rtol", "number")
  check.type(options.title or "", "title", "string")
  return options
end

---@param over luacuda.Grid
---@return string[]
function grid.names(over)
  local names = {}
  for i, axis in ipairs(over) do
    names[i] = axis[1]
  end
  return names
end

--- Every combination, the last parameter varying fastest.
---@param over luacuda.Grid
---@param checked string? the parameter along which results must agree
---@return luacuda.Point[]
function grid.points(over, checked)
  local points = { { values = {}, label = "", group = "", ends_group = false } }
  for _, axis in ipairs(over) do
    local name, longer = axis[1], {}
    for _, point in ipairs(points) do
      for i, value in ipairs(axis[2]) do
        local values = { [name] = value }
        for key, earlier in pairs(point.values) do
          values[key] = earlier
        end
        longer[#longer + 1] = {
          values = values,
          label = ("%s%s%s = %s"):format(point.label, point.label == "" and "" or ", ", name, cells.text(value)),
          group = point.group .. (name == checked and "" or "," .. i),
          ends_group = point.ends_group or name == checked and i == #axis[2],
        }
      end
    end
    points = longer
  end
  return points
end

--- Makes a point's case, and warms it up.
---@param values table
---@param options table
---@param checker luacuda.Checker?
---@return luacuda.Measurement
function grid.start(values, options, checker)
  local own = setmetatable({}, { __index = options })
  for _, name in ipairs({ "flops", "bytes" }) do
    own[name] = type(options[name]) == "function" and options[name](values) or options[name]
    if own[name] ~= nil and type(own[name]) ~= "number" then
      error(("%s must return a number"):format(name), 0)
    end
  end
  own.setup = options.setup and function() options.setup(values) end
  local fn = options.case(values)
  if fn == nil then
    error("case must return the function to time, got nil", 0)
  end
  return Measurement.new(fn, own, checker)
end

--- Adds the point's parameters to its row.
---@param row table
---@param point luacuda.Point
---@param over luacuda.Grid
---@return table row
function grid.labelled(row, point, over)
  for _, axis in ipairs(over) do
    row[axis[1]] = point.values[axis[1]]
  end
  return row
end

---@param rows table[]
---@param options table
---@param extra string? another key to show
---@return luacuda.Report
function grid.report(rows, options, extra)
  local shown = { "median", "gpu", "rate", "bandwidth", extra or "", "warning", "error" }
  return report.over(rows, options.title, grid.names(options.over), shown)
end

return grid
