--- cu.load_csv and cu.save_csv.
local check = require("luacuda.check")
local core = require("luacuda.core")
local layout = require("luacuda.files.csv_layout")
local names = require("luacuda.files.csv_names")
local read_head = require("luacuda.files.csv_head")
local read_options = require("luacuda.files.csv_options")
local storage = require("luacuda.files.storage")

local PIECE_BYTES = 1 << 20 -- enough for threads to share, and still in the cache
local TOTALS = { total = true, totals = true, ["grand total"] = true, sum = true }

local csv = {}

--- What the core is to read, and whether columns that stay empty are to be cut from the end afterwards.
---@param found luacuda.CsvLayout
---@param options luacuda.CsvOptions
---@return luacuda.CsvPlan
---@return boolean
local function make_plan(found, options)
  local has_nan = options.dtype:find("float") or options.dtype:find("complex")
  local is_open = has_nan and not found.header and not options.columns -- a later row may fill the last cells
  local width = (is_open or options.columns) and found.cells or found.reach
  local columns = options.columns and names.positions(options.columns, found.header, found.reach, width) or {}
  for i = 1, options.columns and 0 or width do
    columns[i] = i
  end
  return {
    separator = found.separator,
    first_line = found.first_line,
    skipped = options.skipped,
    columns = columns,
    least_cells = found.least_cells,
    most_cells = width,
    dtype = options.dtype,
    decimal = options.decimal,
    thousands = options.thousands,
    missing = options.missing,
  }, is_open or false
end

---@param reader luacuda.CsvReader
---@param file file*
---@param head luacuda.CsvHead
local function feed_all(reader, file, head)
  local piece = head.text
  while piece ~= "" do
    local waiting = check.core(reader.feed, reader, piece)
    piece = storage.read(file, math.max(PIECE_BYTES, waiting)) -- so that a long row is not scanned many times
  end
  check.core(reader.feed, reader, "")
end

--- What may be wrong if the first row of data has text.
---@param found luacuda.CsvLayout
---@return string
local function first_row_advice(found)
  local line = found.first_line
  if found.header then
    return ("; skip = {%d} leaves out a line of units, and skip = %d a title"):format(line, line - 1)
  end
  return ("; header = true takes it for the header, and skip = %d leaves out a title"):format(line)
end

--- Adds to the core's message what only the layout knows.
---@param problem string
---@param found luacuda.CsvLayout
---@return string
local function explained(problem, found)
  if found.separator == "," and problem:find("^line %d+ has 2 cells.* the table has 1;") then
    return problem .. '; if its comma is a decimal mark, give separator = ";"'
  end
  local place, line, column, rest = problem:match("^(line (%d+), column (%d+))(: .*)")
  if not place then
    return problem
  end
  local name = found.header and found.header[tonumber(column)]
  local may_be_heading = tonumber(line) == found.first_line and rest:find("is not a number", 1, true)
  return place .. (name and " (" .. storage.cited(name) .. ")" or "") .. rest
    .. (may_be_heading and first_row_advice(found) or "")
end

---@param line integer
---@param label string
local function refuse_totals(line, label)
  if TOTALS[label:lower():gsub(":$", "")] then
    check.fail("line %d, '%s', may be the others' totals; give skip = {%d} to leave it out, or skip = 0 to keep it",
      line, label, line)
  end
end

---@param file file*
---@param start string what has been read of it
---@param options luacuda.CsvOptions
---@return { matrix: luacuda.Array, names: string[]? }
function csv.read(file, start, options)
  local kind, has_skip = storage.kind_of(start), options.first_line ~= nil
  if kind.format ~= "csv" then
    check.fail("it is %s, not a CSV file%s", kind.noun, kind.format == "npy" and "; cu.load reads it" or "")
  end
  local head = read_head(file, start, options)
  local found = layout.find(head, options)
  local plan, is_open = make_plan(found, options)
  local reader <close> = check.core(core.csv_reader, plan)
  local problem = check.attempt(feed_all, reader, file, head)
  if problem then
    check.fail("%s", explained(problem, found))
  end
  local reach, last_line, last_label = reader:summary()
  if not has_skip then
    refuse_totals(last_line, last_label)
  end
  local matrix = check.core(reader.result, reader, is_open and math.max(reach, 1) or #plan.columns)
  local chosen = found.header and {}
  for i, column in ipairs(chosen and plan.columns or {}) do
    chosen[i] = found.header[column]
  end
  return { matrix = storage.place(matrix, options.placing), names = chosen }
end

---@param path string
---@param options table?
---@return luacuda.Array matrix
---@return string[]? names
function csv.load(path, options)
  local loaded = check.arguments("load_csv", function()
    check.path(path)
    return storage.reading(path, csv.read, read_options(options))
  end)
  return loaded.matrix, loaded.names
end

---@param header any
---@param columns integer
---@return string
local function header_line(header, columns)
  local cells = storage.list_of(header, "header", "a name", storage.is_name)
  if #cells ~= columns then
    check.fail("header must have a name for each column, %d, but has %d", columns, #cells)
  end
  for i, name in ipairs(cells) do
    cells[i] = names.written(name)
  end
  return table.concat(cells, ",") .. "\n"
end

---@param path string
---@param array any
---@param options any
function csv.write(path, array, options)
  check.array(array, "argument 2")
  local header = rawget(check.options(options, "header"), "header")
  if array.ndim > 2 then
    check.fail("a CSV file holds a matrix or a vector, got shape {%s}; reshape it, or save it as .npy",
      table.concat(array.shape, ", "))
  elseif array.dtype:find("complex") then
    check.fail("a CSV file holds real numbers, got %s; save .real and .imag, or save it as .npy", array.dtype)
  end
  local shape = { array.shape[1] or 1, array.shape[2] or 1 }
  local text = header ~= nil and header_line(header, shape[2]) or ""
  local host <close> = storage.on_host(array)
  check.core(core.write_csv, path, text, host:reshape(shape))
end

---@param path string
---@param array luacuda.Array
---@param options { header: string[]? }?
function csv.save(path, array, options)
  check.arguments("save_csv", function()
    check.path(path)
    csv.write(path, array, options)
  end)
end

return csv
