--- Which of a report's keys a plot runs along, shows, and tells its lines apart by.
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local identity = require("luacuda.report.identity")

local COUNTING_NAMES = { step = true, epoch = true, iteration = true, n = true, size = true, x = true, t = true }

---@alias luacuda.Roles { x: string?, y: string[], by: string[] }

local roles = {}

---@param rows table[]
---@param key string
---@return boolean is_numeric whether all its values are numbers, and there is one
local function is_numeric(rows, key)
  local found = false
  for _, row in ipairs(rows) do
    if row[key] ~= nil and type(row[key]) ~= "number" then
      return false
    end
    found = found or row[key] ~= nil
  end
  return found
end

--- How much a column looks like something that was counted off, and not measured.
---@param rows table[]
---@param key string
---@return integer
local function likeness_to_x(rows, key)
  local rises, is_whole, lowest = true, true, math.huge
  for i, row in ipairs(rows) do
    local value = row[key] or math.huge
    lowest = math.min(lowest, value)
    rises = rises and (i == 1 or value >= (rows[i - 1][key] or math.huge) or value == lowest and value == rows[1][key])
    is_whole = is_whole and math.tointeger(value) ~= nil
  end
  local is_measure = cells.UNITS[key] ~= nil
  return (is_measure and 0 or 8) + (COUNTING_NAMES[key] and 4 or 0) + (rises and 2 or 0) + (is_whole and 1 or 0)
end

---@param report luacuda.Report
---@param keys string[] the candidates, the likeliest first
---@return string?
local function find_x(report, keys)
  local best, best_likeness = nil, 0
  for _, key in ipairs(keys) do
    if is_numeric(report.rows, key) and identity.varies(report.rows, key) then
      local likeness = report.parameters and 1 or likeness_to_x(report.rows, key)
      if likeness > best_likeness and (report.parameters or likeness >= 10) then
        best, best_likeness = key, likeness
      end
    end
  end
  return best
end

---@param list string[]
---@param wanted fun(key: string): any
---@return string[]
local function filtered(list, wanted)
  local kept = {}
  for _, key in ipairs(list) do
    kept[#kept + 1] = wanted(key) and key or nil
  end
  return kept
end

---@param list string[]
---@return table<string, boolean>
local function as_set(list)
  local set = {}
  for _, key in ipairs(list) do
    set[key] = true
  end
  return set
end

--- What a report has measured, if it has a field that says so.
---@param shown string[]
---@return string|false|nil
local function known_measure(shown)
  local is_shown = as_set(shown)
  return is_shown.change and is_shown.ratio and "ratio" or is_shown.median and "median" or is_shown.time and "time"
end

--- The numeric columns that share the first one's unit.
---@param report luacuda.Report
---@param is_taken table<string, boolean>
---@return string[]
local function other_measures(report, is_taken)
  local keys, unit = {}, nil
  for _, column in ipairs(report.columns) do
    if not is_taken[column[1]] and is_numeric(report.rows, column[1]) and (not keys[1] or column[2] == unit) then
      keys[#keys + 1], unit = column[1], column[2]
    end
  end
  return keys
end

---@param report luacuda.Report
---@param options any
---@return { x: string?, y: string[]?, by: string[]? }
local function read_options(report, options)
  options = check.options(options, "x", "y", "by")
  local given = {}
  for _, name in ipairs({ "x", "y", "by" }) do
    given[name] = options[name] ~= nil and identity.read_keys(report, options[name], name) or nil
  end
  check.that(not given.x or #given.x == 1, "x", "one key", options.x)
  for _, key in ipairs(given.y or {}) do
    check.that(is_numeric(report.rows, key), "y", "a key whose values are numbers", key)
  end
  return { x = given.x and given.x[1], y = given.y, by = given.by }
end

--- With no `x`, the plot has a bar a row.
---@param report luacuda.Report
---@param options luacuda.PlotOptions?
---@return luacuda.Roles
function roles.of(report, options)
  local given, shown = read_options(report, options), identity.shown(report)
  local measure = known_measure(shown)
  local y = given.y or measure and measure ~= given.x and { measure } or nil
  local is_y, is_by = as_set(y or {}), as_set(given.by or {})
  local free = filtered(report.parameters or shown, function(key) return not is_y[key] and not is_by[key] end)
  local numeric = filtered(shown, function(key) return is_numeric(report.rows, key) end)
  local has_other_number = y or report.parameters or numeric[2]
  local x = given.x or has_other_number and find_x(report, free) or nil
  local is_taken = as_set(report.parameters or {})
  for _, key in ipairs({ x or "", table.unpack(given.by or {}) }) do
    is_taken[key] = true
  end
  y = y or other_measures(report, is_taken)
  is_y = as_set(y)
  local by = given.by or filtered(free, function(key)
    return key ~= x and not is_y[key] and (report.parameters or identity.may_identify(report.rows, key))
      and (identity.varies(report.rows, key) or not x and key == free[1])
  end)
  if x and not is_numeric(report.rows, x) then
    return { y = y, by = { x, table.unpack(by) } }
  end
  return { x = x, y = y, by = by }
end

return roles
