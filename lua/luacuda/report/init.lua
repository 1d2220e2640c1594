--- cu.report: rows of results, to print, plot, save and question.
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")
local check = require("luacuda.check")
local core = require("luacuda.core")
local crossover = require("luacuda.report.crossover")
local data = require("luacuda.report.data")
local html = require("luacuda.report.html")
local info = require("luacuda.info")
local plain = require("luacuda.report.plain")
local svg = require("luacuda.report.svg")

local UNITS = cells.UNITS

---@alias luacuda.Column { [1]: string, [2]: string? } a row's key, and a unit from cu.format

---@class luacuda.Report
---@field rows table[]
---@field columns luacuda.Column[]
---@field title string?
---@field verdict string? the conclusion, in words
---@field warning string? why the whole of it may mislead
---@field failed boolean? a sweep's, if every point did
---@field parameters string[]? a sweep's
---@field interrupted boolean? a sweep's
---@field timeline table[]? a profile's
---@field phases table<string, number>? a profile's
---@field time number? a profile's
local Report = { __name = "luacuda.report" }
Report.__index = Report

local report = {}

---@param rows table[]
---@param title string?
---@param columns luacuda.Column[]
---@return luacuda.Report
function report.new(rows, title, columns)
  return setmetatable({ rows = rows, columns = columns, title = title }, Report)
end

---@param value any
---@return boolean
function report.is_report(value)
  return getmetatable(value) == Report
end

---@param row table
---@param warning string?
function report.add_warning(row, warning)
  row.warning = warning and row.warning and row.warning .. "; " .. warning or warning or row.warning
end

--- Those of `keys` that some row has. With no GPU time, `issue` is the median over again.
---@param rows table[]
---@param keys string[]
---@return luacuda.Column[]
function report.used_columns(rows, keys)
  local columns = {}
  for _, key in ipairs(keys) do
    for _, row in ipairs(rows) do
      if row[key] ~= nil and (key ~= "issue" or row.gpu) then
        columns[#columns + 1] = { key, UNITS[key] }
        break
      end
    end
  end
  return columns
end

---@return string
function Report:__tostring()
  check.arguments("tostring", check.self, self, Report, "a report")
  return plain.table(self)
end

---@param self luacuda.Report
---@return luacuda.Chart
local function chart_of(self)
  check.self(self, Report, "a report")
  return chart.of(self) or check.fail("the report has no column of positive numbers to plot")
end

function Report:plot()
  print(plain.plot(check.arguments("plot", chart_of, self)))
end

---@type table<string, fun(self: luacuda.Report, machine: luacuda.Info): string>
local WRITERS = {
  csv = data.csv,
  json = data.json,
  md = data.md,
  svg = function(self, machine)
    local gpu = machine.gpus[1] and "; " .. machine.gpus[1].name or ""
    local held_back = machine.warning and ", below the CPU's level" or ""
    return svg(chart_of(self), self.title,
      ("%s, %d threads, OpenBLAS %s%s%s"):format(machine.cpu, machine.threads, machine.openblas, held_back, gpu))
  end,
  html = function(self, machine)
    return html.page("luacuda report", machine, { html.report(self) })
  end,
  trace = function(self, machine)
    return self.timeline and data.trace(self, machine) or check.fail("only a profile has a trace")
  end,
}

---@param path string
function Report:save(path)
  check.arguments("save", function()
    check.self(self, Report, "a report")
    check.path(path)
    local write = WRITERS[path:lower():gsub("%.trace%.json$", ".trace"):match("%.(%w+)$")]
    check.that(write, "the path", "a name that ends in .csv, .json, .md, .svg, .html or .trace.json", path)
    check.core(core.write_file, path, write(self, info()))
  end)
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
    return c_locale.less((UNITS[a] and "2" or "1") .. a, (UNITS[b] and "2" or "1") .. b)
  end)
  return keys
end

--- A disturbed timing is not shown without its warning, whichever columns were chosen.
---@param rows table[]
---@param columns luacuda.Column[]
local function show_disturbances(rows, columns)
  for _, column in ipairs(columns) do
    if column[1] == "warning" then
      return
    end
  end
  for _, row in ipairs(rows) do
    if row.disturbed and row.warning then
      return table.insert(columns, { "warning" })
    end
  end
end

---@param rows any
---@param options any
---@return luacuda.Report
local function build(rows, options)
  check.type(rows, "the rows", "table")
  options = check.options(options, "title", "columns")
  for _, row in ipairs(rows) do
    check.type(row, "each row", "table")
    check.that(row[1] == nil, "each row", "a table of named values, such as {n = 8, median = 1e-6}", row)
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
    local known = unit == nil or (" time bytes bandwidth rate percent "):find(" " .. tostring(unit) .. " ", 1, true)
    check.that(known, "a column's unit", "time, bytes, bandwidth, rate or percent", unit)
    columns[i] = { key, unit or UNITS[key] }
  end
  show_disturbances(rows, columns)
  return report.new(rows, options.title, columns)
end

--- The smallest measured `key` from which `to` keeps winning.
---@param key string
---@param options luacuda.CrossoverOptions?
---@return number? size
---@return string? reason why there is none
function Report:crossover(key, options)
  local sides = { by = "device", from = "cpu", to = "cuda:0", where = {} }
  local points = check.arguments("crossover", function()
    check.self(self, Report, "a report")
    check.type(key, "the key", "string")
    for name, value in pairs(check.options(options, "by", "from", "to", "where")) do
      sides[name] = value
    end
    for _, side in ipairs(sides.by == "device" and { "from", "to" } or {}) do
      sides[side] = sides[side] == "cuda" and "cuda:0" or sides[side]
    end
    check.type(sides.where, "where", "table")
    return crossover.points(self.rows, key, sides)
  end)
  return crossover.find(points, key, sides)
end

---@param rows table[]
---@param options { title: string?, columns: (string|luacuda.Column)[]? }?
---@return luacuda.Report
function report.from_rows(rows, options)
  local result = check.arguments("report", build, rows, options)
  return result -- a tail call would lose the caller's line
end

return report
