--- cu.sweep: times a case at every point of a grid.
local Checker = require("luacuda.measure.checker")
local Measurement = require("luacuda.measure.measurement")
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local report = require("luacuda.report")
local terminal = require("luacuda.terminal")

local RESERVED = " median mean stdev min max low high queued issue gpu first uploaded downloaded peak launches"
  .. " compilations samples loops devices rate bandwidth warning error "

---@param options any
---@return table
local function validate(options)
  check.type(options, "argument 1", "table")
  options = Measurement.read_options(options, "over", "case", "check", "rtol", "flops", "bytes", "title", "stop")
  check.that(type(options.over) == "table" and options.over[1], "over", 'a list of {"name", values}', options.over)
  local names = {}
  for _, axis in ipairs(options.over) do
    local well_formed = type(axis) == "table" and type(axis[1]) == "string" and type(axis[2]) == "table"
      and axis[2][1] ~= nil
    check.that(well_formed, "each entry of over", '{"name", {value, ...}} (a:totable() gives a list)', axis)
    if names[axis[1]] or RESERVED:find(" " .. axis[1] .. " ", 1, true) then
      check.fail("the parameter name '%s' is taken, by another or by a field of the timings", axis[1])
    end
    names[axis[1]] = true
  end
  check.callable(options.case, "case")
  check.callable(options.stop or print, "stop")
  check.that(not options.check or names[options.check], "check", "a parameter's name", options.check)
  check.type(options.rtol or 0, "rtol", "number")
  check.type(options.title or "", "title", "string")
  return options
end

--- Every combination, the last parameter varying fastest. `group` is the same for the points that
--- differ only in `check`.
---@param options table
---@return { values: table, label: string, group: string, ends_group: boolean }[]
local function list_points(options)
  local points = { { values = {}, label = "", group = "" } }
  for _, axis in ipairs(options.over) do
    local name, longer = axis[1], {}
    for _, point in ipairs(points) do
      for i, value in ipairs(axis[2]) do
        local values = { [name] = value }
        for key, earlier in pairs(point.values) do
          values[key] = earlier
        end
        longer[#longer + 1] = {
          values = values,
          label = ("%s%s%s = %s"):format(point.label, point.label == "" and "" or ", ", name, cells.text(value)),
          group = point.group .. (name == options.check and "" or "," .. i),
          ends_group = point.ends_group or name == options.check and i == #axis[2],
        }
      end
    end
    points = longer
  end
  return points
end

---@param values table
---@param options table
---@param checker luacuda.Checker?
---@return luacuda.Timing
local function time_point(values, options, checker)
  local own = setmetatable({}, { __index = options })
  for _, name in ipairs({ "flops", "bytes" }) do
    own[name] = type(options[name]) == "function" and options[name](values) or options[name]
    if own[name] ~= nil and type(own[name]) ~= "number" then
      error(("%s must return a number"):format(name), 0)
    end
  end
  local fn = options.case(values)
  if fn == nil then
    error("case must return the function to time, got nil", 0)
  end
  local measurement <close> = Measurement.new(fn, own, checker)
  Measurement.sample_in_turn({ measurement })
  return measurement:finish()
end

--- Adds a row for each point. Returns how two points disagree, if they do.
---@param options table
---@param rows table[]
---@return string?
local function run_points(options, rows)
  local points = list_points(options)
  local checker <close> = options.check and Checker.new(options.rtol) or nil
  for i, point in ipairs(points) do
    collectgarbage() -- frees the last point's arrays
    terminal.progress(("[%d/%d] %s"):format(i, #points, point.label))
    if checker then
      checker:start(point.group)
    end
    local ok, row = check.succeeds(time_point, point.values, options, checker)
    local finished = ok and row or { error = tostring(row) }
    for _, axis in ipairs(options.over) do
      finished[axis[1]] = point.values[axis[1]]
    end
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
  local rows, names = {}, {}
  local ok, problem = pcall(run_points, options, rows)
  terminal.progress("")
  collectgarbage()
  if ok and problem then
    error("sweep: " .. problem, 2)
  elseif not ok and not check.is_interrupt(problem) then
    error(problem, 0)
  end
  for i, axis in ipairs(options.over) do
    names[i] = axis[1]
  end
  local columns = table.move({ "median", "gpu", "rate", "bandwidth", "warning", "error" }, 1, 6, #names + 1,
    { table.unpack(names) })
  local result = report.new(rows, options.title, report.used_columns(rows, columns))
  result.parameters, result.interrupted = names, not ok or nil
  if not ok then
    result.verdict = ("Interrupted after %d points."):format(#rows)
  elseif have_all_failed(rows) then
    result.failed, result.verdict = true, "Every point failed."
  end
  return result
end
