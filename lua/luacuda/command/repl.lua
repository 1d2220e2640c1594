--- The REPL.
local Session = require("luacuda.command.session")
local check = require("luacuda.check")
local complete = require("luacuda.command.complete")
local cu = require("luacuda")
local help = require("luacuda.command.help")
local open_input = require("luacuda.command.input")
local time = require("luacuda.command.time")
local traceback = require("luacuda.command.traceback")
local words = require("luacuda.command.words")

local MOST_ENTRIES = 40

--- A plain table shows its entries, two levels deep.
---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  local metatable = getmetatable(value)
  if type(value) ~= "table" or type(metatable) == "table" and metatable.__tostring or depth > 2 then
    return depth > 0 and type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local entries, named = {}, {}
  for i = 1, math.min(rawlen(value), MOST_ENTRIES + 1) do
    entries[i] = show(rawget(value, i), depth + 1)
  end
  for key, item in next, value do
    if not (math.type(key) == "integer" and key >= 1 and key <= rawlen(value)) then
      named[#named + 1] = (type(key) == "string" and key or "[" .. tostring(key) .. "]") .. " = "
        .. show(item, depth + 1)
    end
  end
  table.sort(named)
  table.move(named, 1, #named, #entries + 1, entries)
  return "{" .. table.concat(entries, ", ", 1, math.min(#entries, MOST_ENTRIES))
    .. (#entries > MOST_ENTRIES and ", ...}" or "}")
end

--- The first is kept as `_`.
---@param ... any
local function print_results(...)
  local texts = {}
  if ... ~= nil then
    rawset(_G, "_", (...))
  end
  for i = 1, select("#", ...) do
    texts[i] = show(select(i, ...), 0)
  end
  if texts[1] then
    print(table.concat(texts, table.concat(texts):find("\n") and "\n" or "\t"))
  end
end

--- What each `%name` does with the compiled code; "" is a line with none.
---@type table<string, fun(piece: function, options: table?)>
local ACTIONS = {
  [""] = function(piece) print_results(piece()) end,
  timeit = function(piece, options) print_results(cu.timeit(piece, options)) end,
  profile = function(piece) print_results(cu.profile(piece)) end,
  time = function(piece)
    local timer = cu.timer()
    local results = table.pack(piece())
    local seconds = timer:elapsed()
    print_results(table.unpack(results, 1, results.n))
    print(cu.format.time(seconds))
  end,
}

--- What `?name`, `help name` or `help(name)` asks about, if the line is one of those.
---@param line string
---@param session luacuda.Session
---@return string?
local function question_in(line, session)
  local is_shadowed = session:variables().help ~= nil or rawget(_G, "help") ~= nil
  local after_help = not is_shadowed and line:match("^%s*help%f[^%w_]([%s%w_.:()\"']*)$")
  return line:match("^%s*%?%s*(.-)%s*$") or after_help and after_help:gsub("[%s()\"']", "") or nil
end

--- Words between blanks, or in quotes.
---@param text string
---@return string[]
local function split_words(text)
  local list = {}
  while text:find("%S") do
    local _, word, rest = text:match("^%s*([\"'])(.-)%1(.*)$")
    if not word then
      word, rest = text:match("^%s*(%S+)(.*)$")
    end
    list[#list + 1], text = word, rest
  end
  return list
end

--- Reads and runs one entry. Returns true at the end of input.
---@param session luacuda.Session
---@param read fun(prompt: string): string|false|nil
---@return boolean?
local function step(session, read)
  local line = read("cu> ")
  if not line then
    return line == nil
  end
  local query = question_in(line, session)
  if query then
    print(help(query) or error(("there is no help on '%s'; ? lists the functions"):format(query), 0))
    return
  end
  local name, code = line:match("^%s*%%(%w+)(.*)$")
  if name == "run" then
    return session:run_file(split_words(code:find("%S") and code or error("%run needs a file", 0)))
  end
  local action = ACTIONS[name or ""]
    or error(("unknown command %%%s; there are %%run, %%time, %%timeit and %%profile"):format(name), 0)
  local options
  if name == "timeit" then
    code, options = time.split_line(code)
  end
  if name and not code:find("%S") then
    error(("%%%s needs code to run"):format(name), 0)
  end
  code = code or line
  local piece, problem, unfinished = session:compile(code)
  while unfinished do
    line = read("..> ")
    if not line then
      return line == nil and error(problem, 0)
    end
    code = code .. "\n" .. line
    piece, problem, unfinished = session:compile(code)
  end
  action(piece or error(problem, 0), options)
end

--- As pcall, and shows the error.
---@param fn function
---@param ... any
---@return boolean
---@return any
local function attempt(fn, ...)
  local ok, outcome = xpcall(fn, traceback, ...)
  if not ok then
    io.flush()
    io.stderr:write(check.is_interrupt(outcome) and "interrupted" or words.as_misuse(outcome) or show(outcome, 0), "\n")
  end
  return ok, outcome
end

---@param script string[] a file to run first, and its arguments; or nothing
return function(script)
  local session = Session.new()
  if script[1] then
    attempt(session.run_file, session, script)
  end
  local read, interactive = open_input(function(word)
    return complete(word, session:variables())
  end)
  if interactive then
    print(("luacuda %s on %s. ? gives help, and Ctrl-D leaves."):format(cu.version, _VERSION))
  end
  repeat
    local ok, outcome = attempt(step, session, read)
  until ok and outcome or not interactive and check.is_interrupt(outcome)
  io.write(interactive and "\n" or "")
  attempt(cu.sync) -- the last kernel's error is a message too
end
