--- cu.profile: where one call's time goes, operation by operation, and what bounds it.
local Bounds = require("luacuda.measure.bounds")
local check = require("luacuda.check")
local core = require("luacuda.core")
local report = require("luacuda.report")
local statistics = require("luacuda.measure.statistics")
local units = require("luacuda.units")

local SHOWN = {
  "operation", "algorithm", "phase", "device", "calls", "time", "share", "gpu", "bytes", "of_ceiling", "ceiling",
  "bound",
}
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

---@param event table
---@param namesakes table<string, integer> how many compiled kernels have had each name
---@return table
local function new_row(event, namesakes)
  local count = event.code and (namesakes[event.name .. event.device] or 0) + 1 or 1
  namesakes[event.name .. event.device] = event.code and count or nil
  return {
    operation = count > 1 and ("%s #%d"):format(event.name, count) or event.name,
    phase = event.phase,
    device = event.device,
    dtype = event.dtype,
    algorithm = event.algorithm,
    is_compiled = event.code and true,
    calls = 0,
  }
end

---@param timeline table[]
---@return table[] rows the costliest first
---@return table<string, table> by_key the same rows, by what they have in common across calls
local function group(timeline)
  local rows, by_key, namesakes = {}, {}, {}
  for _, event in ipairs(timeline) do
    local key = table.concat(
      { event.phase, event.name, event.device, event.dtype or "", event.algorithm or "", event.code }, " ")
    if not by_key[key] then
      by_key[key] = new_row(event, namesakes)
      rows[#rows + 1] = by_key[key]
    end
    local row = by_key[key]
    row.calls = row.calls + 1
    for _, name in ipairs({ "time", "bytes", "operations", "arithmetic", "busy" }) do
      row[name] = (row[name] or 0) + (event[name] or 0)
    end
    if event.blocks and event.blocks > (row.blocks or 0) then
      row.blocks, row.threads = event.blocks, event.threads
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

---@param rows table[]
---@param total number
---@return string
local function kernel_verdict(rows, total)
  local kernels, small, calls = {}, 0, 0
  for _, row in ipairs(rows) do
    if row.phase == "kernels" then
      kernels[#kernels + 1] = row
      if row.bound == "launch" then
        small, calls = small + row.time, calls + row.calls
      end
    end
  end
  local top = kernels[1]
  if small >= top.time then
    return ("launch-bound: %s of the time starts %s"):format(
      units.percent(small / total), units.counted(calls, "small operation"))
  end
  local detail = ""
  if top.bound == "grid" then
    detail = (", whose %s of %s leave%s cores idle"):format(
      units.counted(top.blocks, "block"), units.counted(top.threads, "thread"), top.blocks == 1 and "s" or "")
  elseif top.ceiling == "matmul" or top.ceiling == top.bound then
    detail = (", at %s of the %s ceiling"):format(units.percent(top.of_ceiling), top.ceiling)
  end
  return ("%s-bound: %s of the time is in %s%s"):format(
    top.bound == "arithmetic" and "compute" or top.bound, units.percent(top.time / total), top.operation, detail)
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

---@param fn any
---@param given any
---@return { title: string?, samples: integer, flops: table<string, number> }
local function validate(fn, given)
  check.callable(fn, "argument 1")
  check.core(core.check_measurable)
  check.library("_G", "collectgarbage")
  given = check.options(given, "title", "samples", "flops")
  check.type(given.title or "", "title", "string")
  local flops = given.flops or {}
  check.that(type(flops) == "table", "flops", "a table of counts by kernel, such as {blur = 9e6}", flops)
  for name, count in pairs(flops) do
    check.that(type(count) == "number" and count > 0, ("flops['%s']"):format(name), "a positive number", count)
  end
  return { title = given.title, samples = check.optional_count(given.samples, "samples") or 1, flops = flops }
end

---@param rows table[]
---@param flops table<string, number>
local function add_flops(rows, flops)
  for name, count in pairs(flops) do
    local is_found = false
    for _, row in ipairs(rows) do
      if row.operation == name and row.phase == "kernels" then
        row.operations, is_found = count * row.calls, true
      end
    end
    if not is_found then
      check.fail("flops names '%s', but no kernel of that name ran", name)
    end
  end
end

--- Leaves the fields that users see.
---@param row table
---@param total number
local function tidy(row, total)
  row.share = row.time / total
  row.bytes = row.bytes > 0 and math.tointeger(row.bytes) or nil
  row.calls = row.phase ~= "lua" and row.calls or nil
  row.gpu = row.busy > 0 and row.busy or nil
  row.busy, row.is_compiled = nil, nil
end

---@param fn function
---@param options luacuda.ProfileOptions?
---@return luacuda.Report
return function(fn, options)
  local chosen = check.arguments("profile", validate, fn, options)
  core.settle_zeros()
  local calls = {}
  for i = 1, chosen.samples do
    calls[i] = trace_call(fn)
  end
  local call, bounds, total = most_typical(calls), Bounds.new(), 0
  local rows, timeline, disturbance = call.rows, call.timeline, call.disturbance
  check.arguments("profile", add_flops, rows, chosen.flops)
  local phases = { upload = 0, kernels = 0, download = 0, allocation = 0, compilation = 0, lua = 0 }
  for _, row in ipairs(rows) do
    phases[row.phase], total = phases[row.phase] + row.time, total + row.time
    bounds:judge(row)
  end
  for _, row in ipairs(rows) do
    tidy(row, total)
  end
  local result = report.new(rows, chosen.title, report.used_columns(rows, SHOWN))
  result.parameters = { "operation", "algorithm", "phase", "device", "dtype" }
  result.phases, result.time, result.timeline, result.verdict = phases, total, timeline, verdict(rows, phases, total)
  result.roofline = function() return bounds:roofline(rows) end -- it may have a ceiling to measure
  result.warning = disturbance and disturbance .. ", so these shares may mislead; profile it again"
    or bounds.disturbance and bounds.disturbance .. " while the ceilings were measured"
  return result
end
