--- new:diff(old): matches two reports' rows, and says how each has changed.
local change = require("luacuda.report.change")
local check = require("luacuda.check")
local identity = require("luacuda.report.identity")
local info = require("luacuda.info")
local units = require("luacuda.units")
local yardsticks = require("luacuda.measure.yardsticks")

local CHANGES = { "slower", "faster", "same", "unclear", "added", "removed" }
local COLUMNS = { { "old", "time" }, { "new", "time" }, { "ratio" }, { "ratio_low" }, { "ratio_high" }, { "change" } }
local MOST_SHOWN_KEYS = 4
local NOTABLE_SHIFT = 1.15

--- Those with a time, as their `median`, and those that failed. A profile's rows come from a single call, so they
--- count only where there are no others.
---@param report luacuda.Report
---@return table[]
local function timed_rows(report)
  local timed, profiled = {}, {}
  for _, row in ipairs(report.rows) do
    local time, failure = change.time_of(row), change.failure_of(row)
    if time or failure then
      local view = setmetatable({ median = time or false, failure = failure or false }, { __index = row })
      table.insert(row.phase and row.share and not row.median and profiled or timed, view)
    end
  end
  return timed[1] and timed or profiled
end

---@param declared string[][] each report's parameters
---@param new_rows table[]
---@param old_rows table[]
---@return string[]
local function matching_keys(declared, new_rows, old_rows)
  local keys, seen = {}, {}
  for _, parameters in ipairs(declared) do
    for _, key in ipairs(parameters) do
      local counts = not identity.IS_PLACE[key] or identity.varies(new_rows, key) or identity.varies(old_rows, key)
      keys[#keys + 1] = counts and not seen[key] and key or nil
      seen[key] = true
    end
  end
  return keys
end

---@param side string
---@param row table?
---@return string?
local function problem_of(side, row)
  local problem = row and (row.failure or row.disturbed)
  return problem and side .. ": " .. tostring(problem) or nil
end

---@param new table?
---@param old table?
---@param keys string[]
---@param shifts luacuda.SpeedShift[]
---@return table
local function compared(new, old, keys, shifts)
  local source = new or old or {}
  local row = { case = identity.describe(source, keys) }
  for _, key in ipairs(keys) do
    row[key] = source[key]
  end
  row.new, row.old = new and new.median or nil, old and old.median or nil
  row.failure = new and old and old.median and new.failure or nil
  row.change = not old and "added" or not new and "removed" or "unclear"
  for key, value in pairs(new and old and row.new and row.old and change.between(new, old, shifts) or {}) do
    row[key] = value
  end
  row.warning = problem_of("new", new) or problem_of("old", old)
  return row
end

---@param rows table[]
---@return string
local function tally(rows)
  local parts = {}
  for _, word in ipairs(CHANGES) do
    local count = 0
    for _, row in ipairs(rows) do
      count = count + (row.change == word and 1 or 0)
    end
    parts[#parts + 1] = count > 0 and count .. " " .. word or nil
  end
  return table.concat(parts, ", ") .. "."
end

---@param machine luacuda.Info
---@return table<string, any>
local function traits(machine)
  local gpus = {}
  for i, gpu in ipairs(machine.gpus) do
    gpus[i] = gpu.name
  end
  return { CPU = machine.cpu, threads = machine.threads, vectors = machine.vector, GPU = table.concat(gpus, " and "),
    OpenBLAS = machine.openblas, ["OpenBLAS kernels"] = machine.openblas_core, CUDA = machine.toolkit,
    driver = machine.driver }
end

---@param new luacuda.Info
---@param old luacuda.Info
---@return string?
local function machine_difference(new, old)
  local now, before, parts = traits(new), traits(old), {}
  local function text(value)
    return (value or "") == "" and "none" or tostring(value)
  end
  for _, name in ipairs(identity.all_keys({ now, before })) do
    if now[name] ~= before[name] then
      parts[#parts + 1] = ("%s was %s, and is %s"):format(name, text(before[name]), text(now[name]))
    end
  end
  return parts[1] and "the machines differ: " .. table.concat(parts, "; ")
end

---@param shifts luacuda.SpeedShift[]
---@return string?
local function speed_difference(shifts)
  local parts = {}
  for _, shift in ipairs(shifts) do
    local is_notable = shift.ratio > NOTABLE_SHIFT or shift.ratio < 1 / NOTABLE_SHIFT
    parts[#parts + 1] = is_notable and ("%s at %s"):format(units.versus(shift.ratio, 1), shift.name) or nil
  end
  return parts[1] and "the machine itself was " .. table.concat(parts, ", ") .. "; the intervals allow for that"
end

---@param rows table[]
---@param keys string[]
---@return luacuda.Column[]
local function columns_for(rows, keys)
  local columns = {}
  for i, key in ipairs((#keys == 0 or #keys > MOST_SHOWN_KEYS) and { "case" } or keys) do
    columns[i] = { key }
  end
  table.move(COLUMNS, 1, #COLUMNS, #columns + 1, columns)
  for _, row in ipairs(rows) do
    if row.warning then
      table.insert(columns, { "warning" })
      break
    end
  end
  return columns
end

---@param new luacuda.Report
---@param old luacuda.Report
---@return luacuda.Report
return function(new, old)
  local new_rows, old_rows = timed_rows(new), timed_rows(old)
  if not (new_rows[1] or old_rows[1]) then
    check.fail("neither report has a row with a median or a time")
  end
  local keys = matching_keys({ identity.parameters(new), identity.parameters(old) }, new_rows, old_rows)
  local shifts = yardsticks.shifts(new.yardsticks, old.yardsticks)
  local old_names, unmatched, rows, is_rough = identity.of_each(old_rows, keys), {}, {}, false
  for i, name in ipairs(old_names) do
    unmatched[name] = old_rows[i]
  end
  for i, name in ipairs(identity.of_each(new_rows, keys)) do
    local earlier = unmatched[name]
    rows[i], unmatched[name] = compared(new_rows[i], earlier, keys, shifts), nil
    is_rough = is_rough or rows[i].ratio and not (change.is_pooled(new_rows[i]) and change.is_pooled(earlier))
  end
  for _, name in ipairs(old_names) do
    rows[#rows + 1] = unmatched[name] and compared(nil, unmatched[name], keys, shifts)
  end
  local machines = machine_difference(new.info or info.read(), old.info or info.read())
  local warnings = { machines or speed_difference(shifts) }
  warnings[#warnings + 1] = old.warning and "old: " .. old.warning
  warnings[#warnings + 1] = new.warning and "new: " .. new.warning
  local advice = " Processes drift by up to 15%; `luacuda run --repeat 5` on both sides finds smaller changes."
  return {
    rows = rows,
    columns = columns_for(rows, keys),
    parameters = keys[1] and keys or { "case" },
    title = new.title,
    verdict = tally(rows) .. (is_rough and advice or ""),
    warning = warnings[1] and table.concat(warnings, "; "),
  }
end
