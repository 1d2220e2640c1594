--- A file's first rows, cut by the separator that serves them best.
local check = require("luacuda.check")
local core = require("luacuda.core")
local names = require("luacuda.files.csv_names")

local SAMPLED_ROWS = 100
local SEPARATORS = { "\t", ";", ",", "|" } -- of two that serve equally, the first

---@class luacuda.CsvRow
---@field [integer] string its cells
---@field line integer
---@field next_line integer
---@field starts_quoted boolean
---@field kinds ("number"|"text"|false)[]
---@field filled integer how many cells are not empty
---@field reach integer the last of those
---@field number_bytes integer
---@field starts_with_number boolean
---@field is_comment boolean

---@param row luacuda.CsvRow
---@param is_missing table<string, boolean>
---@param separator string
local function describe(row, is_missing, separator)
  row.kinds, row.filled, row.reach, row.number_bytes = {}, 0, 0, 0
  for column, cell in ipairs(row) do
    local kind = cell ~= "" and ((is_missing[cell] or names.looks_numeric(cell)) and "number" or "text")
    row.kinds[column] = kind
    if kind then
      row.filled, row.reach = row.filled + 1, column
      row.starts_with_number = row.starts_with_number or row.filled == 1 and kind == "number"
      row.number_bytes = row.number_bytes + (kind == "number" and #cell or 0)
    end
  end
  row.is_comment = not row.starts_quoted and (row[1]:find("^# ") ~= nil or row[1] == "#" and separator == " ")
end

---@param head luacuda.CsvHead
---@param separator string
---@param options luacuda.CsvOptions
---@return luacuda.CsvRow[]
---@return string? problem
local function read_rows(head, separator, options)
  local plan = { separator = separator, first_line = options.first_line, skipped = options.skipped }
  local reader <close> = check.core(core.csv_reader, plan)
  local rows, problem = reader:sample(head.text, head.is_whole, SAMPLED_ROWS)
  local is_missing = {}
  for _, word in ipairs(options.missing) do
    is_missing[word] = true
  end
  for _, row in ipairs(rows) do
    describe(row, is_missing, separator)
  end
  return rows, problem
end

--- How well a separator has served: by the bytes of numbers that it sets apart, and then by the cells.
---@param rows luacuda.CsvRow[]
---@param separator string
---@return number
local function score(rows, separator)
  local total = 0
  for _, row in ipairs(rows) do
    local cells = separator == "\t" and row.filled or #row -- a tab may only be padding
    if cells > 1 and not row.is_comment then
      total = total + row.number_bytes + row.filled * 1e-9
    end
  end
  return total
end

---@param head luacuda.CsvHead
---@param options luacuda.CsvOptions
---@return string separator
---@return luacuda.CsvRow[] rows
---@return string? problem
local function choose_separator(head, options)
  local best = { separator = ",", score = 0 }
  local function try(separator, least)
    local rows, problem = read_rows(head, separator, options)
    local its_score = score(rows, separator)
    if its_score > least then
      best = { separator = separator, score = its_score, rows = rows, problem = problem }
    end
  end
  for _, separator in ipairs(SEPARATORS) do
    if head.text:find(separator, 1, true) then
      try(separator, best.score)
    end
  end
  if best.score < 0.5 and head.text:find(" ", 1, true) then -- text is full of spaces, so they come last
    try(" ", 0.5)
  end
  if not best.rows then
    return best.separator, read_rows(head, best.separator, options)
  end
  return best.separator, best.rows, best.problem
end

---@param head luacuda.CsvHead
---@param options luacuda.CsvOptions
---@return luacuda.CsvRow[] rows at least one
---@return string separator
return function(head, options)
  local separator = options.separator
  local rows, problem
  if separator then
    rows, problem = read_rows(head, separator, options)
  else
    separator, rows, problem = choose_separator(head, options)
  end
  if not rows[1] then
    check.fail("%s", problem or head.is_whole and "it has no rows" or "it has no rows in its first 256 MiB")
  end
  return rows, separator
end
