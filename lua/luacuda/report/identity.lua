--- A report's keys, and which of them tell one row from another.
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")

--- Fields that are results in any row, and those that are so only in a profile's: a sweep may vary `bytes`.
local RESULTS = {}
for name in ([[median mean stdev min max low high queued issue gpu first uploaded downloaded peak traffic rate bandwidth
  launches compilations samples discarded disturbed loops devices medians warning error verdict speedup speedup_low
  speedup_high different checked results]]):gmatch("%S+") do
  RESULTS[name] = "always"
end
for name in ("time share bytes of_ceiling calls operations arithmetic ceiling bound blocks threads"):gmatch("%S+") do
  RESULTS[name] = "with no median"
end

---@param rows table[]
---@param key string
---@return boolean
local function is_result(rows, key)
  for _, row in ipairs(rows) do
    if row.median then
      return RESULTS[key] == "always" or key == "times" and type(row.times) == "table"
    end
  end
  return RESULTS[key] ~= nil
end

local identity = {}

--- The keys that `luacuda run` adds. They count only if they vary, so that a file may be compared with a renamed one.
identity.IS_PLACE = { experiment = true, table = true }

---@param report luacuda.Report
---@return string[]
function identity.shown(report)
  local keys = {}
  for i, column in ipairs(report.columns) do
    keys[i] = column[1]
  end
  return keys
end

---@param report luacuda.Report
---@param key string
---@return string?
function identity.unit(report, key)
  for _, column in ipairs(report.columns) do
    if column[1] == key then
      return column[2]
    end
  end
  return cells.UNITS[key]
end

--- Every key of any row, in order.
---@param rows table[]
---@return string[]
function identity.all_keys(rows)
  local keys, seen = {}, {}
  for _, row in ipairs(rows) do
    for key in pairs(row) do
      if type(key) == "string" and not seen[key] then
        keys[#keys + 1], seen[key] = key, true
      end
    end
  end
  table.sort(keys, c_locale.less)
  return keys
end

--- A user's key or list of keys, as a list.
---@param report luacuda.Report
---@param given any
---@param what string
---@return string[]
function identity.read_keys(report, given, what)
  local keys = type(given) == "table" and given or { given }
  check.that(keys[1] ~= nil, what, "a key or a list of keys", given)
  for _, key in ipairs(keys) do
    check.that(type(key) == "string", what, "a key or a list of keys", key)
    local is_present = false
    for _, row in ipairs(report.rows) do
      is_present = is_present or row[key] ~= nil
    end
    if not is_present then
      check.fail("no row has '%s'; the columns are %s", cells.text(key), cells.text(identity.shown(report)))
    end
  end
  return keys
end

--- Text that is equal for equal values, in any process, saved or not.
---@param value any
---@return string
local function spelled(value)
  if type(value) == "number" then
    return tostring(math.tointeger(value) or c_locale.number("%a", value))
  elseif type(value) ~= "table" then
    return (cells.valid(tostring(value)):gsub(": 0x%x+$", ""))
  end
  local entries = {}
  for key, entry in pairs(value) do
    entries[#entries + 1] = spelled(key) .. "=" .. (type(entry) == "table" and cells.raw(entry) or spelled(entry))
  end
  table.sort(entries, c_locale.less)
  return "{" .. table.concat(entries, ",") .. "}"
end

--- The same for rows that agree in those keys.
---@param row table
---@param keys string[]
---@return string
function identity.of(row, keys)
  local parts = {}
  for i, key in ipairs(keys) do
    parts[i] = spelled(row[key])
  end
  return table.concat(parts, "\0")
end

--- One a row. Rows that agree in the keys are told apart by their order.
---@param rows table[]
---@param keys string[]
---@return string[]
function identity.of_each(rows, keys)
  local names, counts = {}, {}
  for i, row in ipairs(rows) do
    local name = identity.of(row, keys)
    counts[name] = (counts[name] or 0) + 1
    names[i] = name .. "\0" .. counts[name]
  end
  return names
end

---@param rows table[]
---@param keys string[]
---@return integer
local function count_distinct(rows, keys)
  local count, seen = 0, {}
  for _, row in ipairs(rows) do
    local name = identity.of(row, keys)
    count = count + (seen[name] and 0 or 1)
    seen[name] = true
  end
  return count
end

---@param rows table[]
---@param key string
---@return boolean
function identity.varies(rows, key)
  return count_distinct(rows, { key }) > 1
end

--- Such as "cpu, n = 8".
---@param row table
---@param keys string[]
---@param report luacuda.Report? for their units
---@return string
function identity.describe(row, keys, report)
  local parts = {}
  for _, key in ipairs(keys) do
    local text = cells.text(row[key], report and identity.unit(report, key))
    if row[key] ~= nil then
      parts[#parts + 1] = type(row[key]) == "string" and text or cells.text(key) .. " = " .. text
    end
  end
  return table.concat(parts, ", ")
end

--- Whether a key that nobody has declared looks like a name or a setting, and not like a result.
---@param rows table[]
---@param key string
---@return boolean
function identity.may_identify(rows, key)
  if is_result(rows, key) then
    return false
  end
  for _, row in ipairs(rows) do
    if type(row[key]) == "number" then
      return count_distinct(rows, { key }) <= #rows / 2
    end
  end
  return true
end

--- The keys that identify a row: as declared, or else its label, or else what is no result and no fraction. A key
--- with fractions counts only if it tells more rows apart.
---@param report { rows: table[], parameters: string[]? }
---@return string[]
function identity.parameters(report)
  local rows = report.rows
  if report.parameters or rows[1] and rows[1].label ~= nil and count_distinct(rows, { "label" }) == #rows then
    return report.parameters or { "label" }
  end
  local keys, fractional = {}, {}
  for _, key in ipairs(identity.all_keys(rows)) do
    local has_fraction = false
    for _, row in ipairs(rows) do
      has_fraction = has_fraction or type(row[key]) == "number" and not math.tointeger(row[key])
    end
    if not is_result(rows, key) then
      table.insert(has_fraction and fractional or keys, key)
    end
  end
  for _, key in ipairs(fractional) do
    local before = count_distinct(rows, keys)
    keys[#keys + 1] = key
    keys[#keys] = count_distinct(rows, keys) > before and key or nil
  end
  return keys
end

return identity
