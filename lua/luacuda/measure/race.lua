--- Finds the fastest of many cases. Clear losers go after a sample or two, and the rest take turns in a final.
local Measurement = require("luacuda.measure.measurement")
local check = require("luacuda.check")

local CLEARLY_SLOWER, HOPELESS = 1.5, 4 -- times the leader's best sample
local TRIAL_SAMPLES = 3
local MOST_FINALISTS = 8 -- each keeps its arrays

---@alias luacuda.Entrant { measurement: luacuda.Measurement, least: number, finish: fun(row: table) }

---@class luacuda.Race
---@field private entrants luacuda.Entrant[] the fastest first
local Race = {}
Race.__index = Race

---@return luacuda.Race
function Race.new()
  return setmetatable({ entrants = {} }, Race)
end

---@param entrant luacuda.Entrant
---@param problem any
local function disqualify(entrant, problem)
  entrant.measurement:__close()
  entrant.finish({ outcome = "skipped", error = tostring(problem) })
end

---@param entrant luacuda.Entrant
---@param outcome string
local function retire(entrant, outcome)
  local ok, row = check.succeeds(entrant.measurement.finish, entrant.measurement)
  if not ok then
    return disqualify(entrant, row)
  end
  entrant.measurement:__close()
  row.outcome = outcome
  entrant.finish(row)
end

--- A disturbance only ever adds time, so a few samples are judged by their least.
---@param measurement luacuda.Measurement
---@param finish fun(row: table) gets its timing, now or later
function Race:enter(measurement, finish)
  local entrants, least = self.entrants, math.huge
  local to_beat = entrants[1] and entrants[1].least or math.huge
  for trial = 1, TRIAL_SAMPLES do
    measurement:sample()
    local sample = measurement.samples[trial]
    least = math.min(least, sample.time)
    if least > HOPELESS * to_beat and not sample.disturbance then
      break
    end
  end
  entrants[#entrants + 1] = { measurement = measurement, least = least, finish = finish }
  table.sort(entrants, function(a, b) return a.least < b.least end)
  while #entrants > MOST_FINALISTS or entrants[#entrants].least > CLEARLY_SLOWER * entrants[1].least do
    retire(table.remove(entrants), "dropped early")
  end
end

--- If one fails, it is out, and the final is not over.
---@private
---@return boolean is_over
function Race:try_final()
  local measurements = {}
  for i, entrant in ipairs(self.entrants) do
    measurements[i] = entrant.measurement
    measurements[i]:forget_samples()
  end
  local ok, problem = check.succeeds(Measurement.sample_in_turn, measurements)
  for i, measurement in ipairs(measurements) do
    if measurement.is_sampling then
      disqualify(table.remove(self.entrants, i), problem)
      return false
    end
  end
  return ok or error(problem, 0)
end

function Race:run_final()
  repeat
    local is_over = not self.entrants[1] or self:try_final()
  until is_over
  while self.entrants[1] do
    retire(table.remove(self.entrants), "finalist")
  end
end

function Race:__close()
  for _, entrant in ipairs(self.entrants) do
    entrant.measurement:__close()
  end
end

return Race
