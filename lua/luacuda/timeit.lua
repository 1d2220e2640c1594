--- cu.timeit: warms up, picks a loop count, and samples until the figure is steady.
local Probe = require("luacuda.probe")
local check = require("luacuda.check")
local core = require("luacuda.core")
local statistics = require("luacuda.statistics")
local units = require("luacuda.units")

local now = core.functions.now

local SAMPLE_SECONDS = 1e-3 -- long beside the clock, short beside the scheduler
local FEWEST_SAMPLES, STEADY_SAMPLES = 3, 20
local STEADY_WIDTH = 0.01 -- of the median's interval, over the median

---@class luacuda.Timing: luacuda.Summary
---@field queued number
---@field issue number
---@field gpu number?
---@field first number
---@field uploaded number
---@field downloaded number
---@field launches number
---@field peak integer
---@field samples integer
---@field loops integer
---@field devices string[]
local Timing = { __name = "luacuda.timing" }

---@return string
function Timing:__tostring()
  local time = units.time
  local text = ("%s a call (95%%: %s to %s; %d samples of %d)%s"):format(
    time(self.median), time(self.low), time(self.high), self.samples, self.loops,
    #self.devices > 0 and " on " .. table.concat(self.devices, ", ") or "")
  if not self.gpu then
    return text
  end
  local parts = { "GPU busy " .. time(self.gpu), "queued " .. time(self.queued), "issue " .. time(self.issue),
    ("%.4g launch%s"):format(self.launches, self.launches == 1 and "" or "es") }
  parts[#parts + 1] = self.uploaded > 0 and "uploaded " .. units.bytes(self.uploaded) or nil
  parts[#parts + 1] = self.downloaded > 0 and "downloaded " .. units.bytes(self.downloaded) or nil
  return text .. "\n" .. table.concat(parts, ", ")
end

---@class luacuda.TimeitOptions
---@field budget number? seconds
---@field loops integer?
---@field samples integer?
---@field cold boolean?

---@param fn any
---@param options any
---@return luacuda.TimeitOptions
local function validate(fn, options)
  local metatable = getmetatable(fn)
  check.that(type(fn) == "function" or type(metatable) == "table" and metatable.__call, "argument 1", "a function", fn)
  options = check.options(options, "budget", "loops", "samples", "cold")
  local budget = options.budget == nil and 0.5 or options.budget
  check.that(type(budget) == "number" and budget > 0 and budget < math.huge, "budget", "a positive number of seconds",
    budget)
  check.that(options.cold == nil or type(options.cold) == "boolean", "cold", "true or false", options.cold)
  return {
    budget = budget,
    loops = check.optional_count(options.loops, "loops"),
    samples = check.optional_count(options.samples, "samples"),
    cold = options.cold,
  }
end

--- Calls in growing batches for a tenth of the budget: clocks ramp up, and pools fill.
---@param probe luacuda.Probe
---@param budget number
---@return number seconds a call, roughly
local function warm_up(probe, budget)
  local loops, deadline = 1, now() + math.min(budget / 10, 0.02)
  local seconds = probe:drained(loops)
  while now() < deadline do
    loops = math.ceil(math.min(2 * loops, SAMPLE_SECONDS / math.max(seconds, 1e-9)))
    seconds = probe:drained(loops)
  end
  return math.max(seconds, 1e-9)
end

---@param times number[]
---@param options luacuda.TimeitOptions
---@param spent number seconds
---@param allowed number seconds
---@return boolean
local function has_enough(times, options, spent, allowed)
  if options.samples or #times < FEWEST_SAMPLES then
    return #times == options.samples
  elseif spent >= allowed then
    return true
  elseif #times % STEADY_SAMPLES ~= 0 or spent < allowed / 10 then
    return false
  end
  local summary = statistics.summarize(times)
  return summary.high - summary.low <= STEADY_WIDTH * summary.median
end

---@param probe luacuda.Probe
---@param loops integer
---@param options luacuda.TimeitOptions
---@return luacuda.Timing
local function sample(probe, loops, options)
  local times, issues = {}, {}
  local totals = { uploaded = 0, downloaded = 0, launches = 0 }
  local start, allowed = now(), options.budget * (probe.on_gpu and 0.7 or 0.9)
  repeat
    if options.cold then
      probe:flush_caches()
    end
    local before = core.counters()
    times[#times + 1], issues[#issues + 1] = probe:drained(loops)
    local after = core.counters()
    for name, total in pairs(totals) do
      totals[name] = total + after[name] - before[name]
    end
    probe:note_devices(before)
  until has_enough(times, options, now() - start, allowed)

  local timing = statistics.summarize(times) --[[@as luacuda.Timing]]
  timing.issue, timing.samples, timing.loops = statistics.median(issues), #times, loops
  for name, total in pairs(totals) do
    local each = total / (#times * loops)
    timing[name] = math.tointeger(each) or each
  end
  return timing
end

--- The median of up to `most` measurements, fewer if they outlast `allowed` seconds.
---@param most integer
---@param allowed number
---@param measure fun(): number
---@return number
local function median_within(most, allowed, measure)
  local values, deadline = {}, now() + allowed
  repeat
    values[#values + 1] = measure()
  until #values == most or now() > deadline
  return statistics.median(values)
end

---@param timing luacuda.Timing
---@param probe luacuda.Probe
---@param options luacuda.TimeitOptions
local function add_gpu_times(timing, probe, options)
  local allowed = options.budget / 10
  -- Long enough that the one wait at the end counts for little.
  local run = options.loops or math.max(2, math.min(1000, math.ceil(allowed / 5 / timing.median)))
  timing.queued = median_within(9, allowed, function()
    return probe:queued(run)
  end)
  local busy = median_within(15, allowed, function()
    if options.cold then
      probe:flush_caches()
    end
    return (probe:metered())
  end)
  timing.gpu = math.min(busy, timing.median) -- jobs on several streams may have overlapped
end

---@param fn function
---@param options luacuda.TimeitOptions?
---@return luacuda.Timing
return function(fn, options)
  options = check.arguments("timeit", validate, fn, options)
  local probe <close> = Probe.new(fn)
  local estimate = warm_up(probe, options.budget)
  local sample_seconds = math.min(SAMPLE_SECONDS, options.budget / 50)
  local loops = options.loops or options.cold and 1 or math.ceil(sample_seconds / estimate)
  local timing = sample(probe, loops, options)
  timing.first, timing.devices, timing.queued = probe.first, probe.devices, timing.median
  if probe.on_gpu then
    add_gpu_times(timing, probe, options)
  end
  collectgarbage() -- or garbage freed during the call would hide what it takes
  timing.peak = select(2, probe:metered())
  return setmetatable(timing, Timing)
end
