--- Reads a saved JSON report of any version.
local cells = require("luacuda.report.cells")
local change = require("luacuda.report.change")
local check = require("luacuda.check")
local core = require("luacuda.core")
local data = require("luacuda.report.data")
local identity = require("luacuda.report.identity")
local info = require("luacuda.info")
local storage = require("luacuda.files.storage")

local TEXTS = { "title", "verdict", "warning", "luacuda", "date", "commit" }
local USUALLY_SHOWN = { "median", "time", "gpu", "rate", "bandwidth", "verdict", "warning", "error" }

---@param holds any
---@param what string
local function expect(holds, what)
  if not holds then
    check.fail("the report is damaged: its '%s' is missing or of the wrong kind", what)
  end
end

---@param value any
---@param is_entry fun(entry: any): any
---@return boolean
local function is_list_of(value, is_entry)
  if type(value) ~= "table" then
    return false
  end
  local count = 0
  for key, entry in pairs(value) do
    count = count + 1
    if type(key) ~= "number" or not is_entry(entry) then
      return false
    end
  end
  return count == #value
end

---@param file file*
---@param start string what has been read of it
---@return table
local function parse(file, start)
  start = start:gsub("^\u{feff}", "")
  if not start:find("^%s*{") and (start == "" or start:find("%S")) then
    check.fail("%s, and no JSON report; report:save writes one under a name that ends in .json",
      start == "" and "it is empty" or "it does not start with {")
  end
  local saved, problem = core.parse_json(start .. storage.read(file, "a"))
  saved = saved or check.fail("its JSON is damaged or cut short: %s", cells.text(problem))
  if saved.format ~= data.JSON_FORMAT then
    check.fail("it is JSON, but no luacuda report")
  end
  return saved
end

---@param saved table
local function validate(saved)
  expect(math.type(saved.version) == "integer" and saved.version >= 1, "version")
  if saved.version > data.JSON_VERSION then
    check.fail("it is of version %d, and this luacuda reads up to %d; upgrade it", saved.version, data.JSON_VERSION)
  end
  expect(is_list_of(saved.rows, function(row) return type(row) == "table" end), "rows")
  expect(type(saved.info) == "table" and pcall(tostring, setmetatable(saved.info, info.metatable)), "info")
  for _, key in ipairs(TEXTS) do
    expect(saved[key] == nil or type(saved[key]) == "string", key)
  end
  if saved.version >= 2 then
    expect(is_list_of(saved.parameters, function(key) return type(key) == "string" end), "parameters")
    expect(is_list_of(saved.columns, function(column)
      return type(column) == "table" and type(column[1]) == "string" and (column[2] == nil or cells.IS_UNIT[column[2]])
    end), "columns")
    expect(is_list_of(saved.yardsticks or {}, function(one)
      return type(one) == "table" and change.is_time(one.median) and change.is_time(one.bytes or 1)
    end), "yardsticks")
  end
end

--- Version 1 says neither what identifies a row nor what was shown.
---@param saved table
local function upgrade(saved)
  local parameters = identity.parameters({ rows = saved.rows })
  local is_present, keys = {}, identity.all_keys(saved.rows)
  for _, key in ipairs(keys) do
    is_present[key] = true
  end
  if is_present.median or is_present.time then
    keys = table.move(USUALLY_SHOWN, 1, #USUALLY_SHOWN, #parameters + 1, { table.unpack(parameters) })
  end
  saved.columns, saved.parameters = {}, is_present.median and parameters or nil
  for _, key in ipairs(keys) do
    saved.columns[#saved.columns + 1] = is_present[key] and { key, cells.UNITS[key] } or nil
    is_present[key] = nil
  end
end

---@param path any
---@return luacuda.Report
return function(path)
  check.path(path)
  return storage.reading(path, function(file, start)
    local saved = parse(file, start)
    validate(saved)
    if saved.version == 1 then
      upgrade(saved)
    end
    local loaded = { rows = saved.rows, columns = saved.columns, parameters = saved.parameters, info = saved.info }
    for _, key in ipairs(TEXTS) do
      loaded[key] = saved[key]
    end
    loaded.yardsticks = saved.version >= 2 and saved.yardsticks or nil
    loaded.modified = saved.commit and saved.modified == true
    return loaded
  end)
end
