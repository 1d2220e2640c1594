--- Runs one script, and keeps what it prints, draws and measures.
local check = require("luacuda.check")
local cu = require("luacuda")
local picture = require("luacuda.picture")
local report = require("luacuda.report")
local traceback = require("luacuda.command.traceback")

--- One of `text`, `png` and `report`.
---@alias luacuda.Entry { text: string?, png: string?, name: string?, report: luacuda.Report?, is_printed: boolean? }

---@class luacuda.Record
---@field name string
---@field entries luacuda.Entry[] in order
---@field timings luacuda.Row[] those of cu.timeit
---@field failure string?
---@field is_interrupted boolean?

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

--- What stands in for some of `cu`'s functions while the script runs.
---@param record luacuda.Record
---@return table<string, function>
local function listeners(record)
  local own, imsave = {}, cu.imsave
  for _, name in ipairs({ "timeit", "compare", "sweep", "crossover", "tune" }) do
    local measure = cu[name]
    own[name] = function(...)
      local results = call_for_user(measure, ...)
      local measured = results[results.n]
      if report.is_report(measured) then
        table.insert(record.entries, { report = measured })
        require_results(measured)
      else
        table.insert(record.timings, measured)
      end
      return table.unpack(results, 1, results.n)
    end
  end
  function own.imsave(path, array, options)
    call_for_user(imsave, path, array, options)
    table.insert(record.entries, { png = picture.encode(array, options), name = path:match("[^/]*$") })
  end
  return own
end

--- Puts `replacements` in `cu` until the result is closed.
---@param replacements table<string, function>
---@return table
local function lend(replacements)
  local function swap()
    for name, fn in pairs(replacements) do
      cu[name], replacements[name] = fn, cu[name]
    end
  end
  swap()
  return setmetatable({}, { __close = swap })
end

---@param record luacuda.Record
---@return function
local function recording_print(record)
  return function(...)
    local texts = {}
    for i = 1, select("#", ...) do
      local value = select(i, ...)
      if report.is_report(value) then
        print()
        table.insert(record.entries, { report = value, is_printed = true })
      elseif picture.is_picture(value) then
        table.insert(record.entries, { png = picture.encode(value.pixels), name = "a picture" })
      else
        texts[#texts + 1] = tostring(value)
      end
    end
    print(...)
    record.entries[#record.entries + 1] = texts[1] and { text = table.concat(texts, " ") }
  end
end

---@param script luacuda.Script
---@param arguments string[]
---@return luacuda.Record
return function(script, arguments)
  local record = { name = script.name, entries = {}, timings = {} }
  local scope = { arg = { [0] = script.path, table.unpack(arguments) }, print = recording_print(record) }
  local _ <close> = lend(listeners(record))
  local ok, problem = xpcall(function()
    local chunk, complaint = loadfile(script.path, "t", setmetatable(scope, { __index = _G }))
    ;(chunk or error(complaint, 0))(table.unpack(arguments))
    cu.sync() -- or its last kernel's error would be the next one's
  end, traceback)
  record.is_interrupted = check.is_interrupt(problem)
  record.failure = not ok and not record.is_interrupted and tostring(problem) or nil
  return record
end
