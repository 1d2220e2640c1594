--- Compiles code a piece at a time, keeping top-level locals from one piece to the next.
---
--- A piece ends by making a closure over every name in it; that closure's upvalues are its locals.
--- A later piece gets those very upvalues, so earlier functions see what it assigns.

local KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat return then
  true until while _ENV]]):gmatch("%S+") do
  KEYWORDS[word] = true
end

---@class luacuda.Session
---@field private locals table<string, { [1]: function, [2]: integer }> a closure, and which of its upvalues
local Session = {}
Session.__index = Session

---@return luacuda.Session
function Session.new()
  return setmetatable({ locals = {} }, Session)
end

---@param code string
---@param wanted fun(name: string): any
---@return string[]
local function names_in(code, wanted)
  local names, seen = {}, {}
  for name in code:gmatch("%f[%w_][%a_][%w_]*") do
    if not seen[name] and not KEYWORDS[name] and wanted(name) and #names < 150 then
      names[#names + 1], seen[name] = name, true
    end
  end
  return names
end

---@param closure function
---@return fun(): integer?, string?
local function upvalues(closure)
  local index = 0
  return function()
    index = index + 1
    local name = debug.getupvalue(closure, index)
    return name and index, name
  end
end

---@private
---@param names string[]
---@param closure function returns those names' values
function Session:keep(names, closure)
  local values = { closure() }
  for i, name in ipairs(names) do -- a <const> local is a value, and no upvalue
    local value = values[i]
    self.locals[name] = not rawequal(value, rawget(_G, name)) and { function() return value end, 1 } or nil
  end
  for index, name in upvalues(closure) do
    self.locals[name] = name ~= "_ENV" and { closure, index } or nil
  end
end

---@private
---@param body string valid Lua
---@param source string its name in messages
---@return function?
function Session:link(body, source)
  local known = names_in(body, function(name) return self.locals[name] end)
  local outer = load(("local %s; return function(...) %s\nend"):format(
    table.concat({ "_keep_", table.unpack(known) }, ", "), body), source, "t")
  local piece = outer and outer()
  if not piece then
    return nil
  end
  for index, name in upvalues(piece) do
    if name == "_keep_" then
      debug.setupvalue(piece, index, function(...) self:keep(...) end)
    elseif self.locals[name] then
      debug.upvaluejoin(piece, index, table.unpack(self.locals[name]))
    end
  end
  return piece
end

--- An expression compiles to a function that returns it.
---@param code string
---@param source string? its name in messages
---@return function? piece
---@return string? problem
---@return boolean? unfinished whether more lines could complete it
function Session:compile(code, source)
  source = source or "=input"
  local is_expression, as_expression = load("return " .. code, source, "t")
  if is_expression then
    -- A variable to close prevents a tail call, which would lose the line that errors name.
    return self:link("local _stay_ <close> = nil return " .. code, source)
  end
  local is_statement, problem = load(code, source, "t")
  if not is_statement then
    return nil, problem, (problem .. "\n" .. as_expression .. "\n"):find("<eof>\n") ~= nil
  end
  local declared = {} -- these come first, since a long script has more names than can be kept
  for list in code:gmatch("%f[%w_]local%f[^%w_]([%w_%s,<>]*)") do
    declared[#declared + 1] = list
  end
  local names = declared[1] and names_in(table.concat(declared, " ") .. " " .. code, tostring) or {}
  local keeping = ('%s\n;_keep_({"%s"}, function() return %s end)'):format(
    code, table.concat(names, '", "'), table.concat(names, ", "))
  return names[1] and self:link(keeping, source) or self:link(code, source) or is_statement -- after a return
end

--- Runs a script as one piece.
---@param words string[] its path and its arguments
function Session:run_file(words)
  local path = words[1]
  local chunk, problem = loadfile(path, "t")
  if not chunk then
    error(problem, 0)
  end
  local file <close> = assert(io.open(path, "rb"))
  local code = file:read("a"):gsub("^\u{feff}", ""):gsub("^#", "--")
  _G.arg = table.move(words, 1, #words, 0, {})
  ;(self:compile(code, "@" .. path) or chunk)(table.unpack(words, 2))
end

--- The locals' names and values.
---@return table<string, any>
function Session:variables()
  local variables = {}
  for name, place in pairs(self.locals) do
    variables[name] = select(2, debug.getupvalue(table.unpack(place)))
  end
  return variables
end

return Session
