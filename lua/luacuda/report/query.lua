--- A report's rows by name: the best, the one with some values, and a table of two keys.
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local identity = require("luacuda.report.identity")

local query = {}

--- A row that failed, or has no number there, does not count.
---@param report luacuda.Report
---@param key any
---@return table
function query.best(report, key)
  key = key == nil and "median" or key
  check.type(key, "the key", "string")
  identity.read_keys(report, key, "the key")
  local best
  for _, row in ipairs(report.rows) do
    local value = row[key]
    if type(value) == "number" and value == value and (not best or value < best[key]) then
      best = row
    end
  end
  return best or check.fail("no row has a number for '%s'", cells.text(key))
end

--- There is at least one.
---@param report luacuda.Report
---@param values any
---@param what string
---@return table[]
local function rows_with(report, values, what)
  local keys = type(values) == "table" and identity.all_keys({ values }) or {}
  check.that(keys[1], what, 'a table such as {n = 8, device = "cpu"}', values)
  identity.read_keys(report, keys, what)
  local wanted, found = identity.of(values, keys), {}
  for _, row in ipairs(report.rows) do
    found[#found + 1] = identity.of(row, keys) == wanted and row or nil
  end
  return found[1] and found or check.fail("no row has %s", cells.text(identity.describe(values, keys)))
end

---@param report luacuda.Report
---@param values any
---@return table
function query.find(report, values)
  local found = rows_with(report, values, "the values")
  if found[2] then
    check.fail("%d rows have %s; name more keys", #found, identity.describe(values, identity.all_keys({ values })))
  end
  return found[1]
end

---@param report luacuda.Report
---@param options any
---@return { rows: string[], columns: string[], value: string, title: string?, chosen: table[] }
local function read_pivot(report, options)
  options = check.options(options, "rows", "columns", "value", "where", "title")
  check.type(options.value or "", "value", "string")
  check.type(options.title or "", "title", "string")
  return {
    rows = identity.read_keys(report, options.rows, "rows"),
    columns = identity.read_keys(report, options.columns, "columns"),
    value = identity.read_keys(report, options.value or "median", "value")[1],
    title = options.title or report.title,
    chosen = options.where and rows_with(report, options.where, "where") or report.rows,
  }
end

--- A cell's warning or error goes at the end of its line.
---@param line table
---@param heading string
---@param row table
local function pass_on_warning(line, heading, row)
  local problem = type(row.error) == "string" and row.error or row.warning
  if problem then
    line.warning = (line.warning and line.warning .. "; " or "") .. heading .. ": " .. tostring(problem)
  end
end

--- By identity. Values that round to the same text are numbered.
---@param report luacuda.Report
---@param rows table[]
---@param keys string[]
---@return table<string, string>
local function headings_of(report, rows, keys)
  local headings, counts = {}, {}
  for _, row in ipairs(rows) do
    local name, text = identity.of(row, keys), identity.describe(row, keys, report)
    if not headings[name] then
      counts[text] = (counts[text] or 0) + 1
      headings[name] = counts[text] > 1 and ("%s #%d"):format(text, counts[text]) or text
    end
  end
  return headings
end

---@param report luacuda.Report
---@param options any
---@return luacuda.Report
function query.pivot(report, options)
  local keys = read_pivot(report, options)
  local columns, lines, by_identity, is_heading, has_warning = {}, {}, {}, {}, false
  for i, key in ipairs(keys.rows) do
    columns[i] = { key, identity.unit(report, key) }
  end
  local headings = headings_of(report, keys.chosen, keys.columns)
  local unit, is_filled = identity.unit(report, keys.value), {}
  for _, row in ipairs(keys.chosen) do
    local name, heading = identity.of(row, keys.rows), headings[identity.of(row, keys.columns)]
    if not by_identity[name] then
      by_identity[name] = {}
      for _, key in ipairs(keys.rows) do
        by_identity[name][key] = row[key]
      end
      lines[#lines + 1] = by_identity[name]
    end
    local line, cell = by_identity[name], name .. "\0" .. heading
    if is_filled[cell] or line[heading] ~= nil then
      check.fail("several rows have %s and %s; name every key that varies in rows, columns or where",
        identity.describe(row, keys.rows), heading)
    end
    columns[#columns + 1] = not is_heading[heading] and { heading, unit } or nil
    line[heading], is_filled[cell], is_heading[heading] = row[keys.value], true, true
    pass_on_warning(line, heading, row)
    has_warning = has_warning or line.warning ~= nil
  end
  columns[#columns + 1] = has_warning and { "warning" } or nil
  return { rows = lines, columns = columns, title = keys.title, parameters = keys.rows, source = report }
end

return query
