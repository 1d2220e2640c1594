--- Fixed work that tells how fast the machine itself is. On a shared one, neighbours can halve the speed of the
--- cache for minutes, which no number of repetitions within those minutes reveals.
local core = require("luacuda.core")
local statistics = require("luacuda.measure.statistics")

local cu = core.functions
local SIZES = { 1 << 22, 1 << 24, 1 << 25, 1 << 26, 1 << 28 } -- bytes that are read and written
local REACH = 4 -- a yardstick speaks for rows that move at least its size over this
local LEAST_THREADED = 1 << 16 -- bytes that a row moves, for threads to matter to it
local SAMPLES = 7

---@alias luacuda.Yardstick { name: string, bytes: integer?, median: number }

local yardsticks = {}

---@param fn function
---@return number
local function median_time(fn)
  local times = {}
  for i = 0, SAMPLES do
    local start = cu.now()
    fn()
    times[math.max(i, 1)] = cu.now() - start -- the first warms up
  end
  return statistics.median(times)
end

local function count_up()
  local sum = 0
  for i = 1, 200000 do
    sum = sum + i % 7
  end
  return sum
end

---@param bytes integer
---@return number
local function time_memory(bytes)
  local halves <close> = cu.ones({ 2, bytes // 8 }, { dtype = "float32" })
  local source, options = halves[1], { out = halves[2] }
  return median_time(function() cu.neg(source, options) end)
end

--- Those that could speak for one of the rows.
---@param rows table[]
---@return luacuda.Yardstick[]
function yardsticks.measure(rows)
  local most_traffic = 0
  for _, row in ipairs(rows) do
    most_traffic = math.max(most_traffic, type(row.traffic) == "number" and row.traffic or 0)
  end
  local picture <close> = cu.empty({ 32 * cu.threads(), 1024 }, { dtype = "int32" })
  local function draw()
    cu.mandelbrot(picture.shape, 100, { out = picture })
  end
  local list = {
    { name = "Lua", median = median_time(count_up) },
    { name = "threaded arithmetic", median = median_time(draw) },
  }
  for _, bytes in ipairs(SIZES) do
    if bytes <= REACH * most_traffic and bytes <= core.hardware("cpu").memory // 16 then
      list[#list + 1] = { name = ("%d MiB of memory"):format(bytes >> 20), bytes = bytes, median = time_memory(bytes) }
    end
  end
  return list
end

---@param lists luacuda.Yardstick[][] one from each process
---@return luacuda.Yardstick[]
function yardsticks.pool(lists)
  local pooled = {}
  for i, yardstick in ipairs(lists[#lists]) do
    local medians = {}
    for _, list in ipairs(lists) do
      medians[#medians + 1] = list[i] and list[i].median
    end
    pooled[i] = { name = yardstick.name, bytes = yardstick.bytes, median = statistics.median(medians) }
  end
  return pooled
end

---@alias luacuda.SpeedShift { name: string, bytes: integer?, median: number, ratio: number }

--- How many times as long each has become. `median` is the old one's.
---@param new luacuda.Yardstick[]?
---@param old luacuda.Yardstick[]?
---@return luacuda.SpeedShift[]
function yardsticks.shifts(new, old)
  local shifts = {}
  for i, before in ipairs(new and old or {}) do
    local now = new and new[i]
    if now and now.name == before.name then
      local ratio = now.median / before.median
      shifts[#shifts + 1] = { name = now.name, bytes = now.bytes, median = before.median, ratio = ratio }
    end
  end
  return shifts
end

--- The most, or the least, that the machine alone could have multiplied a row's time by.
---@param shifts luacuda.SpeedShift[]
---@param row table the old one
---@param extreme fun(a: number, b: number): number math.max or math.min
---@return number
function yardsticks.effect(shifts, row, extreme)
  local traffic = type(row.traffic) == "number" and row.traffic or 0
  local on_host = 1 - (type(row.gpu) == "number" and math.min(row.gpu / row.median, 1) or 0)
  local effect = 1.0
  for _, shift in ipairs(shifts) do
    local share = (shift.name == "Lua" or traffic >= LEAST_THREADED) and on_host or 0
    if shift.bytes then
      local streaming = shift.median * traffic / shift.bytes
      share = shift.bytes <= REACH * traffic and math.min(streaming / row.median, on_host) or 0
    end
    effect = extreme(effect, 1 + share * (shift.ratio - 1))
  end
  return effect
end

return yardsticks
