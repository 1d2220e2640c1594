--- What a list of samples says. Timings have long tails, so the median leads.
local statistics = {}

--- Code and data placement alone move identical work by about this much, however long it is timed.
statistics.NOISE_FLOOR = 1.02
--- Two times are alike only if their ratio is known to be below this.
statistics.WIDEST_NOISE = 1.1

---@param values number[]
---@return number[]
local function in_order(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return sorted
end

--- The rank, from either end, of the samples that hold the median with 95% confidence, whatever
--- their distribution. Below six samples even the extremes hold it with less.
---@param count integer
---@return integer
local function interval_rank(count)
  if count > 1000 then
    return math.floor((count + 1 - 1.96 * math.sqrt(count)) / 2)
  end
  local rank, chance = 0, 0.5 ^ count
  local tail = chance
  while tail <= 0.025 do
    rank = rank + 1
    chance = chance * (count - rank + 1) / rank
    tail = tail + chance
  end
  return math.max(rank, 1)
end

---@param samples number[] at least one
---@return luacuda.Summary
function statistics.summarize(samples)
  local count = #samples
  local sorted = in_order(samples)
  local sum, squares = 0, 0
  for _, sample in ipairs(sorted) do
    sum = sum + sample
  end
  local mean = math.max(sorted[1], math.min(sum / count, sorted[count]))
  for _, sample in ipairs(sorted) do
    squares = squares + (sample - mean) ^ 2
  end
  local rank = interval_rank(count)
  return {
    median = (sorted[(count + 1) // 2] + sorted[count // 2 + 1]) / 2,
    mean = mean,
    stdev = count > 1 and math.sqrt(squares / (count - 1)) or 0.0,
    min = sorted[1],
    max = sorted[count],
    low = sorted[rank],
    high = sorted[count + 1 - rank],
  }
end

---@param samples number[]
---@return number
function statistics.median(samples)
  return statistics.summarize(samples).median
end

--- The value that a fifth of them reach down to: of five, the least.
---@param times number[]
---@return number
local function quick_end(times)
  return in_order(times)[math.ceil(#times / 5)]
end

--- An interval for how many times as long `new` are as `old`. Noise only adds time, so a side is surely the slower
--- by as much as its quickest are slower than the other's median. Two strays in five do not widen it.
---@param new number[]
---@param old number[]
---@return number low
---@return number high
function statistics.ratio_interval(new, old)
  return quick_end(new) / statistics.median(old), statistics.median(new) / quick_end(old)
end

return statistics
