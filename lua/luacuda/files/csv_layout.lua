--- Finds, from its first rows, a file's header and where its table starts.
---
--- A row that could be data is not passed over: in doubt it counts as data, and its text is then an error.
local check = require("luacuda.check")
local names = require("luacuda.files.csv_names")
local sample = require("luacuda.files.csv_sample")
local storage = require("luacuda.files.storage")

local layout = {}

---@class luacuda.CsvLayout
---@field separator string
---@field first_line integer of the data
---@field header string[]?
---@field cells integer in a row, with any empty ones at its end
---@field reach integer without those, as far as the first rows show
---@field least_cells integer

--- How far the rows of `count` cells are filled.
---@param rows luacuda.CsvRow[]
---@param count integer
---@return integer
local function reach_of(rows, count)
  local reach = 1
  for _, row in ipairs(rows) do
    reach = #row == count and not row.is_comment and math.max(reach, row.reach) or reach
  end
  return reach
end

--- Judged by the last row with a number, since what is above the table may have any shape.
---@param rows luacuda.CsvRow[]
---@return integer
local function table_reach(rows)
  for i = #rows, 1, -1 do
    if rows[i].number_bytes > 0 then
      return reach_of(rows, #rows[i])
    end
  end
  return reach_of(rows, #rows[#rows])
end

--- Whether the row at `i` begins something new, as a header does under a title that is as wide as the table: it is
--- narrower than `title`, or has an empty row above it and none below.
---@param rows luacuda.CsvRow[]
---@param i integer
---@param title luacuda.CsvRow
---@return boolean
local function is_set_apart(rows, i, title)
  local row, below = rows[i], rows[i + 1]
  local has_gap_below = below and below.line > row.next_line
  return #row < #title and row.reach < title.reach or row.line > rows[i - 1].next_line and not has_gap_below
end

--- The first row of data, and the row above it that has words as far as the table reaches.
---@param rows luacuda.CsvRow[]
---@return integer? first
---@return integer? header
local function find_top(rows)
  local reach, first_words, header = table_reach(rows), nil, nil
  local function is_full_of_words(row)
    return row and row.number_bytes == 0 and row.reach >= reach and not row.is_comment
  end
  for i, row in ipairs(rows) do
    if is_full_of_words(row) then
      first_words = first_words or i
      header = (not header or is_set_apart(rows, i, rows[header])) and i or header
    elseif row.starts_with_number or row.number_bytes > 0 and row.reach >= reach and not row.is_comment then
      local is_title = not header and is_full_of_words(rows[i + 1])
        and (row.reach < reach or not row.starts_with_number and is_set_apart(rows, i + 1, row))
      if not is_title then
        return i, header
      end
    end
  end
  return nil, first_words
end

--- The first column in which `row` has text and `below` a number.
---@param row luacuda.CsvRow
---@param below luacuda.CsvRow?
---@return integer?
local function text_over_number(row, below)
  for column = 1, #row do
    if row.kinds[column] == "text" and below and below.kinds[column] == "number" then
      return column
    end
  end
end

--- A header that leaves its last columns unnamed, or does not match the data.
---@param row luacuda.CsvRow?
---@param data luacuda.CsvRow
---@return boolean
local function is_short_header(row, data)
  if not row or row.number_bytes > 0 or row.is_comment or not text_over_number(row, data) then
    return false
  end
  return #row > 1 and (#row == #data or row.line + 1 == data.line)
end

---@param row luacuda.CsvRow
---@return string[]
local function names_in(row)
  local header = {}
  for column, cell in ipairs(row) do
    header[column] = names.read(cell)
  end
  return header
end

--- The names in a comment above the data, as NumPy's savetxt writes them.
---@param row luacuda.CsvRow?
---@param data luacuda.CsvRow
---@return string[]?
local function names_in_comment(row, data)
  if not (row and row.is_comment) then
    return nil
  end
  local header = names_in(row)
  header[1] = header[1]:match("^# *(.*)")
  if header[1] == "" then
    table.remove(header, 1)
  end
  return #header == #data and header or nil
end

--- Whether a row has each of the names among `columns`, and there are some.
---@param row luacuda.CsvRow?
---@param columns (string|integer)[]?
---@return boolean
local function has_names(row, columns)
  local find
  for _, column in ipairs(columns or {}) do
    if type(column) == "string" and row and not row.is_comment then
      find = find or names.index(names_in(row))
      if not find(column) then
        return false
      end
    end
  end
  return find ~= nil
end

--- With no header, only comments and titles of one cell are passed over.
---@param rows luacuda.CsvRow[]
---@param data integer
---@param separator string
---@return integer
local function first_without_header(rows, data, separator)
  local width = #rows[data]
  for i = 1, data - 1 do
    local row = rows[i]
    if not row.is_comment and (#row > 1 or width == 1 or row.number_bytes > 0) then
      return i
    end
  end
  local above = rows[data - 1]
  local may_be_one_column = separator == " " or separator == "," and width == 2
  if above and may_be_one_column and not above.is_comment and above.next_line == rows[data].line then
    check.fail('line %d has 1 cell and line %d has %d; give skip = %d if it is a title, or separator = ";" if '
      .. "there is one column", above.line, rows[data].line, width, above.line)
  end
  return data
end

---@param rows luacuda.CsvRow[]
---@param separator string
---@param options luacuda.CsvOptions
---@return integer top the header's row, or else the data's first
---@return boolean is_header
local function find_header(rows, separator, options)
  local data, header = find_top(rows)
  if options.header == false then
    return first_without_header(rows, data or #rows, separator), false
  end
  header = header or data and is_short_header(rows[data - 1], rows[data]) and data - 1 or nil
  if not has_names(rows[header], options.columns) then
    for i = 1, header and data or #rows do
      if has_names(rows[i], options.columns) then
        return i, true
      end
    end
  end
  if header then
    return header, true
  end
  local first = first_without_header(rows, data or #rows, separator)
  if options.header then
    return data or first, true
  end
  local column = text_over_number(rows[first], rows[first + 1])
  if column then
    check.fail("line %d, column %d: %s is not a number; give header = true if that line is the header, or false if "
      .. "it is data", rows[first].line, column, storage.cited(rows[first][column]))
  end
  return first, false
end

---@param head luacuda.CsvHead
---@param options luacuda.CsvOptions
---@return luacuda.CsvLayout
function layout.find(head, options)
  local rows, separator = sample(head, options)
  local top, is_header = find_header(rows, separator, options)
  local row = rows[top]
  local found = { separator = separator, first_line = is_header and row.next_line or row.line, cells = #row }
  found.reach = math.max(reach_of(table.move(rows, top, #rows, 1, {}), #row), row.reach)
  found.least_cells = is_header and row.reach or found.reach
  found.header = is_header and names_in(row) or options.header == nil and names_in_comment(rows[top - 1], row) or nil
  return found
end

return layout
