--- cu.tune: the fastest point of a grid that gives the right result.
local Checker = require("luacuda.measure.checker")
local Race = require("luacuda.measure.race")
local ahead = require("luacuda.ahead")
local check = require("luacuda.check")
local core = require("luacuda.core")
local grid = require("luacuda.measure.grid")
local terminal = require("luacuda.terminal")
local tunings = require("luacuda.measure.tunings")
local units = require("luacuda.units")

local USUAL_BUDGET = 0.1 -- seconds a finalist

---@param given any
---@return table options
local function validate(given)
  local options = grid.read_options(given, "name", "key", "reference", "fresh")
  check.type(options.name or "", "name", "string")
  check.callable(options.reference or type, "reference")
  check.optional_boolean(options.fresh, "fresh")
  for _, name in ipairs(grid.names(options.over)) do
    check.that(name ~= "outcome", "a parameter's name", "other than that of the report's own column", name)
  end
  options.budget = given.budget or USUAL_BUDGET
  options.title = options.title or options.name
  options.address = options.name and tunings.address(options)
  return options
end

---@param checker luacuda.Checker
---@param reference function
local function take_reference(checker, reference)
  checker:start("")
  checker.start_call()
  checker:see(reference, reference())
  if not checker:judge("", "the reference").has_result then
    check.fail("reference must return the right result, got nothing")
  end
end

--- Raises if the point fails, or is not known to agree.
---@param point luacuda.Point
---@param options table
---@param checker luacuda.Checker?
---@return luacuda.Measurement
local function start_checked(point, options, checker)
  if not checker then
    return grid.start(point.values, options)
  end
  checker:start("")
  local ok, outcome = check.succeeds(grid.start, point.values, options, checker)
  local judgement = checker:judge("", "this point")
  local doubt = judgement.disagreement or judgement.warning or not judgement.has_result and "it has no result"
  if not ok or doubt then
    error(not ok and outcome or doubt, 0)
  end
  return outcome
end

--- For each point but the first, a function that goes as far as its first call.
---@param options table
---@return function[]
local function rehearsals(options)
  local list = {}
  for i, point in ipairs(grid.points(options.over)) do
    list[i] = function()
      local fn = options.case(point.values)
      if options.setup then
        options.setup(point.values)
      end
      fn()
      core.functions.sync() -- or its error would be another point's
    end
  end
  table.remove(list, 1)
  return list
end

---@param points luacuda.Point[]
---@param options table
---@return table[] rows one a point
local function run_points(points, options)
  local rows = {}
  local race <close> = Race.new()
  local _ <close> = setmetatable({}, { __close = function() terminal.progress("") end })
  local checker <close> = options.reference and Checker.new(options.rtol) or nil
  local function try(place)
    local point = points[place]
    local function finish(row)
      rows[place] = grid.labelled(row, point, options.over)
    end
    collectgarbage() -- frees the losers' arrays
    terminal.progress(("[%d/%d] %s"):format(place, #points, point.label))
    local ok, problem = check.succeeds(function() race:enter(start_checked(point, options, checker), finish) end)
    if not ok then
      finish({ outcome = "skipped", error = tostring(problem) })
    end
  end
  if checker then
    take_reference(checker, options.reference)
  end
  ahead.compile_after(function() try(1) end, rehearsals(options))
  for place = 2, #points do
    try(place)
  end
  race:run_final()
  return rows
end

---@param points luacuda.Point[]
---@param options table
---@return { tuning: luacuda.Tuning, rows: table[] }
local function search(points, options)
  local rows, best = run_points(points, options), nil
  for place, row in ipairs(rows) do
    if row.outcome == "finalist" and (not best or row.median < rows[best].median) then
      best = place
    end
  end
  if not best then
    check.fail("no point works; at %s: %s", points[1].label, rows[1].error)
  end
  rows[best].outcome = "fastest"
  return { tuning = { place = best, median = rows[best].median, disturbed = rows[best].disturbed }, rows = rows }
end

---@param given luacuda.TuneOptions
---@return table best its parameters
---@return luacuda.Report
return function(given)
  local options = check.arguments("tune", validate, given)
  local points = grid.points(options.over)
  local tuning = options.address and not options.fresh and tunings.recall(options.address)
  local is_remembered, rows = tuning and true or false, {}
  if not tuning then
    local found = check.arguments("tune", search, points, options)
    tuning, rows = found.tuning, found.rows
    if options.address then
      tunings.remember(options.address, tuning)
    end
  end
  local best = points[tuning.place]
  rows[1] = rows[1] or grid.labelled({ median = tuning.median }, best, options.over)
  local result = grid.report(rows, options, "outcome")
  result.remembered = is_remembered
  result.is_timed_once = options.address and not options.fresh
  result.verdict = ("The fastest is %s, at %s%s."):format(best.label, units.time(tuning.median),
    is_remembered and ", as remembered; fresh = true tunes again" or "")
  result.warning = tuning.disturbed and tuning.disturbed .. ", so another point may be faster"
    or not options.reference and "with no reference, the results are unchecked"
    or nil
  return grid.labelled({}, best, options.over), result
end
