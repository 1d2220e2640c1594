--- The functions that a kernel may call, besides its own helpers. Each is keyed by the Lua function,
--- takes the call, and gives its results and perhaps a statement to run first.
local access = require("luacuda.jit.access")
local check = require("luacuda.check")
local core = require("luacuda.core")
local cu = require("luacuda.jit.interpret").intrinsics
local operators = require("luacuda.jit.operators")
local types = require("luacuda.jit.types")

local value, widen, for_float = operators.value, operators.widen, operators.for_float

---@type table<function, fun(given: luacuda.Value[], site: string, program: luacuda.Program): luacuda.Value[], string?>
local builtins = {}

for _, name in ipairs({ "sqrt", "exp", "sin", "cos", "tan", "asin", "acos" }) do
  builtins[math[name]] = function(arguments)
    local of, x = widen(types.weak, arguments[1])
    return { value(of, "%s(%s)", for_float(name, of), x) }
  end
end

for _, name in ipairs({ "floor", "ceil" }) do
  builtins[math[name]] = function(arguments, site)
    local of, x = widen(types.int, arguments[1])
    return { value(types.int, "%s", operators.integer(value(of, of == types.int and "%s" or name .. "(%s)", x), site)) }
  end
end

for _, name in ipairs({ "min", "max" }) do
  builtins[math[name]] = function(arguments)
    local of = widen(types.int, table.unpack(arguments))
    local text = arguments[1].text
    for i = 2, #arguments do
      text = ("lc_%s_%s(%s, %s)"):format(name, types.in_c(of), text, arguments[i].text)
    end
    return { value(of, "%s", text) }
  end
end

for name, factor in pairs({ deg = 180 / math.pi, rad = math.pi / 180 }) do
  builtins[math[name]] = function(arguments, site)
    return { operators.binary("MUL", operators.number(arguments[1]), operators.constant(factor), site) }
  end
end

builtins[math.abs] = function(arguments)
  local of, x = widen(types.int, arguments[1])
  return { value(of, "%s(%s)", of == types.int and "lc_abs" or for_float("fabs", of), x) }
end

builtins[math.log] = function(arguments)
  local of, x, base = widen(types.weak, table.unpack(arguments, 1, math.min(#arguments, 2)))
  return { base and value(of, "%s(%s, %s)", for_float("lc_log", of), x, base)
    or value(of, "%s(%s)", for_float("log", of), x) }
end

builtins[math.atan] = function(arguments)
  local of, y, x = widen(types.weak, operators.number(arguments[1]), arguments[2] or operators.constant(1))
  return { value(of, "%s(%s, %s)", for_float("atan2", of), y, x) }
end

builtins[math.fmod] = function(arguments, site)
  local of, x, y = widen(types.int, operators.number(arguments[1]), operators.number(arguments[2]))
  return { of == types.int and value(of, "lc_remainder(c, %s, %s, %s)", x, y, site)
    or value(of, "%s(%s, %s)", for_float("fmod", of), x, y) }
end

builtins[math.modf] = function(arguments)
  local of, x = widen(types.weak, arguments[1])
  local whole = ("%s(%s)"):format(for_float("trunc", of), x)
  return { value(of, "%s", whole), value(of, "%s == %s ? 0 : %s - %s", x, whole, x, whole) }
end

builtins[math.tointeger] = function(arguments, site)
  return { value(types.int, "%s", operators.integer(arguments[1], site)) }
end

builtins[math.ult] = function(arguments, site)
  return { value(types.bool, "(uint64_t)%s < (uint64_t)%s", operators.integer(arguments[1], site),
    operators.integer(arguments[2], site)) }
end

builtins[cu.index] = function(_, _, program)
  local indexes = {}
  for axis = 1, program.rank or check.fail("a fused function has no index; use cu.jit") do
    indexes[axis] = value(types.int, "c->index[%d]", axis - 1)
  end
  return indexes
end

builtins[cu.atomic_add] = function(arguments, site, program)
  local array = arguments[1]
  if not array or array.type.kind ~= "array" or #arguments ~= array.type.ndim + 2 then
    check.fail("cu.atomic_add takes an array, an index for each dimension, and a number")
  end
  local dtype = array.type.dtype --[[@as string]]
  program.written[array.type.root] = true
  local address = access.address(program, array, { table.unpack(arguments, 2, #arguments - 1) }, site)
  return {}, ("lc_add_%s(%s, %s);"):format(dtype, address, access.stored(dtype, arguments[#arguments]))
end

---@param program luacuda.Program
local function need_grid(program)
  if not program.in_grid then
    check.fail("this needs a launch with {grid = ..., block = ...}, on a GPU")
  end
end

for name, format in pairs({ thread_index = "threadIdx.%s + 1", block_index = "blockIdx.%s + 1",
  block_size = "blockDim.%s", grid_size = "gridDim.%s" }) do
  builtins[cu[name]] = function(_, _, program)
    need_grid(program)
    local text = "(int64_t)" .. format
    return { value(types.int, text, "x"), value(types.int, text, "y"), value(types.int, text, "z") }
  end
end

builtins[cu.barrier] = function(_, _, program)
  need_grid(program)
  return {}, "__syncthreads();"
end

builtins[cu.shared] = function(arguments, _, program)
  need_grid(program)
  local known = operators.number(arguments[1]).type
  local length = math.tointeger(known.capture and program:pin(known.capture) or known.value or 0)
  check.that(length and length > 0, "cu.shared's length", "a positive constant or captured integer", known.value)
  local dtype =
    check.core(core.functions.empty, 0, { dtype = arguments[2] and (arguments[2].type.value or false) }).dtype
  check.that(not dtype:find("complex"), "cu.shared's dtype", "a real one", dtype)
  local of = program:array_type("array", dtype, 1, "shared")
  return { value(of, "make_%s(space, sizes, sizes + 1)", types.in_c(of)) },
    ("__shared__ lc_%s space[%d]; const int64_t sizes[] = {%d, 1};"):format(dtype, length, length)
end

return builtins
