--- cu.compare: times cases in interleaved rounds, and says how they differ, if they do.
local Measurement = require("luacuda.measure.measurement")
local agreement = require("luacuda.measure.agreement")
local check = require("luacuda.check")
local report = require("luacuda.report")
local statistics = require("luacuda.measure.statistics")
local units = require("luacuda.units")

--- Code and data placement alone move identical work by about this much, however long it is timed.
local NOISE_FLOOR = 1.02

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
  check.that(options.check == nil or type(options.check) == "boolean", "check", "true or false", options.check)
  check.type(options.title or "", "title", "string")
  return options
end

--- The interval comes from the ratios within each round, in which drift cancels.
---@param row table
---@param times number[]
---@param first_times number[]
---@param first table
local function add_speedup(row, times, first_times, first)
  local ratios = {}
  for round, time in ipairs(times) do
    ratios[round] = first_times[round] / time
  end
  local summary = statistics.summarize(ratios)
  row.speedup = first.median / row.median
  row.speedup_low, row.speedup_high = math.min(summary.low, row.speedup), math.max(summary.high, row.speedup)
  row.different = #ratios >= 6 and (row.speedup_low > NOISE_FLOOR or row.speedup_high < 1 / NOISE_FLOOR)
  row.verdict = row == first and "the baseline" or "within noise"
  if row.different then
    local ends = row.speedup > 1 and { row.speedup_low, row.speedup_high }
      or { 1 / row.speedup_high, 1 / row.speedup_low }
    row.verdict = ("%s (%s to %s)"):format(units.versus(row.median, first.median), units.digits(ends[1]),
      units.digits(ends[2]))
  end
end

---@param cases { [1]: string, [2]: function }[]
---@param options table?
---@return luacuda.Report result its rows are also result[1], result[2], ...
return function(cases, options)
  options = check.arguments("compare", validate, cases, options)
  local measurements, returned, expected, expected_label = {}, {}, nil, nil
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, measurement in ipairs(measurements) do
        measurement:__close()
      end
    end,
  })
  for i, case in ipairs(cases) do
    local values
    measurements[i] = Measurement.new(case[2], options, function(...)
      values = options.check ~= false and agreement.copy(...)
    end)
    local difference = values and expected and agreement.difference(expected, values, options.rtol)
    if difference then
      error(("compare: '%s' and '%s' disagree: %s"):format(expected_label, case[1], difference), 2)
    elseif values then
      expected, expected_label, returned[#returned + 1] = expected or values, expected_label or case[1], i
    end
  end
  Measurement.sample_in_turn(measurements)

  local rows = {}
  for i, measurement in ipairs(measurements) do
    rows[i] = measurement:finish()
    rows[i].label, rows[i].checked = cases[i][1], false
    add_speedup(rows[i], measurement.times, measurements[1].times, rows[1])
  end
  for _, i in ipairs(#returned > 1 and returned or {}) do
    rows[i].checked = true
  end
  for _, row in ipairs(rows) do
    row.results = #rows > 1 and not row.checked and "unchecked" or nil
  end
  local columns = { "label", "median", "gpu", "issue", "rate", "bandwidth", "verdict", "results", "warning" }
  return table.move(rows, 1, #rows, 1, report.new(rows, options.title, report.used_columns(rows, columns)))
end
