--- One compilation: its functions, the values that they capture, and the entry that the core launches.
local c_locale = require("luacuda.c_locale")
local Variants = require("luacuda.jit.variants")
local check = require("luacuda.check")
local core = require("luacuda.core")
local emit = require("luacuda.jit.emit")
local infer = require("luacuda.jit.infer")
local operators = require("luacuda.jit.operators")
local runtime = require("luacuda.jit.runtime")
local types = require("luacuda.jit.types")

local is_array = core.functions.is_array
local MOST_WORDS, DEEPEST_HELPER, MOST_INLINED = 64, 32, 65536

--- Upvalue `key` of a function, or field `key` of a table. With a `signature` it is passed at each
--- launch; with none it is compiled in, and must still be `value`.
---@alias luacuda.Capture { from: any, key: any, value: any, signature: string?, pinned: boolean?, as: luacuda.Value }

---@class luacuda.Program
---@field checked boolean
---@field rank integer? of the index space; nil in a fused function
---@field in_grid boolean?
---@field written table<any, boolean> by root
---@field inputs luacuda.Type[] the arguments, and then the captures that are passed
---@field captures luacuda.Capture[]
---@field private texts string[]
---@field private instances table<string, table> by function and parameter types
---@field private sizes table<string, integer> instructions, helpers inlined, by name
---@field private compiling function[] from the outermost
---@field private views table<string, luacuda.Type>
local Program = {}
Program.__index = Program

---@param settings { checked: boolean, rank: integer?, in_grid: boolean? }
---@return luacuda.Program
function Program.new(settings)
  local self = setmetatable(settings, Program) --[[@as luacuda.Program]]
  self.written, self.inputs, self.captures = {}, {}, {}
  self.texts, self.instances, self.sizes, self.compiling, self.views = {}, {}, {}, {}, {}
  return self
end

---@param kind "array"|"shape"
---@param dtype string
---@param ndim integer
---@param root any
---@return luacuda.Type
function Program:array_type(kind, dtype, ndim, root)
  local of = types.make({ kind = kind, dtype = dtype, ndim = ndim, root = root })
  self.views[types.in_c(of)] = of
  return of
end

--- Adds a value that each launch passes.
---@param value any
---@param capture luacuda.Capture?
---@return luacuda.Value
function Program:add_input(value, capture)
  local number = #self.inputs + 1
  self.inputs[number] = is_array(value) and self:array_type("array", value.dtype, value.ndim, number)
    or types.make({ kind = types.of_scalar(value).kind, capture = type(value) == "number" and capture or nil })
  return { type = self.inputs[number], text = "c->input" .. number }
end

---@param from any
---@param key any
---@return luacuda.Value
function Program:capture(from, key)
  for _, capture in ipairs(self.captures) do
    if rawequal(capture.from, from) and capture.key == key then
      return capture.as
    end
  end
  local capture = { from = from, key = key }
  capture.value = core.read_capture(from, key)
  capture.signature = core.signature(capture.value)
  if is_array(capture.value) or core.functions.is_complex(capture.value) then
    Variants.check_passable(capture.value, is_array(capture.value) and "a captured array" or "a captured number")
  end
  capture.as = capture.signature and self:add_input(capture.value, capture) or operators.constant(capture.value)
  capture.value = not is_array(capture.value) and capture.value or nil -- the array is not kept alive
  self.captures[#self.captures + 1] = capture
  return capture.as
end

--- Compiles a captured number in.
---@param capture luacuda.Capture
---@return number
function Program.pin(_, capture)
  capture.pinned = true
  return capture.value
end

---@private
---@param fn function
---@param parameters luacuda.Type[]
---@return { name: string, results: luacuda.Type[] }
function Program:compile(fn, parameters)
  local inferred = infer(self, fn, parameters)
  local name = "function" .. #self.texts + 1
  local text, size = emit(name, inferred), 0
  for _ in pairs(inferred.states) do
    size = size + 1
  end
  for callee in text:gmatch(" (function%d+)%(c[,)]") do
    size = size + (self.sizes[callee] or 0)
  end
  if size > MOST_INLINED then
    check.fail("the kernel is too long: with its helpers inlined it has over %d instructions", MOST_INLINED)
  end
  self.texts[#self.texts + 1], self.sizes[name] = text, size
  return { name = name, results = inferred.results }
end

--- A function compiled for these types. A failure is kept too, since inference asks again and again.
---@private
---@param fn function
---@param parameters luacuda.Type[]
---@return { name: string, results: luacuda.Type[] }
function Program:instance(fn, parameters)
  local key = ("%p "):rep(1 + #parameters):format(fn, table.unpack(parameters))
  if not self.instances[key] then
    for _, outer in ipairs(self.compiling) do
      if outer == fn then
        check.fail("a kernel cannot use recursion; write a loop")
      end
    end
    if #self.compiling > DEEPEST_HELPER then
      check.fail("helpers are nested too deep: the limit is %d", DEEPEST_HELPER)
    end
    table.insert(self.compiling, fn)
    local ok, result = pcall(self.compile, self, fn, parameters)
    table.remove(self.compiling)
    self.instances[key] = { ok = ok, result = result, parameters = parameters } -- alive, as the key names them
  end
  local known = self.instances[key]
  return known.ok and known.result or error(known.result, 0)
end

--- A call of a function written in Lua.
---@param fn function
---@param arguments luacuda.Value[]
---@return luacuda.Value[] results
---@return string statement
function Program:call(fn, arguments)
  local parameters, passed, results, declarations = {}, { "c" }, {}, {}
  for i, argument in ipairs(arguments) do
    parameters[i] = argument.type.unset and argument.type or types.plain(argument.type)
    passed[#passed + 1] = argument.text
  end
  local instance = self:instance(fn, parameters)
  for i, of in ipairs(instance.results) do
    results[i] = { type = of, text = types.in_c(of) and "result" .. i }
    declarations[#declarations + 1] = results[i].text and ("%s result%d = {0};"):format(types.in_c(of), i)
    passed[#passed + 1] = results[i].text and "&result" .. i
  end
  return results, ("%s %s(%s);"):format(table.concat(declarations, " "), instance.name, table.concat(passed, ", "))
end

--- The context's fields for the inputs, and the statements that fill them from the launch's words.
---@private
---@param first integer the first word after the index space
---@return string fields
---@return string filling
---@return integer words
function Program:unpack_inputs(first)
  local fields, lines, word = {}, {}, first
  for i, of in ipairs(self.inputs) do
    fields[i] = ("%s input%d;"):format(types.in_c(of), i)
    local source = (of.kind == "weak" and "lc_real(w[%d])" or "w[%d]"):format(word)
    if of.ndim then
      source = ("make_%s((lc_%s *)w[%d], w + %d, w + %d)"):format(types.in_c(of), of.dtype, word, word + 1,
        word + 1 + of.ndim)
    end
    lines[i], word = ("context.input%d = %s;"):format(i, source), word + 1 + 2 * (of.ndim or 0)
  end
  if word > MOST_WORDS then
    local rule = "an array takes 1, and 2 a dimension"
    check.fail("too many arguments and captured values: they take %d words, of %d (%s)", word, MOST_WORDS, rule)
  end
  return table.concat(fields, " "), table.concat(lines, "\n"), word
end

--- The whole source.
---@private
---@param device string
---@param ndim integer of the launch's index space
---@param entry string one of runtime.lua's, with `$body` filled in
---@return string
function Program:source(device, ndim, entry)
  local views, names, words = {}, {}, {}
  for name, of in pairs(self.views) do
    views[#views + 1] = ("LC_VIEW(%s, lc_%s, %d)"):format(name, of.dtype, of.ndim)
  end
  table.sort(views, c_locale.less)
  local fields, filling, count = self:unpack_inputs(2 + ndim)
  for i = 1, count do
    names[i], words[i] = "w" .. i, "int64_t w" .. i
  end
  local parts =
    { views = table.concat(views, "\n"), fields = fields, functions = table.concat(self.texts), filling = filling,
    ndim = ndim, entry = entry, words = table.concat(words, ", "), names = table.concat(names, ", "), count = count,
    codes = (", 810"):rep(count) }
  return (device == "cpu" and runtime.FOR_CPU or runtime.FOR_GPU):gsub("%$(%a+)", parts):gsub("%$ndim", ndim) .. ""
end

--- What a launch needs of this compilation.
---@param device string
---@param ndim integer of the launch's index space
---@param entry string one of runtime.lua's, with `$body` filled in
---@param share integer
---@return luacuda.Variant
function Program:variant(device, ndim, entry, share)
  local mask = 0
  for i, of in ipairs(self.inputs) do
    mask = mask | (of.ndim and (self.written[i] or self.written.any) and 1 << i - 1 or 0)
  end
  local checks = { [0] = #self.captures }
  for i, capture in ipairs(self.captures) do
    local entries = { capture.from, capture.key, capture.signature or false, capture.value }
    if capture.signature and not capture.pinned then
      entries[4] = checks
    end
    table.move(entries, 1, 4, 4 * i - 3, checks)
  end
  local source = self:source(device, ndim, entry)
  return { source = source, checks = checks, device = device, share = share, mask = mask }
end

return Program
