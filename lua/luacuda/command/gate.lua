--- `luacuda diff`: compares two saved reports, and can fail if the later is slower.
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")
local cu = require("luacuda")
local results = require("luacuda.command.results")
local units = require("luacuda.units")
local words = require("luacuda.command.words")

local TOO_SLOW = 3

---@param path string
---@param loaded luacuda.Report
---@return string
local function origin_of(path, loaded)
  local parts = { path, loaded.date }
  parts[#parts + 1] = loaded.commit and "commit " .. loaded.commit:sub(1, 12)
  parts[#parts + 1] = loaded.modified and "modified" or nil
  return cells.text(table.concat(parts, ", "))
end

--- Calls one of the library's functions. Its error is about the files, and has no line of the user's.
---@param fn function
---@param ... any
---@return any
local function call(fn, ...)
  local ok, outcome = check.succeeds(fn, ...)
  return ok and outcome or error((tostring(outcome):gsub("^[%w_]+: ", "")), 0)
end

---@param changes luacuda.Report
---@param percent number
---@return integer status
local function gate(changes, percent)
  local compared, failed = 0, 0
  for _, row in ipairs(changes.rows) do
    if row.failure then
      error(cells.text(("%s ran before, and now fails: %s"):format(row.case, row.failure)), 0)
    end
    local counts = row.ratio and not row.warning
    compared = compared + (counts and 1 or 0)
    if counts and row.ratio_low > 1 + percent / 100 then
      failed = failed + 1
      print(("Too slow: %s is %s."):format(row.case == "" and "it" or row.case, units.versus(row.new, row.old)))
    end
  end
  if compared == 0 then
    error("the gate has nothing to judge: no row has an undisturbed time in both reports", 0)
  end
  print(("%d of %s surely more than %s%% slower."):format(failed, units.counted(compared, "row"), cells.text(percent)))
  return failed > 0 and TOO_SLOW or 0
end

---@param list string[]
---@return integer status
return function(list)
  local paths, options = words.read(list, { ["fail-slower"] = words.PERCENT })
  if #paths ~= 2 then
    words.misuse("diff takes two reports, the old and then the new")
  end
  local old, new = call(cu.load_report, paths[1]), call(cu.load_report, paths[2])
  local changes = call(new.diff, new, old)
  print("old: " .. origin_of(paths[1], old))
  print("new: " .. origin_of(paths[2], new))
  print(changes)
  if options["fail-slower"] and new.warning == results.UNFINISHED then
    error(("%s cannot pass a gate: %s"):format(paths[2], new.warning), 0)
  end
  return options["fail-slower"] and gate(changes, options["fail-slower"]) or 0
end
