--- The rows of `luacuda run`'s report.json: every table of every script, and the pooling of several processes'.
local change = require("luacuda.report.change")
local identity = require("luacuda.report.identity")
local report = require("luacuda.report")
local statistics = require("luacuda.measure.statistics")
local yardsticks = require("luacuda.measure.yardsticks")

local SHOWN = { "median", "low", "high", "warning", "error" }

local results = { UNFINISHED = "the run did not finish, so rows are missing" }

--- The record's reports, each with the rows that no earlier one has, and then its other timings.
---@param record luacuda.Record
---@return { title: string, rows: table[], parameters: string[], warning: string? }[]
local function tables_of(record)
  local tables, is_taken, untitled = {}, {}, 0
  for _, entry in ipairs(record.entries) do
    local source, rows = entry.report and (entry.report.source or entry.report), {}
    for _, row in ipairs(source and not source.is_timed_once and source.rows or {}) do
      rows[#rows + 1] = not is_taken[row] and row or nil
      is_taken[row] = true
    end
    if source and rows[1] then
      untitled = untitled + (source.title and 0 or 1)
      local title, parameters = source.title or ("table " .. untitled), identity.parameters(source)
      tables[#tables + 1] = { title = title, rows = rows, parameters = parameters, warning = source.warning }
    end
  end
  local loose = {}
  for _, timing in ipairs(record.timings) do
    if not is_taken[timing] then
      timing.label = timing.label or ("timeit %d"):format(#loose + 1)
      loose[#loose + 1] = timing
    end
  end
  tables[#tables + 1] = loose[1] and { title = "timings", rows = loose, parameters = { "label" } }
  return tables
end

---@param list string[] to be added to
---@param keys string[]
local function add_new_keys(list, keys)
  for _, key in ipairs(keys) do
    local is_new = true
    for _, known in ipairs(list) do
      is_new = is_new and known ~= key
    end
    list[#list + 1] = is_new and key or nil
  end
end

--- One report, whose rows say which `experiment` and `table` they are from.
---@param records luacuda.Record[]
---@return luacuda.Report
function results.gather(records)
  local rows, parameters = {}, { "experiment", "table" }
  for _, record in ipairs(records) do
    for _, source in ipairs(tables_of(record)) do
      local has_times = false
      for _, row in ipairs(source.rows) do
        local copy = { experiment = record.name, table = source.title, warning = source.warning }
        for key, value in pairs(row) do
          copy[key] = value
        end
        rows[#rows + 1] = copy
        has_times = has_times or change.time_of(row) ~= nil or change.failure_of(row) ~= nil
      end
      add_new_keys(parameters, has_times and source.parameters or {})
    end
  end
  return report.over(rows, nil, parameters, SHOWN)
end

--- Only a timing has samples; a row of the user's own may use those names for anything.
---@param row table to be added to
---@param versions table[]
local function pool_samples(row, versions)
  local times, samples = {}, 0
  for _, version in ipairs(versions) do
    if type(version.times) ~= "table" or not change.is_time(version.times[1]) or not math.type(version.samples) then
      return
    end
    table.move(version.times, 1, #version.times, #times + 1, times)
    samples = samples + version.samples
  end
  local summary = statistics.summarize(times)
  row.mean, row.stdev, row.min, row.max = summary.mean, summary.stdev, summary.min, summary.max
  row.times, row.samples, row.discarded = times, samples, samples - #times
end

--- The last process's row, with the times of all. Disturbed ones are left out, if enough others remain.
---@param versions table[] of one row
---@return table
local function pooled(versions)
  local timed, clean = {}, {}
  for _, row in ipairs(versions) do
    if change.failure_of(row) then
      return row
    end
    timed[#timed + 1] = change.is_time(row.median) and row or nil
    clean[#clean + 1] = change.is_time(row.median) and not row.disturbed and row or nil
  end
  if not timed[2] then
    return timed[1] or versions[#versions]
  end
  local used = #clean >= change.FEWEST_PROCESSES and clean or timed
  local row, medians = clean[#clean] or timed[#timed], {}
  for i, version in ipairs(used) do
    medians[i] = version.median
    row.disturbed = row.disturbed or 2 * #clean <= #timed and version.disturbed or nil
  end
  local summary = statistics.summarize(medians)
  for _, key in ipairs(row.loops and { "rate", "bandwidth" } or {}) do
    row[key] = type(row[key]) == "number" and row[key] * row.median / summary.median or row[key]
  end
  pool_samples(row, used)
  row.medians, row.median, row.low, row.high = medians, summary.median, summary.low, summary.high
  row.warning = row.disturbed or row.warning
  return row
end

---@param runs luacuda.Report[] one from each process
---@return luacuda.Report
function results.pool(runs)
  local parameters, names, versions, machines = {}, {}, {}, {}
  for i, run in ipairs(runs) do
    machines[i] = run.yardsticks or {}
    add_new_keys(parameters, run.parameters)
  end
  for _, run in ipairs(runs) do
    for i, name in ipairs(identity.of_each(run.rows, parameters)) do
      names[#names + 1] = not versions[name] and name or nil
      versions[name] = versions[name] or {}
      table.insert(versions[name], run.rows[i])
    end
  end
  local rows = {}
  for i, name in ipairs(names) do
    rows[i] = pooled(versions[name])
  end
  local whole = report.over(rows, nil, parameters, SHOWN)
  whole.yardsticks = yardsticks.pool(machines)
  return whole
end

--- The pooled times, for people.
---@param whole luacuda.Report
---@param processes integer
---@return luacuda.Report
function results.summary(whole, processes)
  local timed, keys, rows = {}, {}, {}
  for _, row in ipairs(whole.rows) do
    timed[#timed + 1] = row.medians and row
  end
  for _, key in ipairs(whole.parameters) do
    keys[#keys + 1] = (not identity.IS_PLACE[key] or identity.varies(timed, key)) and key or nil
  end
  for i, row in ipairs(timed) do
    rows[i] = { case = identity.describe(row, keys), median = row.median, low = row.low, high = row.high }
    rows[i].warning = row.disturbed
  end
  return report.over(rows, ("Over %d processes"):format(processes), { "case" }, SHOWN)
end

return results
