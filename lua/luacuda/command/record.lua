--- Runs one script, and keeps what it prints, draws and measures.
local check = require("luacuda.check")
local core = require("luacuda.core")
local cu = require("luacuda")
local picture = require("luacuda.picture")
local report = require("luacuda.report")
local traceback = require("luacuda.command.traceback")

--- One of `text`, `png` and `report`.
---@class luacuda.Entry
---@field text string?
---@field png string?
---@field name string? of the picture
---@field report luacuda.Report?
---@field how "measured"|"printed"|"plotted"|nil of the report

---@class luacuda.Record
---@field name string
---@field entries luacuda.Entry[] in order
---@field timings luacuda.Row[] those of cu.timeit
---@field failure string?
---@field is_interrupted boolean?

local Report = getmetatable(cu.report({}))
local Exit = {} -- marks what a script's os.exit raises
local show = print

--- Puts `replacements` in `target` until the result is closed.
---@param target table
---@param replacements table<string, any>
---@return table
local function lend(target, replacements)
  local before = {}
  for name, value in pairs(replacements) do
    before[name] = target[name]
    target[name] = value
  end
  return setmetatable({}, { __close = function()
    for name in pairs(replacements) do
      target[name] = before[name]
    end
  end })
end

--- A sweep returns its rows whatever became of it, but an experiment cannot go on from these.
---@param measured luacuda.Report
local function require_results(measured)
  if measured.interrupted then
    print(measured)
    error("interrupted!", 0)
  elseif measured.failed then
    error("every point of a sweep failed; the first: " .. measured.rows[1].error, 0)
  end
end

--- Calls `fn` for the user, whose line its errors must still name.
---@param fn function
---@param ... any
---@return table results with `n`
local function call_for_user(fn, ...)
  local results = table.pack(pcall(fn, ...))
  if not results[1] then
    local is_placeless = type(results[2]) == "string" and results[2]:find("^[%w_]+: ")
    error(results[2], is_placeless and 3 or 0)
  end
  return table.pack(table.unpack(results, 2, results.n))
end

--- What a drawing prints is for the terminal alone; the page gets `entry_for` its arguments.
---@param record luacuda.Record
---@param draw function
---@param entry_for fun(...: any): luacuda.Entry
---@return function
local function recording_drawing(record, draw, entry_for)
  return function(...)
    local _ <close> = lend(_G, { print = show })
    call_for_user(draw, ...)
    table.insert(record.entries, entry_for(...))
  end
end

--- What stands in for some of `cu`'s functions while the script runs.
---@param record luacuda.Record
---@return table<string, function>
local function listeners(record)
  local own = {}
  for _, name in ipairs({ "timeit", "compare", "sweep", "crossover", "tune" }) do
    local measure = cu[name]
    own[name] = function(...)
      local results = call_for_user(measure, ...)
      local measured = results[results.n]
      if report.is_report(measured) then
        table.insert(record.entries, { report = measured, how = "measured" })
        require_results(measured)
      else
        table.insert(record.timings, measured)
      end
      return table.unpack(results, 1, results.n)
    end
  end
  own.imsave = recording_drawing(record, cu.imsave, function(path, array, options)
    return { png = picture.encode(array, options), name = path:match("[^/]*$") }
  end)
  own.imshow = recording_drawing(record, cu.imshow, function(array, options)
    return { png = picture.encode(array, options), name = "a picture" }
  end)
  return own
end

---@param record luacuda.Record
---@return function
local function recording_print(record)
  return function(...)
    local texts = {}
    for i = 1, select("#", ...) do
      local value = select(i, ...)
      if report.is_report(value) then
        show()
        table.insert(record.entries, { report = value, how = "printed" })
      elseif picture.is_picture(value) then
        table.insert(record.entries, { png = picture.encode(value.pixels), name = "a picture" })
      else
        texts[#texts + 1] = tostring(value)
      end
    end
    show(...)
    record.entries[#record.entries + 1] = texts[1] and { text = table.concat(texts, " ") }
  end
end

---@param status any
local function leave_script(status)
  error(setmetatable({ status = status }, Exit))
end

---@param path string
---@param arguments string[]
---@return string? problem
local function run_script(path, arguments)
  local _ <close> = lend(os, { exit = leave_script })
  local ok, problem = xpcall(function()
    local chunk, complaint = loadfile(path, "t")
    ;(chunk or error(complaint, 0))(table.unpack(arguments))
  end, traceback)
  if getmetatable(problem) == Exit then
    local status = (problem --[[@as table]]).status
    ok, problem = status == nil or status == true or status == 0, ("it called os.exit(%s)"):format(status)
  end
  if ok then
    ok, problem = pcall(cu.sync) -- or its last kernel's error would be the next one's
  end
  return not ok and tostring(problem) or nil
end

---@param script luacuda.Script
---@param arguments string[]
---@return luacuda.Record
return function(script, arguments)
  local record = { name = script.name, entries = {}, timings = {} }
  local own = listeners(record)
  local plot = recording_drawing(record, Report.plot, function(self) return { report = self, how = "plotted" } end)
  local _ <close> = lend(_G, { arg = { [0] = script.path, table.unpack(arguments) }, print = recording_print(record) })
  local _ <close> = lend(cu, own)
  local _ <close> = lend(core.methods, { imshow = own.imshow })
  local _ <close> = lend(Report, { plot = plot })
  local problem = run_script(script.path, arguments)
  record.is_interrupted = check.is_interrupt(problem)
  record.failure = not record.is_interrupted and problem or nil
  return record
end
