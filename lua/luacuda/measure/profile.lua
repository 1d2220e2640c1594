--- cu.profile: where one call's time goes, operation by operation, and what bounds it.
local ceilings = require("luacuda.measure.ceilings")
local check = require("luacuda.check")
local core = require("luacuda.core")
local report = require("luacuda.report")
local statistics = require("luacuda.measure.statistics")
local units = require("luacuda.units")

local NEGLIGIBLE_TIME = 1e-6 -- so that a short row which only some calls have counts for little

--- Lays the events end to end, without the time that measuring took, and adds the gaps as Lua's.
--- On a GPU an operation takes as long as the slower of queueing it and running it.
---@param events luacuda.Event[]
---@param seconds number
---@return table[] timeline
local function lay_out(events, seconds)
  table.sort(events, function(a, b) return a.start < b.start end)
  local timeline, clock, accounted = {}, 0, 0
  local function add(event, time)
    event.start, event.time, clock = clock, time, clock + time
    timeline[#timeline + 1] = event
  end
  local function add_lua_until(moment)
    if moment > accounted then
      add({ phase = "lua", name = "Lua", device = "cpu", bytes = 0, operations = 0, busy = 0 }, moment - accounted)
      accounted = moment
    end
  end
  for _, event in ipairs(events) do
    add_lua_until(event.start)
    accounted = accounted + event.host
    if event.phase ~= "measuring" then
      add(event, math.max(event.host, event.busy))
    end
  end
  add_lua_until(seconds)
  return timeline
end

---@param timeline table[]
---@return table[] rows the costliest first
---@return table<string, table> by_key the same rows, by what they have in common across calls
local function group(timeline)
  local rows, by_key = {}, {}
  for _, event in ipairs(timeline) do
    local key = table.concat({ event.phase, event.name, event.device, event.dtype or "", event.algorithm }, " ")
    if not by_key[key] then
      by_key[key] = { operation = event.name, phase = event.phase, device = event.device, dtype = event.dtype,
        algorithm = event.algorithm, calls = 0, time = 0, bytes = 0, operations = 0, busy = 0 }
      rows[#rows + 1] = by_key[key]
    end
    local row = by_key[key]
    row.calls = row.calls + 1
    for _, name in ipairs({ "time", "bytes", "operations", "busy" }) do
      row[name] = row[name] + event[name]
    end
  end
  table.sort(rows, function(a, b) return a.time > b.time end)
  return rows, by_key
end

---@class luacuda.TracedCall
---@field timeline table[]
---@field rows table[]
---@field by_key table<string, table>
---@field disturbance string?

---@param fn function
---@return luacuda.TracedCall
local function trace_call(fn)
  core.functions.sync()
  collectgarbage() -- or older garbage would be freed on this call's time
  local disturbance, events, seconds = core.watch(core.trace, fn)
  local timeline = lay_out(events, seconds)
  local rows, by_key = group(timeline)
  return { timeline = timeline, rows = rows, by_key = by_key, disturbance = disturbance }
end

--- The call whose rows are nearest to their medians, and an undisturbed one if there is any.
---@param calls luacuda.TracedCall[]
---@return luacuda.TracedCall
local function most_typical(calls)
  local keys, distances = {}, {}
  for _, call in ipairs(calls) do
    distances[call] = 0
    for key in pairs(call.by_key) do
      keys[key] = true
    end
  end
  for key in pairs(keys) do
    local logs = {}
    for i, call in ipairs(calls) do
      local row = call.by_key[key]
      logs[i] = math.log(NEGLIGIBLE_TIME + (row and row.time or 0))
    end
    local median = statistics.median(logs)
    for i, call in ipairs(calls) do
      distances[call] = distances[call] + (logs[i] - median) ^ 2
    end
  end
  table.sort(calls, function(a, b)
    if (a.disturbance == nil) ~= (b.disturbance == nil) then
      return a.disturbance == nil
    end
    return distances[a] < distances[b]
  end)
  return calls[1]
end

--- Reads ceilings, each once, and notes in `.disturbance` what disturbed any of them.
---@return table
local function ceiling_reader()
  local known = {}
  return setmetatable({}, {
    __call = function(self, name, device, dtype)
      local key = table.concat({ name, device, dtype }, " ")
      if not known[key] then
        local ceiling, disturbance = ceilings.one(name, device, dtype)
        known[key], self.disturbance = ceiling, self.disturbance or disturbance
      end
      return known[key]
    end,
  })
end

--- Finds the ceiling that allows the row the least speed, and how near to it the row came.
---@param row table
---@param ceiling table from ceiling_reader
local function add_ceiling(row, ceiling)
  local floors = {}
  if row.phase == "upload" or row.phase == "download" then
    floors.link = row.bytes / ceiling("link", row.device)
  elseif row.phase == "kernels" then
    floors.memory = row.bytes / ceiling("memory", row.device)
    floors.matmul = row.dtype and row.operations / ceiling("matmul", row.device, row.dtype)
  else
    return
  end
  floors.launch = row.calls * ceiling("launch", row.device)
  for name, floor in pairs(floors) do
    if not row.ceiling or floor / row.time > row.of_ceiling then
      row.ceiling, row.of_ceiling = name, floor / row.time
    end
  end
end

---@param rows table[]
---@param total number
---@return string
local function kernel_verdict(rows, total)
  local kernels, small, calls = {}, 0, 0
  for _, row in ipairs(rows) do
    if row.phase == "kernels" then
      kernels[#kernels + 1] = row
      if row.ceiling == "launch" and row.of_ceiling > 0.6 then
        small, calls = small + row.time, calls + row.calls
      end
    end
  end
  local top = kernels[1]
  if small >= top.time then
    return ("launch-bound: %s of the time starts %s"):format(
      units.percent(small / total), units.counted(calls, "small operation"))
  end
  local streams = top.ceiling == "memory" and top.of_ceiling >= 0.3
  local against = (streams or top.ceiling == "matmul")
    and (", at %s of the %s ceiling"):format(units.percent(top.of_ceiling), top.ceiling)
  return ("%s-bound: %s of the time is in %s%s"):format(
    streams and "memory" or "compute", units.percent(top.time / total), top.operation, against or "")
end

---@param rows table[]
---@param phases table<string, number>
---@param total number
---@return string
local function verdict(rows, phases, total)
  local transfer, moved = phases.upload + phases.download, 0
  for _, row in ipairs(rows) do
    moved = moved + ((row.phase == "upload" or row.phase == "download") and row.bytes or 0)
  end
  local most = math.max(transfer, phases.kernels, phases.allocation, phases.compilation, phases.lua)
  local share = units.percent(most / total)
  return most == phases.lua and ("Lua-bound: %s of the time is spent outside the library's operations"):format(share)
    or most == transfer and ("transfer-bound: %s of the time moves %s"):format(share, units.bytes(moved))
    or most == phases.allocation
      and ("allocation-bound: %s of the time gets memory; reuse arrays with out ="):format(share)
    or most == phases.compilation
      and ("compilation-bound: %s of the time compiles and loads, once; profile it again"):format(share)
    or kernel_verdict(rows, total)
end

---@param fn function
---@param options { title: string?, samples: integer? }?
---@return luacuda.Report
return function(fn, options)
  local chosen = check.arguments("profile", function()
    check.callable(fn, "argument 1")
    check.core(core.check_measurable)
    check.library("_G", "collectgarbage")
    local given = check.options(options, "title", "samples")
    check.type(given.title or "", "title", "string")
    return { title = given.title, samples = check.optional_count(given.samples, "samples") or 1 }
  end)
  local calls = {}
  for i = 1, chosen.samples do
    calls[i] = trace_call(fn)
  end
  local call, ceiling, total = most_typical(calls), ceiling_reader(), 0
  local rows, timeline, disturbance = call.rows, call.timeline, call.disturbance
  local phases = { upload = 0, kernels = 0, download = 0, allocation = 0, compilation = 0, lua = 0 }
  for _, row in ipairs(rows) do
    phases[row.phase], total = phases[row.phase] + row.time, total + row.time
    add_ceiling(row, ceiling)
  end
  for _, row in ipairs(rows) do
    row.share, row.bytes = row.time / total, row.bytes > 0 and math.tointeger(row.bytes) or nil
    row.calls, row.gpu, row.busy = row.phase ~= "lua" and row.calls or nil, row.busy > 0 and row.busy or nil, nil
  end
  local columns = {
    "operation", "algorithm", "phase", "device", "calls", "time", "share", "gpu", "bytes", "of_ceiling", "ceiling",
  }
  local result = report.new(rows, chosen.title, report.used_columns(rows, columns))
  result.phases, result.time, result.timeline, result.verdict = phases, total, timeline, verdict(rows, phases, total)
  result.warning = disturbance and disturbance .. ", so these shares may mislead; profile it again"
    or ceiling.disturbance and ceiling.disturbance .. " while the ceilings were measured"
  return result
end
