--- The luacuda command.
local check = require("luacuda.check")
local core = require("luacuda.core")
local cu = require("luacuda")
local experiments = require("luacuda.command.experiments")
local files = require("luacuda.command.files")
local traceback = require("luacuda.command.traceback")
local words = require("luacuda.command.words")

local USAGE = ([[
usage: luacuda                       the REPL
       luacuda SCRIPT [ARGUMENT...]  runs a Lua script; - is standard input
       luacuda -i SCRIPT [ARGUMENT...]
                                     the same, and then the REPL, with the script's locals
       luacuda -e CODE               runs CODE
       luacuda info                  describes the CPU and the GPUs
       luacuda time [-s SETUP] [--budget SECONDS] [--loops N] [--samples N] [--cold] EXPR...
                                     times an expression, or compares several
       luacuda run [FILE | EXPERIMENT]... [--quick] [--repeat N] [--out DIR] [--json FILE]
                                     runs experiments, in N processes; DIR gets report.html
                                     and report.json, and FILE the latter alone
       luacuda diff OLD.json NEW.json [--fail-slower PERCENT]
                                     compares two reports; status 3 if a row is surely that much slower
       luacuda definitions           prints the folder of types for lua-language-server
       luacuda --help | --version

In all of them the library is the global `cu`. With none named, `run` runs the first six of:
  %s]]):format(experiments.NAMES)

local INTERRUPTED = 130 -- as a shell reports SIGINT
local misuse = words.misuse

--- Each takes the words after its name, and the whole command line. It may return a status.
---@type table<string, fun(list: string[], command_line: string[]): integer?>
local commands = {}

---@param describe fun(): any
---@return fun(list: string[])
local function printing(describe)
  return function(list)
    print(list[1] and misuse("unexpected '%s'", list[1]) or describe())
  end
end

commands.info = printing(cu.info)
commands.definitions = printing(function() return files.find("definitions") end)
commands["--version"] = printing(function() return "luacuda " .. cu.version end)
commands["--help"] = printing(function() return USAGE end)
commands["-h"] = commands["--help"]
commands.time = require("luacuda.command.time").command
commands.run = require("luacuda.command.run")
commands.diff = require("luacuda.command.gate")

commands["-e"] = function(list)
  local chunk, problem = load(#list == 1 and list[1] or misuse("-e takes one piece of code"), "=(command line)", "t")
  ;(chunk or error(problem, 0))()
end

commands["-i"] = function(list)
  require("luacuda.command.repl")(list)
end

---@param path string
---@param arguments string[]
local function run_script(path, arguments)
  if path:find("^%-.") then
    misuse("unknown option '%s'", path)
  end
  local chunk, problem = loadfile(path ~= "-" and path or nil, "t")
  _G.arg = table.move(arguments, 1, #arguments, 1, { [0] = path })
  ;(chunk or error(problem, 0))(table.unpack(arguments))
end

---@param command_line string[]
---@return integer? status
local function dispatch(command_line)
  local first, rest = command_line[1] or "-i", table.move(command_line, 2, #command_line, 1, {})
  if commands[first] and (rest[1] == "--help" or rest[1] == "-h") then
    return commands["--help"]({}, command_line)
  elseif commands[first] then
    return commands[first](rest, command_line)
  end
  run_script(first, rest)
end

--- A kernel's error shows only at a wait, so work that went well ends with one.
---@param command_line string[]
---@return integer status
local function run_to_the_end(command_line)
  local status = dispatch(command_line)
  cu.sync()
  return status or 0
end

--- The same for a script that leaves by os.exit.
local function wait_before_exit()
  local exit = os.exit
  rawset(os, "exit", function(status, ...)
    local ok, problem = true, nil
    if status == nil or status == true or status == 0 then
      ok, problem = pcall(cu.sync)
    end
    if not ok then
      io.stdout:flush()
      io.stderr:write("luacuda: ", problem, "\n")
      status = check.is_interrupt(problem) and INTERRUPTED or 1
    end
    return exit(status, ...)
  end)
end

--- Closing the state would wait for the GPUs, whose work no interrupt stops.
---@return boolean
local function has_used_gpu()
  for name in pairs(core.counters()) do
    if name:find("^cuda") then
      return true
    end
  end
  return false
end

---@param command_line string[]
---@return integer status
---@return boolean should_close the Lua state
return function(command_line)
  _G.cu = cu
  core.catch_interrupts()
  wait_before_exit()
  local ok, outcome = xpcall(run_to_the_end, traceback, command_line)
  io.flush()
  if ok then
    return outcome, true
  elseif words.as_misuse(outcome) then
    io.stderr:write("luacuda: ", words.as_misuse(outcome), "\nTry 'luacuda --help'.\n")
    return 2, true
  end
  io.stderr:write("luacuda: ", tostring(outcome), "\n")
  if check.is_interrupt(outcome) then
    return INTERRUPTED, not has_used_gpu()
  end
  return 1, true
end
