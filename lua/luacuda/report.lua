--- cu.report: rows of results, which print as an aligned table.
local check = require("luacuda.check")
local units = require("luacuda.units")

---@alias luacuda.Column { [1]: string, [2]: string? } a row's key, and a unit from cu.format

---@class luacuda.Report
---@field rows table[]
---@field columns luacuda.Column[]
---@field title string?
local Report = { __name = "luacuda.report" }
Report.__index = Report

--- The units of timeit's fields, which need not be named again.
local UNITS = { uploaded = "bytes", downloaded = "bytes", peak = "bytes" }
for name in ("median mean stdev min max low high queued issue gpu first"):gmatch("%S+") do
  UNITS[name] = "time"
end

---@param value any
---@param unit string?
---@return string
local function cell(value, unit)
  if type(value) ~= "number" then
    return value == nil and "-" or (tostring(value):gsub("%c", " "))
  elseif unit then
    return units[unit](value)
  end
  return tostring(math.tointeger(value) or ("%.4g"):format(value))
end

---@param text string
---@return integer
local function width_of(text)
  return utf8.len(text) or #text
end

---@return string
function Report:__tostring()
  local lines = {}
  for index, column in ipairs(self.columns) do
    local cells, width, to_right = { cell(column[1]) }, 0, index > 1
    for i, row in ipairs(self.rows) do
      cells[i + 1] = cell(row[column[1]], column[2])
      to_right = to_right or type(row[column[1]]) == "number"
    end
    for _, text in ipairs(cells) do
      width = math.max(width, width_of(text))
    end
    for i, text in ipairs(cells) do
      local padding = (" "):rep(width - width_of(text))
      lines[i] = (lines[i] and lines[i] .. "  " or "") .. (to_right and padding .. text or text .. padding)
    end
  end
  return (self.title and self.title .. "\n" or "") .. table.concat(lines, "\n")
end

---@param rows table[]
---@return string[]
local function all_keys(rows)
  local keys, seen = {}, {}
  for _, row in ipairs(rows) do
    for key, value in pairs(row) do
      if type(key) == "string" and type(value) ~= "table" and not seen[key] then
        keys[#keys + 1], seen[key] = key, true
      end
    end
  end
  table.sort(keys, function(a, b) -- what was varied, then what was measured
    return (UNITS[a] and "2" or "1") .. a < (UNITS[b] and "2" or "1") .. b
  end)
  return keys
end

---@param rows any
---@param options any
---@return luacuda.Report
local function build(rows, options)
  check.type(rows, "the rows", "table")
  options = check.options(options, "title", "columns")
  for _, row in ipairs(rows) do
    check.type(row, "each row", "table")
  end
  check.type(options.title or "", "title", "string")
  check.type(options.columns or {}, "columns", "table")
  local columns = {}
  for i, column in ipairs(options.columns or all_keys(rows)) do
    local key, unit = column, nil
    if type(column) == "table" then
      key, unit = column[1], column[2]
    end
    check.type(key, "a column's key", "string")
    check.that(unit == nil or unit ~= "versus" and units[unit], "a column's unit", "time, bytes, bandwidth or rate",
      unit)
    columns[i] = { key, unit or UNITS[key] }
  end
  return setmetatable({ rows = rows, columns = columns, title = options.title }, Report)
end

---@class luacuda.CrossoverOptions
---@field by string? the key that tells the two sides apart
---@field from any
---@field to any
---@field where table? values that a row must have

---@param self luacuda.Report
---@param key string
---@param options luacuda.CrossoverOptions
---@return { at: number, from: number?, to: number? }[] points in rising order
local function points_along(self, key, options)
  local points, by_position = {}, {}
  for _, row in ipairs(self.rows) do
    local side = row[options.by] == options.from and "from" or row[options.by] == options.to and "to"
    for name, value in pairs(options.where) do
      side = row[name] == value and side
    end
    local at = row[key]
    if side and row.median then
      check.that(type(at) == "number" and at == at, ("each row's '%s'"):format(key), "a number", at)
      if not by_position[at] then
        by_position[at] = { at = at }
        points[#points + 1] = by_position[at]
      end
      if by_position[at][side] then
        check.fail("several rows have %s = %s and %s = %s; choose among them with where", key, at, options.by,
          row[options.by])
      end
      by_position[at][side] = row.median
    end
  end
  table.sort(points, function(a, b)
    return a.at < b.at
  end)
  return points
end

--- The smallest measured `key` from which `to` keeps winning.
---@param key string
---@param options luacuda.CrossoverOptions?
---@return number? size
---@return string? reason why there is none
function Report:crossover(key, options)
  local sides = { by = "device", from = "cpu", to = "cuda:0", where = {} }
  local points = check.arguments("crossover", function()
    check.that(getmetatable(self) == Report, "argument 1", "a report (call its methods with a colon)", self)
    check.type(key, "the key", "string")
    for name, value in pairs(check.options(options, "by", "from", "to", "where")) do
      sides[name] = value
    end
    check.type(sides.where, "where", "table")
    return points_along(self, key, sides)
  end)
  local start, largest
  for _, point in ipairs(points) do
    if point.from and point.to then
      start, largest = point.to < point.from and (start or point.at) or nil, point.at
    end
  end
  if start then
    return start
  elseif not largest then
    return nil, ("no %s was measured for both %s and %s"):format(key, sides.from, sides.to)
  end
  return nil, ("%s still loses to %s at %s = %s"):format(sides.to, sides.from, key, cell(largest))
end

---@param rows table[]
---@param options { title: string?, columns: (string|luacuda.Column)[]? }?
---@return luacuda.Report
return function(rows, options)
  local report = check.arguments("report", build, rows, options)
  return report -- a tail call would lose the caller's line
end
