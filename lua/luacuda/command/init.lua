--- The luacuda command.
local Session = require("luacuda.command.session")
local check = require("luacuda.check")
local core = require("luacuda.core")
local cu = require("luacuda")
local run = require("luacuda.command.run")

local EXPERIMENTS = table.concat(run.USUAL, " ") .. " " .. table.concat(run.OTHERS, " ")
local USAGE = ([[
usage: luacuda                       the REPL
       luacuda SCRIPT [ARGUMENT...]  runs a Lua script; - is standard input
       luacuda -e CODE               runs CODE
       luacuda info                  describes the CPU and the GPUs
       luacuda time [-s SETUP] EXPR...
                                     times an expression, or compares several
       luacuda run [EXPERIMENT...] [--quick] [--out DIR]
                                     runs experiments; --out writes DIR/report.html
       luacuda --help | --version

In all of them the library is the global `cu`. With none named, `run` runs the first six of:
  %s]]):format(EXPERIMENTS)

local INTERRUPTED = 130 -- as a shell reports SIGINT
local Misuse = {}

---@param format string
---@param ... any
---@return any never
local function misuse(format, ...)
  error(setmetatable({ format:format(...) }, Misuse))
end

--- Each takes the words after its name, and returns false if it failed.
---@type table<string, fun(words: string[]): boolean?>
local commands = {}

---@param describe fun(): any
---@return fun(words: string[])
local function printing(describe)
  return function(words)
    print(words[1] and misuse("unexpected '%s'", words[1]) or describe())
  end
end

commands.info = printing(cu.info)
commands["--version"] = printing(function() return "luacuda " .. cu.version end)
commands["--help"] = printing(function() return USAGE end)
commands["-h"] = commands["--help"]

commands["-e"] = function(words)
  local chunk, problem = load(#words == 1 and words[1] or misuse("-e takes one piece of code"), "=(command line)", "t")
  ;(chunk or error(problem, 0))()
end

function commands.time(words)
  local session, cases = Session.new(), {}
  local function compile(code)
    local piece, problem = session:compile(code or misuse("-s needs code"))
    return piece or error(problem, 0)
  end
  while words[1] do
    local word = table.remove(words, 1)
    if word == "-s" then
      compile(table.remove(words, 1))()
    else
      cases[#cases + 1] = { word }
    end
  end
  for _, case in ipairs(cases[1] and cases or misuse("time needs an expression")) do
    case[2] = compile(case[1])
  end
  print(cases[2] and cu.compare(cases, { check = false }) or cu.timeit(cases[1][2]))
end

function commands.run(words)
  local names, quick, folder = {}, false, nil
  while words[1] do
    local word = table.remove(words, 1)
    local name = word:gsub("%.lua$", "")
    if word == "--quick" then
      quick = true
    elseif word == "--out" or word:find("^%-%-out=") then
      folder = word:match("=(.*)") or table.remove(words, 1) or misuse("--out needs a folder")
    elseif name:find("^[%w_]+$") and (" " .. EXPERIMENTS .. " "):find(" " .. name .. " ") then
      names[#names + 1] = name
    else
      misuse(word:find("^%-") and "unknown option '%s'" or "unknown experiment '%s'; there are: %s", word, EXPERIMENTS)
    end
  end
  return run.experiments(names[1] and names or run.USUAL, quick, folder)
end

---@param path string
---@param words string[]
local function run_script(path, words)
  if path:find("^%-.") then
    misuse("unknown option '%s'", path)
  end
  local chunk, problem = loadfile(path ~= "-" and path or nil, "t")
  _G.arg = table.move(words, 1, #words, 1, { [0] = path })
  ;(chunk or error(problem, 0))(table.unpack(words))
end

---@param words string[]
---@return boolean?
local function dispatch(words)
  local first, rest = words[1], table.move(words, 2, #words, 1, {})
  if not first then
    return require("luacuda.command.repl")()
  elseif commands[first] and (rest[1] == "--help" or rest[1] == "-h") then
    return commands["--help"]({})
  elseif commands[first] then
    return commands[first](rest)
  end
  run_script(first, rest)
end

--- A kernel's error shows only at a wait, so work that went well ends with one.
---@param words string[]
---@return boolean?
local function run_to_the_end(words)
  local outcome = dispatch(words)
  cu.sync()
  return outcome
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

---@param words string[] the command line
---@return integer status
---@return boolean should_close the Lua state
return function(words)
  _G.cu = cu
  core.catch_interrupts()
  wait_before_exit()
  local ok, outcome = pcall(run_to_the_end, words)
  io.flush()
  if ok then
    return outcome == false and 1 or 0, true
  elseif type(outcome) == "table" and getmetatable(outcome) == Misuse then
    io.stderr:write("luacuda: ", outcome[1], "\nTry 'luacuda --help'.\n")
    return 2, true
  end
  io.stderr:write("luacuda: ", tostring(outcome), "\n")
  if check.is_interrupt(outcome) then
    return INTERRUPTED, not has_used_gpu()
  end
  return 1, true
end
