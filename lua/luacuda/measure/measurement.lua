--- One function being timed: it warms up, picks a loop count, and takes samples when asked.
local Probe = require("luacuda.measure.probe")
local check = require("luacuda.check")
local complete_timing = require("luacuda.measure.timing")
local core = require("luacuda.core")
local samples = require("luacuda.measure.samples")
local statistics = require("luacuda.measure.statistics")

local now = core.functions.now

local SAMPLE_SECONDS = 1e-3 -- long beside the clock, short beside the scheduler
local FEWEST_SAMPLES, STEADY_SAMPLES = 3, 20
local STEADY_WIDTH = 0.01 -- of the median's interval, over the median
local LEAST_OVERTIME = 0.25 -- seconds: a scheduler takes about that long to sort threads out

---@class luacuda.Measurement
---@field samples luacuda.Sample[]
---@field is_sampling boolean? it stays so if the function raises
---@field private probe luacuda.Probe
---@field private options luacuda.TimeitOptions
---@field private loops integer
---@field private totals table<string, integer>
local Measurement = { FEWEST_ROUNDS = 6 } -- that give a ratio a 95% interval
Measurement.__index = Measurement

--- Checks the options that every way of timing takes, and passes the named others through.
---@param given any
---@param ... string
---@return any options
function Measurement.read_options(given, ...)
  check.core(core.check_measurable)
  check.library("_G", "collectgarbage")
  local options = { budget = 0.5 } ---@type table<string, any>
  for name, value in pairs(check.options(given, "budget", "loops", "samples", "cold", "setup", ...)) do
    options[name] = value
  end
  for _, name in ipairs({ "budget", "flops", "bytes" }) do
    local value = options[name]
    local is_amount = type(value) == "number" and value > 0 and value < math.huge
    check.that(value == nil or is_amount or options.case and name ~= "budget" and type(value) == "function", name,
      "a positive number", value)
  end
  check.optional_boolean(options.cold, "cold")
  check.callable(options.setup or now, "setup")
  options.loops = check.optional_count(options.loops, "loops")
  options.samples = check.optional_count(options.samples, "samples")
  return options
end

--- Calls in growing batches for a tenth of the budget: clocks ramp up, and pools fill.
---@param probe luacuda.Probe
---@param budget number
---@return number seconds a call and its set-up, roughly
local function warm_up(probe, budget)
  local function time(loops)
    local start = now()
    probe:drained(loops)
    return (now() - start) / loops
  end
  local loops, deadline = 1, now() + math.min(budget / 10, 0.02)
  local seconds = time(loops)
  while now() < deadline do
    loops = math.ceil(math.min(2 * loops, SAMPLE_SECONDS / math.max(seconds, 1e-9)))
    seconds = math.min(seconds, time(loops)) -- a stall must not set the loop count
  end
  return math.max(seconds, 1e-9)
end

---@param fn function
---@param options luacuda.TimeitOptions
---@param checker luacuda.Checker? sees what the first call returns
---@return luacuda.Measurement
function Measurement.new(fn, options, checker)
  core.settle_zeros()
  local probe = Probe.new(fn, options.setup, checker)
  local estimate = warm_up(probe, not (options.loops and options.samples) and options.budget or 0)
  local self = setmetatable({
    probe = probe,
    options = options,
    loops = options.loops or options.cold and 1 or math.ceil(math.min(SAMPLE_SECONDS, options.budget / 50) / estimate),
  }, Measurement)
  self:forget_samples()
  return self
end

function Measurement:forget_samples()
  self.samples = {}
  self.totals = { uploaded = 0, downloaded = 0, launches = 0, compilations = 0, blas_products = 0 }
end

function Measurement:sample()
  local probe = self.probe
  if self.options.cold then
    probe:flush_caches()
  end
  local before = probe:counters()
  self.is_sampling = true
  table.insert(self.samples, probe:watched(probe.drained, self.loops))
  self.is_sampling = false
  local after = probe:counters()
  for name, total in pairs(self.totals) do
    self.totals[name] = total + after[name] - before[name]
  end
  probe:note_devices(before)
end

---@param measurements luacuda.Measurement[]
---@return boolean
local function are_steady(measurements)
  for _, measurement in ipairs(measurements) do
    local summary = samples.summarize(measurement.samples)
    if summary.samples - summary.discarded < STEADY_SAMPLES / 2 or summary.disturbed then
      return false
    elseif summary.high - summary.low > STEADY_WIDTH * summary.median then
      return false
    end
  end
  return true
end

--- The fewest rounds in which one of them and the first were both undisturbed.
---@param measurements luacuda.Measurement[]
---@return integer
local function clean_rounds(measurements)
  local fewest = math.maxinteger
  for _, measurement in ipairs(measurements) do
    fewest = math.min(fewest, #samples.ratios(measurements[1].samples, measurement.samples))
  end
  return fewest
end

--- Samples each in every round, so that drift touches all alike. The order turns from round to
--- round, so that none always runs first. Each has the whole budget, and as much again to make up
--- for disturbed samples.
---@param measurements luacuda.Measurement[]
function Measurement.sample_in_turn(measurements)
  local options, count, start = measurements[1].options, #measurements, now()
  local allowed = 0.8 * options.budget * count
  local fewest = count > 1 and Measurement.FEWEST_ROUNDS or FEWEST_SAMPLES
  local function is_enough(round)
    local spent = now() - start
    if spent >= allowed then
      return spent >= allowed + math.max(allowed, LEAST_OVERTIME) or clean_rounds(measurements) >= fewest
    end
    return round % STEADY_SAMPLES == 0 and spent >= allowed / 10 and are_steady(measurements)
  end
  for round = 1, options.samples or math.maxinteger do
    for turn = 1, count do
      measurements[(round + turn) % count + 1]:sample()
    end
    if not options.samples and round >= fewest and is_enough(round) then
      return
    end
  end
end

--- Up to `most` readings, fewer if they outlast `allowed` seconds.
---@generic T
---@param most integer
---@param allowed number
---@param read fun(): T
---@return T[]
local function readings_within(most, allowed, read)
  local readings, deadline = {}, now() + allowed
  repeat
    readings[#readings + 1] = read()
  until #readings == most or now() > deadline
  return readings
end

---@private
---@param timing luacuda.Timing
function Measurement:add_queued_time(timing)
  local probe, options = self.probe, self.options
  local allowed = options.budget / 10
  -- Long enough that the one wait at the end counts for little.
  local run = options.loops or math.max(2, math.min(1000, math.ceil(allowed / 5 / timing.median)))
  local queued = samples.summarize(readings_within(9, allowed, function()
    return probe:watched(probe.queued, run)
  end))
  timing.queued = queued.disturbed and math.min(queued.median, timing.median) or queued.median
end

---@private
---@param timing luacuda.Timing
function Measurement:add_busy_time(timing)
  local probe, options = self.probe, self.options
  local busy = statistics.median(readings_within(15, options.budget / 10, function()
    if options.cold then
      probe:flush_caches()
    end
    return (probe:metered())
  end))
  timing.gpu = math.min(busy, timing.median) -- jobs on several streams may have overlapped
end

---@return luacuda.Timing
function Measurement:finish()
  local timing = samples.summarize(self.samples)
  timing.loops, timing.first, timing.devices = self.loops, self.probe.first, self.probe.devices
  timing.queued = timing.median
  for _, name in ipairs({ "uploaded", "downloaded", "launches", "compilations" }) do
    local each = self.totals[name] / (#self.samples * self.loops)
    timing[name] = math.tointeger(each) or each
  end
  if self.probe.on_gpu and not self.options.setup then -- calls with a set-up between them cannot queue
    self:add_queued_time(timing)
  end
  if self.probe.on_gpu then
    self:add_busy_time(timing)
  end
  collectgarbage() -- or garbage freed during the call would hide what it takes
  local float64_jobs = self.probe:counters().float64_jobs
  local _, peak, traffic = self.probe:metered()
  timing.peak, timing.traffic = peak, traffic
  local used = { blas = self.totals.blas_products > 0, float64 = self.probe:counters().float64_jobs > float64_jobs }
  return complete_timing(timing, self.options, used)
end

function Measurement:__close()
  self.probe:release()
end

return Measurement
