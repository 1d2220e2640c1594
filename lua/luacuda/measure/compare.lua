--- cu.compare: times cases in interleaved rounds, and says how they differ, if they do.
local Checker = require("luacuda.measure.checker")
local Measurement = require("luacuda.measure.measurement")
local check = require("luacuda.check")
local report = require("luacuda.report")
local samples = require("luacuda.measure.samples")
local statistics = require("luacuda.measure.statistics")
local units = require("luacuda.units")

local NOISE_FLOOR, WIDEST_NOISE = statistics.NOISE_FLOOR, statistics.WIDEST_NOISE

---@param cases any
---@param options any
---@return table options
local function validate(cases, options)
  check.that(type(cases) == "table" and cases[1], "the cases", 'a list of {"label", function}', cases)
  for i, case in ipairs(cases) do
    check.that(type(case) == "table" and type(case[1]) == "string", "case " .. i, '{"label", function}', case)
    check.callable(case[2], ("case '%s'"):format(case[1]))
  end
  options = Measurement.read_options(options, "rtol", "check", "flops", "bytes", "title")
  check.that(options.rtol == nil or type(options.rtol) == "number" and options.rtol >= 0, "rtol", "0 or more",
    options.rtol)
  check.optional_boolean(options.check, "check")
  check.type(options.title or "", "title", "string")
  return options
end

--- The interval comes from the ratios within each round, in which drift cancels.
---@param row table
---@param ratios number[]
---@param first table
local function add_speedup(row, ratios, first)
  row.speedup = first.median / row.median
  local summary = ratios[1] and statistics.summarize(ratios)
    or { low = first.min / row.max, high = first.max / row.min }
  row.speedup_low, row.speedup_high = math.min(summary.low, row.speedup), math.max(summary.high, row.speedup)
end

---@param row table with its speedup
---@param rounds integer that were undisturbed
---@param first table
local function add_verdict(row, rounds, first)
  local low, high = row.speedup_low, row.speedup_high
  local has_evidence = rounds >= Measurement.FEWEST_ROUNDS
  row.different = has_evidence and (low > NOISE_FLOOR or high < 1 / NOISE_FLOOR)
  if row == first then
    row.verdict = "the baseline"
  elseif row.different then
    local ends = row.speedup > 1 and { low, high } or { 1 / high, 1 / low }
    row.verdict = ("%s (%s to %s)"):format(units.versus(row, first), units.digits(ends[1]), units.digits(ends[2]))
  elseif has_evidence and low > 1 / WIDEST_NOISE and high < WIDEST_NOISE then
    row.verdict = "within noise"
  else
    row.verdict = "unclear"
    local lack = has_evidence and "the rounds vary too much for a verdict"
      or ("a verdict takes %d undisturbed rounds, not %d"):format(Measurement.FEWEST_ROUNDS, rounds)
    report.add_warning(row, not row.disturbed and lack or nil)
  end
end

--- Makes each case's first call, and warms it up.
---@param cases { [1]: string, [2]: function }[]
---@param options table
---@param measurements luacuda.Measurement[] to be filled
---@return table[] judgements by case; see Checker:judge
---@return string? disagreement
local function start_cases(cases, options, measurements)
  local checker <close> = options.check ~= false and Checker.new(options.rtol) or nil
  local judgements, count = {}, 0
  for i, case in ipairs(cases) do
    if checker then
      checker:start("")
    end
    measurements[i] = Measurement.new(case[2], options, checker)
    judgements[i] = checker and checker:judge("", ("'%s'"):format(case[1])) or {}
    if judgements[i].disagreement then
      return judgements, judgements[i].disagreement
    end
    count = count + (judgements[i].has_result and 1 or 0)
  end
  return count > 1 and judgements or {}
end

---@param cases { [1]: string, [2]: function }[]
---@param options table?
---@return luacuda.Report result its rows are also result[1], result[2], ...
return function(cases, options)
  options = check.arguments("compare", validate, cases, options)
  local measurements = {}
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, measurement in ipairs(measurements) do
        measurement:__close()
      end
    end,
  })
  local judgements, disagreement = start_cases(cases, options, measurements)
  if disagreement then
    error("compare: " .. disagreement, 2)
  end
  Measurement.sample_in_turn(measurements)

  local rows = {}
  for i, measurement in ipairs(measurements) do
    local row, ratios = measurement:finish(), samples.ratios(measurements[1].samples, measurement.samples)
    rows[i] = row
    local judgement = judgements[i] or {}
    row.label, row.checked = cases[i][1], judgement.has_result and not judgement.warning or false
    row.results = #cases > 1 and not row.checked and "unchecked" or nil
    add_speedup(row, ratios, rows[1])
    add_verdict(row, #ratios, rows[1])
    report.add_warning(row, judgement.warning)
  end
  local shown = { "median", "gpu", "issue", "rate", "bandwidth", "verdict", "results", "warning" }
  local result = report.over(rows, options.title, { "label" }, shown)
  return table.move(rows, 1, #rows, 1, result)
end
