--- cu.report: rows of results, to print, plot, save and question.
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")
local check = require("luacuda.check")
local crossover = require("luacuda.report.crossover")
local diff = require("luacuda.report.diff")
local html = require("luacuda.report.html")
local identity = require("luacuda.report.identity")
local load = require("luacuda.report.load")
local notebook = require("luacuda.notebook")
local plain = require("luacuda.report.plain")
local query = require("luacuda.report.query")
local save = require("luacuda.report.save")

local UNITS = cells.UNITS

---@class luacuda.Report
---@field plotted luacuda.PlotOptions? as last given to `plot`, for its saved pictures
---@field roofline (fun(): luacuda.Chart?)? a profile's
---@field yardsticks luacuda.Yardstick[]? of the machine, from `luacuda run`
---@field is_timed_once boolean? a tuning's, if later runs will not have its rows
---@field source luacuda.Report? what a pivot was made from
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

--- Shows the keys that identify a row, and then those of `results` that some row has.
---@param rows table[]
---@param title string?
---@param parameters string[]
---@param results string[]
---@return luacuda.Report
function report.over(rows, title, parameters, results)
  local keys = table.move(results, 1, #results, #parameters + 1, { table.unpack(parameters) })
  local made = report.new(rows, title, report.used_columns(rows, keys))
  made.parameters = parameters
  return made
end

---@return string
function Report:__tostring()
  check.arguments("tostring", check.self, self, Report, "a report")
  return plain.table(self)
end

--- Calls `method`, once `self` is known to be a report.
---@param method function
---@param self any
---@param ... any
---@return any
local function on_report(method, self, ...)
  check.self(self, Report, "a report")
  return method(self, ...)
end

---@param options luacuda.PlotOptions?
function Report:plot(options)
  print(plain.plot(check.arguments("plot", on_report, chart.demand, self, options)))
  self.plotted = options
end

---@param path string
---@param options luacuda.PlotOptions?
function Report:save(path, options)
  check.arguments("save", on_report, save, self, path, options)
end

---@param key string?
---@return table
function Report:best(key)
  local row = check.arguments("best", on_report, query.best, self, key)
  return row -- a tail call would lose the caller's line
end

---@param values table
---@return table
function Report:find(values)
  local row = check.arguments("find", on_report, query.find, self, values)
  return row
end

---@param options luacuda.PivotOptions
---@return luacuda.Report
function Report:pivot(options)
  return setmetatable(check.arguments("pivot", on_report, query.pivot, self, options), Report)
end

---@param old luacuda.Report
---@return luacuda.Report
function Report:diff(old)
  check.arguments("diff", check.that, report.is_report(old), "the old one", "a report, as from cu.load_report", old)
  return setmetatable(check.arguments("diff", on_report, diff, self, old), Report)
end

--- What a Jupyter notebook under xeus-lua shows.
---@return table<string, string>
function Report:mime_bundle_repr()
  local fragment = check.arguments("mime_bundle_repr", on_report, html.report, self)
  return { ["text/plain"] = tostring(self), ["text/html"] = fragment }
end

Report.display = notebook.display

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
  options = check.options(options, "title", "columns", "parameters")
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
    check.that(unit == nil or cells.IS_UNIT[unit], "a column's unit", "time, bytes, bandwidth, rate or percent", unit)
    columns[i] = { key, unit or UNITS[key] }
  end
  show_disturbances(rows, columns)
  local result = report.new(rows, options.title, columns)
  result.parameters = options.parameters and identity.read_keys(result, options.parameters, "parameters")
  return result
end

--- What "cuda" meant when the rows were measured.
---@param rows table[]
---@return string
local function first_gpu_in(rows)
  local least
  for _, row in ipairs(rows) do
    local ordinal = tonumber(tostring(row.device):match("^cuda:(%d+)$"))
    least = ordinal and math.min(least or ordinal, ordinal) or least
  end
  return "cuda:" .. (least or 0)
end

--- The smallest measured `key` from which `to` keeps winning.
---@param key string
---@param options luacuda.CrossoverOptions?
---@return number? size
---@return string? reason why there is none
function Report:crossover(key, options)
  local sides = { by = "device", from = "cpu", to = "cuda", where = {} }
  local points = check.arguments("crossover", function()
    check.self(self, Report, "a report")
    check.type(key, "the key", "string")
    for name, value in pairs(check.options(options, "by", "from", "to", "where")) do
      sides[name] = value
    end
    for _, side in ipairs(sides.by == "device" and { "from", "to" } or {}) do
      sides[side] = sides[side] == "cuda" and first_gpu_in(self.rows) or sides[side]
    end
    check.type(sides.where, "where", "table")
    return crossover.points(self.rows, key, sides)
  end)
  return crossover.find(points, key, sides)
end

---@param rows table[]
---@param options luacuda.ReportOptions?
---@return luacuda.Report
function report.from_rows(rows, options)
  local result = check.arguments("report", build, rows, options)
  return result -- a tail call would lose the caller's line
end

---@param path string
---@return luacuda.Report
function report.load(path)
  return setmetatable(check.arguments("load_report", load, path), Report)
end

return report
