--- cu.sweep: times a case at every point of a grid.
local Checker = require("luacuda.measure.checker")
local Measurement = require("luacuda.measure.measurement")
local check = require("luacuda.check")
local grid = require("luacuda.measure.grid")
local report = require("luacuda.report")
local terminal = require("luacuda.terminal")

---@param options any
---@return table
local function validate(options)
  options = grid.read_options(options, "check", "stop")
  check.callable(options.stop or type, "stop")
  local is_named = not options.check
  for _, name in ipairs(grid.names(options.over)) do
    is_named = is_named or name == options.check
  end
  check.that(is_named, "check", "a parameter's name", options.check)
  return options
end

---@param values table
---@param options table
---@param checker luacuda.Checker?
---@return luacuda.Timing
local function time_point(values, options, checker)
  local measurement <close> = grid.start(values, options, checker)
  Measurement.sample_in_turn({ measurement })
  return measurement:finish()
end

--- Adds a row for each point. Returns how two points disagree, if they do.
---@param options table
---@param rows table[]
---@return string?
local function run_points(options, rows)
  local points = grid.points(options.over, options.check)
  local checker <close> = options.check and Checker.new(options.rtol) or nil
  for i, point in ipairs(points) do
    collectgarbage() -- frees the last point's arrays
    terminal.progress(("[%d/%d] %s"):format(i, #points, point.label))
    if checker then
      checker:start(point.group)
    end
    local ok, row = check.succeeds(time_point, point.values, options, checker)
    local finished = grid.labelled(ok and row or { error = tostring(row) }, point, options.over)
    rows[#rows + 1] = finished
    if checker then
      local judgement = checker:judge(point.group, "(" .. point.label .. ")")
      report.add_warning(finished, judgement.warning)
      if judgement.disagreement then
        return judgement.disagreement
      elseif point.ends_group then
        checker:end_group(point.group)
      end
    end
    if options.stop and options.stop(rows) then
      break
    end
  end
end

---@param rows table[]
---@return boolean
local function have_all_failed(rows)
  for _, row in ipairs(rows) do
    if not row.error then
      return false
    end
  end
  return #rows > 0
end

---@param options table
---@return luacuda.Report
return function(options)
  options = check.arguments("sweep", validate, options)
  local rows = {}
  local ok, problem = pcall(run_points, options, rows)
  terminal.progress("")
  collectgarbage()
  if ok and problem then
    error("sweep: " .. problem, 2)
  elseif not ok and not check.is_interrupt(problem) then
    error(problem, 0)
  end
  local result = grid.report(rows, options)
  result.interrupted = not ok or nil
  if not ok then
    result.verdict = ("Interrupted after %d points."):format(#rows)
  elseif have_all_failed(rows) then
    result.failed, result.verdict = true, "Every point failed."
  end
  return result
end
