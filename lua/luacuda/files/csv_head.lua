--- Reads enough of a CSV file to tell its layout from.
local check = require("luacuda.check")
local core = require("luacuda.core")
local storage = require("luacuda.files.storage")

local LEAST_BYTES, MOST_BYTES, LEAST_LINES = 1 << 16, 1 << 28, 4
local BYTE_ORDER_MARK = "\u{feff}"

---@class luacuda.CsvHead
---@field text string
---@field is_whole boolean

--- Whether several rows, however long, are whole in it.
---@param text string
---@return boolean
local function has_line_in_each_quarter(text)
  for quarter = 1, 4 do
    local first, last = (quarter - 1) * #text // 4 + 1, quarter * #text // 4
    local newline, carriage_return = text:find("\n", first, true), text:find("\r", first, true)
    if math.min(newline or math.huge, carriage_return or math.huge) > last then
      return false
    end
  end
  return true
end

--- Whether it goes past the lines that are empty or to be skipped.
---@param text string
---@param options luacuda.CsvOptions
---@return boolean
local function reaches_rows(text, options)
  local plan = { separator = options.separator, first_line = options.first_line, skipped = options.skipped }
  local reader <close> = check.core(core.csv_reader, plan)
  local lines, problem = reader:sample(text, false, LEAST_LINES)
  return #lines == LEAST_LINES or problem ~= nil
end

--- A first line such as "sep=;" tells Excel the separator.
---@param text string
---@param options luacuda.CsvOptions
local function heed_separator_line(text, options)
  local separator = text:match('^"?sep=([,;|\t])"?[\r\n]')
  if separator then
    options.separator = options.separator or separator
    options.first_line = math.max(options.first_line or 1, 2)
  end
end

---@param file file*
---@param start string what has been read of it
---@param options luacuda.CsvOptions
---@return luacuda.CsvHead
return function(file, start, options)
  local text = start:gsub("^" .. BYTE_ORDER_MARK, "")
  heed_separator_line(text, options)
  local is_whole
  repeat
    local wanted = math.max(#text, LEAST_BYTES)
    local more = storage.read(file, wanted)
    text, is_whole = text .. more, #more < wanted
  until is_whole or #text >= MOST_BYTES or has_line_in_each_quarter(text) and reaches_rows(text, options)
  return { text = text, is_whole = is_whole }
end
