--- Finds the fastest of many cases. Clear losers go after a sample or two, and the rest take turns in a final.
local Measurement = require("luacuda.measure.measurement")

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
---@param outcome string
local function retire(entrant, outcome)
  local measurement <close> = entrant.measurement
  local row = measurement:finish() --[[@as table]]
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

function Race:run_final()
  local measurements = {}
  for i, entrant in ipairs(self.entrants) do
    measurements[i] = entrant.measurement
    measurements[i]:forget_samples()
  end
  if measurements[1] then
    Measurement.sample_in_turn(measurements)
  end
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
