--- cu.fuse: a function of numbers, applied over broadcast arrays in one pass. csrc/ops/jit/bind_fuse.c takes each
--- call, and comes here for a variant that it lacks.
local Ir = require("luacuda.jit.ir")
local Variants = require("luacuda.jit.variants")
local access = require("luacuda.jit.front.access")
local check = require("luacuda.check")
local core = require("luacuda.core")
local cuda = require("luacuda.jit.back.cuda")
local elements = require("luacuda.jit.front.elements")
local types = require("luacuda.jit.front.types")

--- A GPU's thread loads this many elements of each array before it uses the first, as the memory's latency demands.
local DENSE_SHARE = 4
local MOST_REPEATED = 200 -- instructions of a function that is worth writing out that often

--- One call's kind.
---@class luacuda.FusedCall
---@field variants luacuda.Variants
---@field form luacuda.Form
---@field layouts (luacuda.Layout|false)[] of the inputs, and then of the result
---@field arguments table with `n`

--- Float32 arithmetic on 16-bit floats of one dtype goes back to that dtype.
---@param call luacuda.FusedCall
---@return string
local function narrow_float_dtype(call)
  local dtype
  for i = 1, call.arguments.n do
    local own = call.layouts[i] and call.layouts[i].dtype
    if own and own:find("float") then
      dtype = (not dtype or dtype == own) and own or "float32"
    end
  end
  return dtype ~= "float64" and dtype or "float32"
end

---@param call luacuda.FusedCall
---@param results luacuda.Value[]
---@return string
local function result_dtype(call, results)
  local of = #results == 1 and not results[1].type.unset and results[1].type
  if not (of and (types.is_number(of) or of.kind == "bool")) then
    return check.fail("the function must return one number or boolean on every path, not %s",
      of and types.describe(of) or "nothing or several")
  elseif of.kind == "complex" then
    return of.width == "f32" and "complex64" or "complex128"
  end
  return of.kind == "bool" and "bool" or of.kind == "int" and "int64"
    or of.width == "f32" and narrow_float_dtype(call) or "float64"
end

---@param ir luacuda.Ir
---@param array luacuda.Value
---@param positions luacuda.Node[]
---@return luacuda.Address
local function address_at(ir, array, positions)
  for _, position in ipairs(positions) do
    array = access.row(ir, array, position)
  end
  return { dtype = array.type.dtype, base = array[1], offset = array[2] }
end

--- A program that does nothing yet, with the result and the inputs in the order that a launch passes them.
---@class luacuda.Fusion
---@field call luacuda.FusedCall
---@field program luacuda.Program
---@field out luacuda.Value
---@field inputs luacuda.Value[]
local Fusion = {}
Fusion.__index = Fusion

---@param call luacuda.FusedCall
---@return luacuda.Fusion
function Fusion.new(call)
  local program, count = call.variants:program(call.form), call.arguments.n
  program.is_fused = true
  local out, inputs = program:add_array(call.layouts[count + 1] --[[@as luacuda.Layout]], false), {}
  for i = 1, count do
    local layout = call.layouts[i]
    inputs[i] = layout and program:add_array(layout, false) or program:add_input(call.arguments[i])
  end
  return setmetatable({ call = call, program = program, out = out, inputs = inputs }, Fusion)
end

--- The function's arguments at a place.
---@param positions luacuda.Node[]
---@return luacuda.Value[]
function Fusion:load(positions)
  local ir, loaded = self.program.ir, {}
  for i, input in ipairs(self.inputs) do
    loaded[i] = input.type.kind == "array" and elements.load(ir, address_at(ir, input, positions)) or input
  end
  return loaded
end

--- Calls the function, and stores its result at a place.
---@param loaded luacuda.Value[]
---@param positions luacuda.Node[]
function Fusion:apply(loaded, positions)
  local program = self.program
  local results = program:inline(self.call.variants.fn, loaded)
  local address = address_at(program.ir, self.out, positions)
  program.dtype = result_dtype(self.call, results)
  address.dtype = program.dtype
  elements.store(program.ir, address, results[1])
end

---@param call luacuda.FusedCall
---@return luacuda.Program
local function one_at_a_time(call)
  local fusion, positions = Fusion.new(call), {}
  for axis = 1, call.form.rank do
    positions[axis] = fusion.program:position(axis)
  end
  fusion:apply(fusion:load(positions), positions)
  return fusion.program
end

--- For one axis on a GPU. A place past the end loads the last element, and goes no further.
---@param call luacuda.FusedCall
---@return luacuda.Program
local function several_a_thread(call)
  local fusion = Fusion.new(call)
  local program, span = fusion.program, cuda.THREADS * DENSE_SHARE
  local ir, count = program.ir, program:extent(1)
  local block = ir:leaf("block", "i64", 0, { low = 0, high = (count.bounds.high - 1) // span })
  local thread = ir:leaf("thread", "i64", 0, { low = 0, high = cuda.THREADS - 1 })
  local first, last = ir:op("add", ir:op("mul", block, ir:integer(span)), thread), ir:op("sub", count, ir:integer(1))
  local places, loaded, finish = {}, {}, Ir.new_block()
  for turn = 1, DENSE_SHARE do
    places[turn] = ir:op("add", first, ir:integer((turn - 1) * cuda.THREADS))
    loaded[turn] = fusion:load({ ir:op("min", places[turn], last) })
  end
  for turn = 1, DENSE_SHARE do
    local within, beyond = ir:branch(ir:op("lt", places[turn], count))
    ir:enter(beyond)
    ir:jump(finish)
    ir:enter(within)
    fusion:apply(loaded[turn], { places[turn] })
  end
  ir:jump(finish)
  ir:enter(finish)
  program.indexes_a_thread = DENSE_SHARE
  return program
end

--- Whether a program is short, has no loop, and draws no random numbers, which go by the thread.
---@param program luacuda.Program
---@return boolean
local function is_light(program)
  for _, block in ipairs(program.ir.blocks) do
    for _, source in ipairs(block.sources) do
      if source.number >= block.number then
        return false
      end
    end
  end
  return program.instructions <= MOST_REPEATED and not program.ir:find(function(node) return node.op == "random" end)[1]
end

---@param call luacuda.FusedCall
---@param key string
local function compile(call, key)
  local translation = call.variants:translate(function()
    local program = one_at_a_time(call)
    return program.device ~= "cpu" and call.form.rank == 1 and is_light(program) and several_a_thread(call) or program
  end)
  call.variants:compile(translation, key)
end

---@param fn function
---@param options luacuda.JitOptions?
---@return fun(...): luacuda.Array
return function(fn, options)
  local variants = check.arguments("fuse", Variants.new, fn, options)
  local function try_to_compile(key, form, layouts, ...)
    local call = { variants = variants, form = form, layouts = layouts, arguments = table.pack(...) }
    return (check.attempt(compile, call, key))
  end
  return core.fused({ variants.by_key, try_to_compile, variants.parameters })
end
