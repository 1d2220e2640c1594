--- Checks the options of cu.load_csv.
local check = require("luacuda.check")
local core = require("luacuda.core")
local storage = require("luacuda.files.storage")

local OWN_NAMES = "columns, separator, header, skip, decimal, thousands, missing"
local OTHER_MARK = { ["."] = ",", [","] = "." }

---@class luacuda.CsvOptions
---@field placing table
---@field dtype string
---@field columns (string|integer)[]?
---@field separator string?
---@field header boolean?
---@field first_line integer?
---@field skipped integer[]?
---@field decimal string?
---@field thousands string?
---@field missing string[]

---@param value any
---@return integer?
local function as_integer(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

---@param value any
---@return boolean
local function is_column(value)
  return type(value) == "string" or (as_integer(value) or 0) ~= 0
end

---@param value any
---@return boolean
local function is_line(value)
  return (as_integer(value) or 0) > 0
end

---@param skip any
---@return integer? first_line
---@return integer[]? skipped
local function read_skip(skip)
  if type(skip) == "table" then
    local lines = storage.list_of(skip, "skip", "a line's number", is_line)
    table.sort(lines)
    return 1, lines
  end
  local count = as_integer(skip)
  check.that(skip == nil or count and count >= 0, "skip", "a count of lines, or a list of their numbers", skip)
  return count and math.min(count, math.maxinteger - 1) + 1
end

---@param value any
---@param what string
---@param pattern string
---@param wanted string
---@return string?
local function read_character(value, what, pattern, wanted)
  check.that(value == nil or type(value) == "string" and value:find("^" .. pattern .. "$"), what, wanted, value)
  return value
end

---@param columns any
---@return (string|integer)[]
local function read_columns(columns)
  local list = storage.list_of(columns, "columns", "a name or a position", is_column)
  check.that(list[1], "columns", "a list of one or more", columns)
  return list
end

---@param options any
---@return luacuda.CsvOptions
return function(options)
  local given = {}
  for name, value in next, check.options(options, storage.PLACING, OWN_NAMES) do
    given[name] = value
  end
  local like = { dtype = given.dtype, like = given.like or given.out, device = "cpu" }
  local model <close> = check.core(core.functions.empty, 0, like)
  local read = { placing = storage.placing(given), dtype = model.dtype, header = given.header }
  check.optional_boolean(read.header, "header")
  read.columns = given.columns ~= nil and read_columns(given.columns) or nil
  read.missing = given.missing == nil and {} or storage.list_of(given.missing, "missing", "a string", storage.is_name)
  read.first_line, read.skipped = read_skip(given.skip)
  read.separator = read_character(given.separator, "separator", '[^\0\r\n"0-9\x80-\xff]', "one character")
  read.thousands = read_character(given.thousands, "thousands", "[.,' ]", "a point, a comma, a space or an apostrophe")
  read.decimal = read_character(given.decimal, "decimal", "[.,]", "a point or a comma") or OTHER_MARK[read.thousands]
  check.that(not read.decimal or read.decimal ~= read.thousands, "thousands", "other than decimal", read.decimal)
  return read
end
