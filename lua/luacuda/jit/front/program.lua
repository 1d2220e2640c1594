--- One translation: the kernel's IR, the words that a launch passes to it, and what it captures.
local Ir = require("luacuda.jit.ir")
local access = require("luacuda.jit.front.access")
local check = require("luacuda.check")
local core = require("luacuda.core")
local elements = require("luacuda.jit.front.elements")
local outline = require("luacuda.jit.front.outline")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")
local walk = require("luacuda.jit.front.walk")

local cu = core.functions
local MOST_WORDS, DEEPEST_HELPER, MOST_INLINED = 64, 32, 65536
local MOST_BLOCKS = { (1 << 31) - 1, 65535, 65535 }

---@type table<function, luacuda.Builtin>
local BUILTINS = {}
for library, builtins in pairs({
  [math] = require("luacuda.jit.front.math_library"),
  [cu] = require("luacuda.jit.front.elementwise"),
  [require("luacuda.jit.interpreter.intrinsics")] = require("luacuda.jit.front.intrinsics"),
}) do
  for name, builtin in pairs(builtins) do
    BUILTINS[library[name] or builtin] = builtin -- a host may have left one out
  end
end
BUILTINS[require("luacuda.jit.interpreter.random").replacement] = BUILTINS[math.random]

--- Upvalue `key` of a function, or field `key` of a table. A number, a boolean or an array is passed at each launch.
--- Anything else is compiled in, as is a `pinned` number, and must still be `value`.
---@class luacuda.Capture
---@field from function|table
---@field key any
---@field value any
---@field code string? see csrc/ops/jit/bind_variant.c
---@field pinned boolean?
---@field as luacuda.Value?

---@class luacuda.Program
---@field ir luacuda.Ir
---@field form luacuda.Form
---@field checked boolean
---@field is_fused boolean?
---@field words integer how many a launch passes
---@field captures luacuda.Capture[]
---@field device string? the launch's, or else the first captured array's
---@field indexes_a_thread integer on a GPU
---@field dtype string? of a fused function's result
---@field instructions integer so far, with helpers inlined
---@field private found table<function|table, table<any, luacuda.Capture>>
---@field private outlines table<function, luacuda.Outline>
---@field private learnt table<string, luacuda.Learnt> by function and its arguments' types
---@field private calling function[] from the outermost
local Program = {}
Program.__index = Program

---@param form luacuda.Form
---@param checked boolean
---@return luacuda.Program
function Program.new(form, checked)
  local self = setmetatable({ ir = Ir.new(), form = form, checked = checked, words = 0, instructions = 0 }, Program)
  self.device, self.indexes_a_thread = form.device, 1
  self.captures, self.found, self.outlines, self.learnt, self.calling = {}, {}, {}, {}, {}
  return self
end

--- Fails unless a kernel can take the value.
---@param value any
---@param what string
function Program.check_passable(value, what)
  if cu.is_array(value) and core.is_freed(value) then
    check.fail("%s has been freed", what)
  end
  check.that(core.signature(value), what, "an array, a number or a boolean", value)
end

--- The next word that a launch passes.
---@param of luacuda.IrType
---@param bounds luacuda.Range?
---@return luacuda.Node
function Program:word(of, bounds)
  self.words = self.words + 1
  return self.ir:leaf("word", of, self.words - 1, bounds)
end

--- An array that a launch passes: its address, any extents, and its strides.
---@param layout luacuda.Layout
---@param has_extents boolean
---@return luacuda.Value
function Program:add_array(layout, has_extents)
  local ir, base, extents, strides = self.ir, self:word("ptr"), {}, {}
  local most = layout.is_huge and math.maxinteger or elements.SMALL.high
  for axis = 1, layout.ndim do
    extents[axis] = has_extents and self:word("i64", { low = 0, high = most }) or self:extent(axis)
  end
  for axis = 1, layout.ndim do
    strides[axis] = self:word("i64", { low = -most, high = most })
  end
  if layout.last_stride then
    strides[layout.ndim] = ir:integer(layout.last_stride)
  end
  return access.array(ir, layout, base, extents, strides)
end

--- A value that each launch passes.
---@param value any
---@return luacuda.Value
function Program:add_input(value)
  if cu.is_array(value) then
    return self:add_array(select(2, core.signature(value)), true)
  elseif cu.is_complex(value) then
    return values.complex("weak", self:word("f64"), self:word("f64"))
  elseif type(value) == "boolean" then
    return values.bool(self:word("bool"))
  end
  return math.type(value) == "integer" and values.int(self:word("i64")) or values.float("weak", self:word("f64"))
end

function Program:check_words()
  if self.words > MOST_WORDS then
    local rule = "an array takes 1, and 2 a dimension"
    check.fail("too many arguments and captured values: they take %d words, of %d (%s)", self.words, MOST_WORDS, rule)
  end
end

---@param from any
---@param key any
---@return luacuda.Value
function Program:capture(from, key)
  self.found[from] = self.found[from] or {}
  local capture = self.found[from][key]
  if not capture then
    local value = core.read_capture(from, key)
    capture = { from = from, key = key, value = value, code = core.signature(value) }
    if cu.is_array(value) then
      Program.check_passable(value, "a captured array")
      self.device, capture.value = self.device or value.device, nil -- the array is not kept alive
    end
    capture.as = capture.code and self:add_input(value) or values.constant(self.ir, value)
    self.found[from][key], self.captures[#self.captures + 1] = capture, capture
  end
  return capture.as
end

--- Compiles a leaf in, if it is a captured number or boolean.
---@param leaf luacuda.Node
function Program:pin(leaf)
  for _, capture in ipairs(self.captures) do
    if capture.as[1] == leaf and not capture.as[2] then
      capture.pinned, leaf.replacement = true, self.ir:constant(leaf.type, capture.value)
    end
  end
end

--- Of the index space, or of the grid.
---@param axis integer
---@return luacuda.Node
function Program:extent(axis)
  local block = self.form.block
  local small = elements.SMALL.high // (block and block[axis] or 1)
  local most = not self.form.is_huge and small or block and MOST_BLOCKS[axis] or math.maxinteger
  return self.ir:leaf("extent", "i64", axis - 1, { low = 1, high = most })
end

--- These three count from 0.
---@param axis integer
---@return luacuda.Node
function Program:thread(axis)
  local last = self.form.block[axis] - 1
  return last == 0 and self.ir:integer(0) or self.ir:leaf("thread", "i64", axis - 1, { low = 0, high = last })
end

---@param axis integer
---@return luacuda.Node
function Program:block(axis)
  return self.ir:leaf("block", "i64", axis - 1, { low = 0, high = self:extent(axis).bounds.high - 1 })
end

---@param axis integer
---@return luacuda.Node
function Program:position(axis)
  local ir, block = self.ir, self.form.block
  if block then
    return ir:op("add", ir:op("mul", self:block(axis), ir:integer(block[axis])), self:thread(axis))
  end
  return ir:leaf("position", "i64", axis - 1, { low = 0, high = self:extent(axis).bounds.high - 1 })
end

---@param position luacuda.Node
---@return luacuda.Node
function Program:from_one(position)
  return self.ir:op("add", position, self.ir:integer(1))
end

---@param instruction luacuda.Instruction
function Program:count_instruction(instruction)
  self.instructions = self.instructions + (instruction.op == "FORTURN" and 0 or 1)
  if self.instructions > MOST_INLINED then
    check.fail("the kernel is too long: with its helpers inlined it has over %d instructions", MOST_INLINED)
  end
end

--- Inlines a function that is written in Lua.
---@param fn function
---@param arguments luacuda.Value[]
---@return luacuda.Value[] results
function Program:inline(fn, arguments)
  for _, outer in ipairs(self.calling) do
    if outer == fn then
      check.fail("a kernel cannot use recursion; write a loop")
    end
  end
  if #self.calling > DEEPEST_HELPER then
    check.fail("helpers are nested too deep: the limit is %d", DEEPEST_HELPER)
  end
  local key, kinds = ("%p"):format(fn), {}
  for i, argument in ipairs(arguments) do
    key, kinds[i] = ("%s %p"):format(key, argument.type), argument.type
  end
  self.outlines[fn] = self.outlines[fn] or outline(fn)
  self.learnt[key] = self.learnt[key] or { changing = {}, widths = {}, kinds = kinds } -- alive, as the key names them
  table.insert(self.calling, fn)
  local mistake, results = check.attempt(walk, self, fn, self.outlines[fn], self.learnt[key], arguments)
  table.remove(self.calling)
  return mistake and check.fail("%s", mistake) or results
end

---@param callee luacuda.Value
---@param arguments luacuda.Value[]
---@return luacuda.Value[] results
function Program:call(callee, arguments)
  local fn = callee.type.value
  if BUILTINS[fn] then
    return { BUILTINS[fn](self, table.unpack(arguments)) }
  elseif type(fn) ~= "function" then
    check.fail("cannot call %s; a kernel calls math.*, its helpers, and cu.index and its kin",
      types.describe(callee.type))
  elseif debug.getinfo(fn, "S").what == "C" then
    check.fail(fn == print and "print cannot be compiled; debug with k:interpret"
      or "this function is not written in Lua and cannot be compiled; use math.*, a helper, or a numeric for")
  end
  return self:inline(fn, arguments)
end

return Program
