--- cu.kernel: turns `defines` and `options` into what the compiler takes.
local ahead = require("luacuda.ahead")
local c_locale = require("luacuda.c_locale")
local check = require("luacuda.check")
local core = require("luacuda.core")
local host_code = require("luacuda.host_code")

local MOST_OPTIONS = 255
local BYTE_ORDER_MARK = "\xEF\xBB\xBF"

---@param name any
---@param value any
---@return string
local function definition(name, value)
  check.that(type(name) == "string" and name:find("^[%a_][%w_]*$"), "a key of defines", "a macro's name", name)
  if type(value) == "boolean" then
    value = value and 1 or 0
  elseif type(value) == "number" then
    check.that(value - value == 0, "defines." .. name, "finite", value)
    value = math.tointeger(value) or c_locale.number("%.17g", value)
  else
    local one_line = type(value) == "string" and not value:find("[\r\n]")
    check.that(one_line, "defines." .. name, "a number, a boolean or one line of text", value)
  end
  return ("#define %s %s\n"):format(name, value)
end

local kernel = {}

--- The source with its defines ahead of it, and the compiler's options.
---@param source any
---@param options table
---@param file string what the compiler's messages call the source
---@return string text
---@return string[] flags
function kernel.prepare(source, options, file)
  local defines, flags = options.defines or {}, options.options or {}
  check.type(defines, "defines", "table")
  check.that(type(flags) == "table" and (next(flags) == nil or flags[1]), "options", "a list of strings", flags)
  if rawlen(flags) > MOST_OPTIONS then
    check.fail("at most %d options are allowed", MOST_OPTIONS)
  end
  check.type(source, "the source", "string")
  -- In the text, not as -D options: those would reach NVRTC's own headers, which use names like T.
  local lines = {}
  for macro, value in pairs(defines) do
    lines[#lines + 1] = definition(macro, value)
  end
  table.sort(lines, c_locale.less) -- the same defines must make the same cache key
  return table.concat(lines) .. ('#line 1 "%s"\n'):format(file) .. source:gsub("^" .. BYTE_ORDER_MARK, ""), flags
end

---@param source string CUDA C++
---@param name string
---@param options luacuda.SourceOptions?
---@return luacuda.Kernel
function kernel.compile(source, name, options)
  local compiled = check.arguments("kernel", function()
    local text, flags = kernel.prepare(source, check.options(options, "defines", "options"), "kernel.cu")
    ahead.announce("cuda", text, name, table.unpack(flags))
    local problem, made = check.attempt(check.core, core.kernel, text, name, table.unpack(flags))
    return problem and check.fail("%s", host_code.explain(source, problem)) or made
  end)
  return compiled -- a tail call would lose the caller's line
end

return kernel
