--- `luacuda time`, and the options that it shares with the REPL's %timeit.
local Session = require("luacuda.command.session")
local cu = require("luacuda")
local words = require("luacuda.command.words")

local KINDS = { budget = words.SECONDS, loops = words.COUNT, samples = words.COUNT, cold = words.SWITCH }
local LONG_FORMS = { n = "--loops", r = "--samples" } -- IPython's letters

local time = {}

--- -n and -r are options only before a number, since `-n` is also an expression.
---@param list string[]
---@param options table
---@return boolean took whether the list started with one
local function take_option(list, options)
  local letter, number = list[1]:match("^%-([nr])(%d*)$")
  if letter and number ~= "" then
    list[1] = LONG_FORMS[letter] .. "=" .. number
  elseif letter and (list[2] or ""):find("^%d+$") then
    list[1] = LONG_FORMS[letter]
  elseif not list[1]:find("^%-%-.") then
    return false
  end
  local name, value = words.take_option(list, KINDS)
  options[name] = value
  return true
end

---@param line string such as "-n10 -r100 a + b"
---@return string code
---@return table options
function time.split_line(line)
  local list, starts, options = {}, {}, {}
  for start, word in line:gmatch("()(%S+)") do
    list[#list + 1], starts[#list + 1] = word, start
  end
  repeat
    local took = list[1] and take_option(list, options)
  until not took
  return list[1] and line:sub(starts[#starts - #list + 1]) or "", options
end

---@param list string[]
function time.command(list)
  local session, setups, cases, options = Session.new(), {}, {}, {}
  while list[1] do
    if list[1] == "-s" then
      table.remove(list, 1)
      setups[#setups + 1] = table.remove(list, 1) or words.misuse("-s needs code")
    elseif list[1] == "--" then
      table.remove(list, 1)
    elseif not take_option(list, options) then
      cases[#cases + 1] = { table.remove(list, 1) }
    end
  end
  if not cases[1] then
    words.misuse("time needs an expression")
  end
  local function compile(code)
    local piece, problem = session:compile(code)
    return piece or error(problem, 0)
  end
  for _, code in ipairs(setups) do
    compile(code)()
  end
  for _, case in ipairs(cases) do
    case[2] = compile(case[1])
  end
  if cases[2] then
    options.check = false
  end
  print(cases[2] and cu.compare(cases, options) or cu.timeit(cases[1][2], options))
end

return time
