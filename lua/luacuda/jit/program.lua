--- One compilation: its functions, the values that they capture, and the entry that the core launches.
local bytewise = require("luacuda.bytewise")
local check = require("luacuda.check")
local core = require("luacuda.core")
local emit = require("luacuda.jit.emit")
local infer = require("luacuda.jit.infer")
local operators = require("luacuda.jit.operators")
local runtime = require("luacuda.jit.runtime")
local types = require("luacuda.jit.types")

local is_array = core.functions.is_array
local MOST_WORDS = 64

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
---@field private instances table
---@field private compiling table<function, boolean>
---@field private views table<string, luacuda.Type>
local Program = {}
Program.__index = Program

---@param capture luacuda.Capture
---@return any
function Program.read(capture)
  if type(capture.from) == "function" then
    return (select(2, debug.getupvalue(capture.from, capture.key)))
  end
  return capture.from[capture.key]
end

---@param settings { checked: boolean, rank: integer?, in_grid: boolean? }
---@return luacuda.Program
function Program.new(settings)
  local self = setmetatable(settings, Program) --[[@as luacuda.Program]]
  self.written, self.inputs, self.captures = {}, {}, {}
  self.texts, self.instances, self.compiling, self.views = {}, {}, {}, {}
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
  capture.value = Program.read(capture)
  capture.signature = core.signature(capture.value)
  if is_array(capture.value) and not capture.signature then
    check.fail("a captured array has been freed")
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

--- A call of a function written in Lua, which is compiled for these arguments' types.
---@param fn function
---@param arguments luacuda.Value[]
---@return luacuda.Value[] results
---@return string statement
function Program:call(fn, arguments)
  local parameters, key, passed, results, declarations = {}, ("%p"):format(fn), { "c" }, {}, {}
  for i, argument in ipairs(arguments) do
    parameters[i] = argument.type.unset and argument.type or types.plain(argument.type)
    key, passed[#passed + 1] = ("%s %p"):format(key, parameters[i]), argument.text
  end
  if not self.instances[key] then
    if self.compiling[fn] then
      check.fail("a kernel cannot use recursion; write a loop")
    end
    self.compiling[fn] = true
    local _ <close> = setmetatable({}, { __close = function() self.compiling[fn] = nil end })
    local inferred = infer(self, fn, parameters)
    self.instances[key] = { name = "function" .. #self.texts + 1, inferred = inferred }
    self.texts[#self.texts + 1] = emit(self.instances[key].name, inferred)
  end
  for i, of in ipairs(self.instances[key].inferred.results) do
    results[i] = { type = of, text = types.in_c(of) and "result" .. i }
    declarations[#declarations + 1] = results[i].text and ("%s result%d = {0};"):format(types.in_c(of), i)
    passed[#passed + 1] = results[i].text and "&result" .. i
  end
  return results,
    ("%s %s(%s);"):format(table.concat(declarations, " "), self.instances[key].name, table.concat(passed, ", "))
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
    check.fail(
      "too many arguments and captured values: they take %d words, of %d (an array takes 1, and 2 a dimension)", word,
        MOST_WORDS)
  end
  return table.concat(fields, " "), table.concat(lines, "\n"), word
end

--- The whole source.
---@param device string
---@param ndim integer of the launch's index space
---@param entry string one of runtime.lua's, with `$body` filled in
---@return string
function Program:source(device, ndim, entry)
  local views, names, words = {}, {}, {}
  for name, of in pairs(self.views) do
    views[#views + 1] = ("LC_VIEW(%s, lc_%s, %d)"):format(name, of.dtype, of.ndim)
  end
  table.sort(views, bytewise)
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

--- A bit for each input that may be written.
---@return integer
function Program:written_mask()
  local mask = 0
  for i, of in ipairs(self.inputs) do
    mask = mask | (of.ndim and (self.written[i] or self.written.any) and 1 << i - 1 or 0)
  end
  return mask
end

return Program
