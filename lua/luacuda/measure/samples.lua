--- One function's samples, each with what disturbed it, if anything did.
local statistics = require("luacuda.measure.statistics")

local FEWEST_CLEAN = 3

---@alias luacuda.Sample { time: number, issue: number, disturbance: string? }

local samples = {}

--- One field of each undisturbed sample, or with `all` of every one.
---@param list luacuda.Sample[]
---@param field "time"|"issue"
---@param all boolean?
---@return number[]
local function values_of(list, field, all)
  local values = {}
  for _, sample in ipairs(list) do
    if all or not sample.disturbance then
      values[#values + 1] = sample[field]
    end
  end
  return values
end

--- The commonest disturbance, if too few samples escaped to stand for the rest.
---@param list luacuda.Sample[]
---@return string?
local function disturbance_of(list)
  local clean = #values_of(list, "time")
  if clean >= FEWEST_CLEAN or 2 * clean > #list then
    return nil
  end
  local counts, commonest = {}, nil
  for _, sample in ipairs(list) do
    local cause = sample.disturbance
    if cause then
      counts[cause] = (counts[cause] or 0) + 1
      commonest = counts[cause] > (counts[commonest] or 0) and cause or commonest
    end
  end
  return commonest
end

--- The summary of the undisturbed samples, or of all if those are too few.
---@param list luacuda.Sample[]
---@return luacuda.Timing
function samples.summarize(list)
  local disturbance = disturbance_of(list)
  local times = values_of(list, "time", disturbance ~= nil)
  local timing = statistics.summarize(times) --[[@as luacuda.Timing]]
  timing.times = times
  timing.issue = statistics.median(values_of(list, "issue", disturbance ~= nil))
  timing.samples, timing.discarded, timing.disturbed = #list, #list - #times, disturbance
  return timing
end

--- The first's time over the second's, in each round that disturbed neither.
---@param first luacuda.Sample[]
---@param second luacuda.Sample[]
---@return number[]
function samples.ratios(first, second)
  local ratios = {}
  for round, sample in ipairs(first) do
    if not (sample.disturbance or second[round].disturbance) then
      ratios[#ratios + 1] = sample.time / second[round].time
    end
  end
  return ratios
end

return samples
