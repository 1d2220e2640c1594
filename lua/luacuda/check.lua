--- Checks for the public functions that are written in Lua.
local core = require("luacuda.core")

local check = {}

--- Marks an error as the user's mistake, to be raised again at the user's line.
local Mistake = {}

---@param format string
---@param ... any
---@return any never
function check.fail(format, ...)
  error(setmetatable({ message = format:format(...) }, Mistake))
end

--- Runs `validate`, and raises its mistake where the calling function, `name`, was called.
---@param name string
---@param validate function
---@param ... any
---@return any
function check.arguments(name, validate, ...)
  local problem, result = check.attempt(validate, ...)
  if problem then
    error(name .. ": " .. problem, 3)
  end
  return result
end

--- The same for a function that is made of luacuda's others: their errors become its own.
---@param name string
---@param fn function
---@return function
function check.composed(name, fn)
  return function(...)
    local results = table.pack(pcall(fn, ...))
    local problem = not results[1] and results[2]
    if not problem then
      return table.unpack(results, 2, results.n)
    elseif getmetatable(problem) == Mistake then
      error(name .. ": " .. problem.message, 2)
    elseif type(problem) ~= "string" or check.is_interrupt(problem) or problem == "not enough memory" then
      error(problem, 0)
    end
    local cause = problem:gsub("^[^\n]-:%d+: ", ""):gsub("^[%w_.]+: ", "")
    error(name .. ": " .. cause, 2)
  end
end

--- Runs `fn`. Returns its mistake's message, or else nil and its result.
---@param fn function
---@param ... any
---@return string?
---@return any
function check.attempt(fn, ...)
  local ok, result = pcall(fn, ...)
  if ok then
    return nil, result
  end
  return getmetatable(result) == Mistake and result.message or error(result, 0)
end

--- Runs `fn`, and says of a mistake that it is about `subject`.
---@generic T
---@param subject string
---@param fn fun(...): T
---@param ... any
---@return T
function check.about(subject, fn, ...)
  local problem, result = check.attempt(fn, ...)
  return problem and check.fail("%s: %s", subject, problem) or result
end

--- Calls one of the core's functions, and treats its error as the user's mistake.
---@param fn function
---@param ... any
---@return any
function check.core(fn, ...)
  local ok, result = check.succeeds(fn, ...)
  if not ok then
    check.fail("%s", (tostring(result):gsub("^[%w_]+: ", ""))) -- the user did not call that name
  end
  return result
end

---@param value any
---@return string
local function describe(value)
  if type(value) == "string" then
    return ("the string '%s'"):format(value:sub(1, 60))
  elseif type(value) == "number" or value == nil then
    return tostring(value)
  elseif type(value) == "table" then
    return next(value) == nil and "an empty table" or value[1] == nil and "a table that is not a list" or "a table"
  end
  local cu = core.functions
  return cu.is_array(value) and "an array" or cu.is_complex(value) and "a complex number" or "a " .. type(value)
end

---@param holds any
---@param what string
---@param wanted string
---@param value any
function check.that(holds, what, wanted, value)
  if not holds then
    check.fail("%s must be %s, got %s", what, wanted, describe(value))
  end
end

---@param value any
---@param what string
---@param wanted type
function check.type(value, what, wanted)
  check.that(type(value) == wanted, what, "a " .. wanted, value)
end

---@param value any
---@param what string
function check.array(value, what)
  check.that(core.functions.is_array(value), what, "an array", value)
  if core.is_freed(value) then
    check.fail("the array has been freed")
  end
end

--- For the first argument of a method or a metamethod.
---@param self any
---@param class table its metatable
---@param noun string
function check.self(self, class, noun)
  if getmetatable(self) ~= class then
    check.that(false, "argument 1", noun .. " (call its methods with a colon)", self)
  end
end

---@param value any
---@param what string
function check.callable(value, what)
  local metatable = getmetatable(value)
  check.that(type(value) == "function" or type(metatable) == "table" and metatable.__call, what, "a function", value)
end

--- A function of one of Lua's own libraries, or nil if the host program has left it out.
---@param library string
---@param name string
---@return any
function check.offered(library, name)
  local functions = rawget(_G, library)
  return type(functions) == "table" and functions[name] or nil
end

---@param library string
---@param ... string the functions of it that the feature needs
function check.library(library, ...)
  for _, name in ipairs({ ... }) do
    if not check.offered(library, name) then
      check.fail("this needs %s.%s, which the host program has left out of this Lua state", library, name)
    end
  end
end

--- Whether an error is Ctrl-C, as lua5.4 and the luacuda command raise it.
---@param problem any
---@return boolean
function check.is_interrupt(problem)
  return type(problem) == "string" and problem:find("interrupted!$") ~= nil
end

--- As pcall, with one result, but Ctrl-C is no failure of `fn`'s and goes on up.
---@param fn function
---@param ... any
---@return boolean
---@return any
function check.succeeds(fn, ...)
  local ok, result = pcall(fn, ...)
  if not ok and check.is_interrupt(result) then
    error(result, 0)
  end
  return ok, result
end

---@param path any
function check.path(path)
  check.that(type(path) == "string" and not path:find("\0", 1, true), "the path", "a string with no zero byte", path)
end

---@param value any
---@param what string
---@return integer? count nil if `value` is
function check.optional_count(value, what)
  local count = type(value) == "number" and math.tointeger(value) or nil
  check.that(value == nil or (count and count >= 1), what, "an integer of 1 or more", value)
  return count
end

---@param value any
---@param what string
function check.optional_boolean(value, what)
  check.that(value == nil or type(value) == "boolean", what, "true or false", value)
end

---@param options any
---@param ... string the names that it may have
---@return table
function check.options(options, ...)
  check.core(core.check_options, options, table.concat({ ... }, ", "))
  return options or {}
end

return check
