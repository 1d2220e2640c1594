--- `luacuda run`: runs experiments, in several processes if asked, and saves what they found.
local core = require("luacuda.core")
local cu = require("luacuda")
local data = require("luacuda.report.data")
local experiments = require("luacuda.command.experiments")
local origin = require("luacuda.report.origin")
local page = require("luacuda.command.page")
local record = require("luacuda.command.record")
local results = require("luacuda.command.results")
local shell = require("luacuda.shell")
local terminal = require("luacuda.terminal")
local words = require("luacuda.command.words")
local yardsticks = require("luacuda.measure.yardsticks")

local KINDS = {
  quick = words.SWITCH,
  out = words.text("a folder"),
  json = words.text("a file"),
  ["repeat"] = words.COUNT,
}
local SIGINT, INTERRUPTED = 2, 130

--- Raises one of the core's errors without a line of ours.
---@param fn function
---@param ... any
local function call(fn, ...)
  local ok, problem = pcall(fn, ...)
  if not ok then
    error(problem, 0)
  end
end

--- The shell's words for this same command, with its interpreter and that one's options.
---@param command_line string[] as Lua's `arg`
---@return string
local function own_command(command_line)
  local parts, i = {}, 0
  while command_line[i] do
    table.insert(parts, 1, shell.quote(command_line[i]))
    i = i - 1
  end
  return parts[1] and table.concat(parts, " ") or error("--repeat needs the luacuda command, to start it again", 0)
end

--- Runs all but the last repetition, which is this process's own.
---@param command string
---@param names string[]
---@param options table
---@return luacuda.Report[]
local function run_in_others(command, names, options)
  local path, quoted, runs = os.tmpname(), {}, {}
  local _ <close> = setmetatable({}, { __close = function()
    terminal.progress("")
    os.remove(path)
  end })
  for i, name in ipairs(names) do
    quoted[i] = shell.quote(name)
  end
  local line = ("exec %s run %s --json %s -- %s >/dev/null"):format(
    command, options.quick and "--quick" or "", shell.quote(path), table.concat(quoted, " "))
  for i = 1, options["repeat"] - 1 do
    terminal.progress(("process %d of %d"):format(i, options["repeat"]))
    local ok, how, number = os.execute(line)
    if number == (how == "signal" and SIGINT or INTERRUPTED) then
      error("interrupted!", 0)
    elseif not ok then
      error(("process %d of %d failed, so nothing is saved"):format(i, options["repeat"]), 0)
    end
    runs[i] = cu.load_report(path)
  end
  return runs
end

--- One that fails is reported, and the others still run.
---@param scripts luacuda.Script[]
---@param options table
---@return luacuda.Record[]
local function run_here(scripts, options)
  local records, left_out = {}, {}
  for _, script in ipairs(scripts) do
    if script.needs_gpu and not cu.gpu() then
      left_out[#left_out + 1] = script.name
    else
      print("\n== " .. script.name)
      local arguments = { options.quick and "--quick" or nil }
      arguments[#arguments + 1] = script.is_built_in and options.out or nil -- for its pictures
      local done = record(script, arguments)
      records[#records + 1] = done
      io.flush()
      if done.is_interrupted then
        return records
      end
      io.stderr:write(done.failure and ("luacuda: %s failed: %s\n"):format(script.name, done.failure) or "")
      collectgarbage()
      cu.trim()
    end
  end
  if left_out[1] then
    print("\nThese need a GPU, and were left out: " .. table.concat(left_out, ", "))
  end
  return records
end

---@param list string[]
---@param command_line string[]
---@return integer status
return function(list, command_line)
  local names, options = words.read(list, KINDS)
  local scripts, processes = experiments.named(names), options["repeat"] or 1
  call(core.make_folder, options.out or ".", tonumber("777", 8))
  local runs = processes > 1 and run_in_others(own_command(command_line), names, options) or {}
  local taken = origin.now(not scripts[1].is_built_in and scripts[1].path:match("^(.*/)") or ".")
  print(taken.info)
  local records = run_here(scripts, options)
  local status, is_interrupted = 0, false
  for _, done in ipairs(records) do
    status, is_interrupted = done.failure and 1 or status, done.is_interrupted
  end
  local own = results.gather(records)
  own.yardsticks = (options.out or options.json) and not is_interrupted and yardsticks.measure(own.rows) or nil
  runs[#runs + 1] = own
  local whole = results.pool(runs)
  local summary = processes > 1 and results.summary(whole, processes) or nil
  if summary then
    print("\n" .. tostring(summary))
  end
  whole.title = "luacuda experiments" .. (options.quick and ", quick form" or "")
  whole.warning = (status ~= 0 or is_interrupted) and results.UNFINISHED or nil
  if options.json then
    call(core.write_file, options.json, data.json(whole, taken))
  end
  if options.out then
    call(core.write_file, options.out .. "/report.json", data.json(whole, taken))
    call(core.write_file, options.out .. "/report.html", page.of(whole.title, records, taken.info, summary))
    print(("\nThe report is in %s/report.html, and its figures are in report.json."):format(options.out))
  end
  return is_interrupted and error("interrupted!", 0) or status
end
