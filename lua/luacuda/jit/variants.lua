--- A function's compilations: one for each kind of launch, signature, and set of captured functions.
--- csrc/ops/jit/bind_variant.c finds the one that fits a launch.
local Program = require("luacuda.jit.front.program")
local ahead = require("luacuda.ahead")
local check = require("luacuda.check")
local compiler = require("luacuda.jit.compiler")
local core = require("luacuda.core")
local units = require("luacuda.units")

local MOST_KEPT = 8 -- for one key

---@class luacuda.Variants
---@field fn function
---@field parameters integer
---@field by_key table<string, userdata[]>
---@field private options luacuda.JitOptions
local Variants = {}
Variants.__index = Variants

---@param options any
---@param default_name string
---@return luacuda.JitOptions
local function read_options(options, default_name)
  local given = check.options(options, "check", "fma", "lanes", "name")
  for _, name in ipairs({ "check", "fma", "lanes" }) do
    check.optional_boolean(given[name], name)
  end
  local name = given.name == nil and default_name or given.name
  check.that(type(name) == "string" and name:find("^[^%c]+$"), "name", "a line of text", name)
  return { check = given.check ~= false, fma = given.fma or false, lanes = given.lanes, name = name }
end

---@param fn any
---@param options any
---@return luacuda.Variants
function Variants.new(fn, options)
  check.library("debug", "getinfo", "getupvalue")
  check.library("string", "dump")
  local is_lua = type(fn) == "function" and debug.getinfo(fn, "S").what ~= "C"
  check.that(is_lua, "argument 1", "a function written in Lua", fn)
  local about = debug.getinfo(fn, "Su")
  local file = about.short_src:match("[^/]*$"):gsub("%c", " ")
  options = read_options(options, ("%s:%d"):format(file, about.linedefined))
  return setmetatable({ fn = fn, parameters = about.nparams, options = options, by_key = {} }, Variants)
end

--- Such as "kernel blur.lua:3(source, out)".
---@return string
function Variants:summary()
  local names = {}
  for i = 1, self.parameters do
    names[i] = debug.getlocal(self.fn, i) or "?"
  end
  return ("kernel %s(%s)"):format(self.options.name, table.concat(names, ", "))
end

--- Fails unless the function can be given these.
---@param arguments table with `n`
function Variants:check_arguments(arguments)
  local count = self.parameters
  if arguments.n ~= count then
    check.fail("the function takes %s, got %d", units.counted(count, "argument"), arguments.n)
  end
  for i = 1, count do
    Program.check_passable(arguments[i], "argument " .. i)
  end
end

--- One that does nothing yet.
---@param form luacuda.Form
---@return luacuda.Program
function Variants:program(form)
  return Program.new(form, self.options.check == true)
end

---@param make fun(): luacuda.Program
---@return luacuda.Translation
function Variants:translate(make)
  return compiler.translate(make, self.options)
end

--- With no `key`, it is only compiled, and its GPU need not exist.
---@param translation luacuda.Translation
---@param key string?
---@return luacuda.Kernel
function Variants:compile(translation, key)
  local program, usage = translation.program, translation.usage
  local is_for_cpu = program.device == "cpu"
  local facts = {
    name = self.options.name,
    device = (key or is_for_cpu) and program.device or nil,
    indexes_a_thread = program.indexes_a_thread,
    lanes = translation.lanes or 1,
    written = usage.written,
    accumulated = usage.accumulated,
    weight = usage.weight,
    draws = usage.counts.random ~= nil,
    dtype = program.dtype,
  }
  local source = is_for_cpu and compiler.with_headers(translation.source) or translation.source
  local request = { source, "lua_kernel", "-w", table.unpack(translation.flags) }
  ahead.announce(is_for_cpu and "cpu" or "cuda", table.unpack(request))
  local compiled = check.core(core.compile_variant, facts, program.captures, table.unpack(request))
  if key then
    local known = self.by_key[key] or {}
    self.by_key[key] = { compiled.variant, table.unpack(known, 1, math.min(#known, MOST_KEPT - 1)) }
  end
  return compiled.kernel
end

return Variants
