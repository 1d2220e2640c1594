-- Elementwise functions over device x dtype, in every layout, against plain Lua.
-- `make oracle` checks promotion and mixed dtypes against NumPy.
local cu = require("luacuda")
local complex = require("spec.support.complex")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local less, number = reference.less, reference.number

local function floor_divide(x, y, dtype)
  if math.type(x) == "integer" and y == 0 then
    return 0
  elseif dtype ~= "uint64" then
    return dtype ~= "float64" and math.type(x) == "float" and reference.convert(x / y, "float32") // 1 or x // y
  end
  local quotient = y < 0 and 0 or (x >> 1) // y << 1
  return quotient + (math.ult(x - quotient * y, y) and 0 or 1)
end

local function shift(x, count, dtype, direction)
  local kind = reference.traits[dtype]
  local too_far = count == math.mininteger or not kind.signed and count < 0
  return too_far and 0 or (x & -1 >> 64 - kind.bits) << direction * count
end

local function choose(x, y, take_x)
  return (x ~= x or take_x) and x or y
end

-- name = { which dtypes, what it gives for Lua values }. `test` gives bools; `ulps` is the error allowed.
local FUNCTIONS = {
  add = { "any", function(x, y) return x + y end },
  sub = { "numbers", function(x, y) return x - y end },
  mul = { "any", function(x, y) return x * y end },
  div = { "floats", function(x, y) return x / y end },
  idiv = { "numbers", function(x, y, _, dtype) return floor_divide(x, y, dtype) end },
  mod = { "numbers", function(x, y, _, dtype)
    if math.type(x) == "float" then
      return x % y
    end
    return y == 0 and 0 or x - floor_divide(x, y, dtype) * y
  end },
  pow = { "floats", function(x, y) return x ^ y end, ulps = 4 },
  neg = { "numbers", function(x) return -x end, arity = 1 },
  band = { "integers", function(x, y) return x & y end },
  bor = { "integers", function(x, y) return x | y end },
  bxor = { "integers", function(x, y) return x ~ y end },
  bnot = { "integers", function(x) return ~x end, arity = 1 },
  shl = { "integers", function(x, y, _, dtype) return shift(x, y, dtype, 1) end },
  shr = { "integers", function(x, y, _, dtype) return shift(x, y, dtype, -1) end },
  eq = { "any", function(x, y) return x == y end, test = true },
  ne = { "any", function(x, y) return x ~= y end, test = true },
  lt = { "any", function(x, y, _, dtype) return less(x, y, dtype) end, test = true },
  le = { "any", function(x, y, _, dtype) return x == y or less(x, y, dtype) end, test = true },
  gt = { "any", function(x, y, _, dtype) return less(y, x, dtype) end, test = true },
  ge = { "any", function(x, y, _, dtype) return x == y or less(y, x, dtype) end, test = true },
  where = { "any", function(x, y, z) return x ~= 0 and y or z end, arity = 3 },
  minimum = { "any", function(x, y, _, dtype) return choose(x, y, less(x, y, dtype)) end },
  maximum = { "any", function(x, y, _, dtype) return choose(x, y, less(y, x, dtype)) end },
  clip = { "any", function(x, y, z, dtype)
    local raised = choose(x, y, less(y, x, dtype))
    return choose(raised, z, less(raised, z, dtype))
  end, arity = 3 },
  abs = { "any", function(x, _, _, dtype) return dtype == "uint64" and x or math.abs(x) end, arity = 1 },
  sqrt = { "floats", math.sqrt, arity = 1 },
  exp = { "floats", math.exp, arity = 1, ulps = 4 },
  log = { "floats", function(x) return math.log(x) end, arity = 1, ulps = 4 },
  log1p = { "floats", function(x)
    return (1 + x == 1 or x == math.huge) and x or math.log(1 + x) * x / (1 + x - 1)
  end, arity = 1, ulps = 8 },
  sin = { "floats", math.sin, arity = 1, ulps = 4 },
  cos = { "floats", math.cos, arity = 1, ulps = 4 },
  tan = { "floats", math.tan, arity = 1, ulps = 4 },
  tanh = { "floats", function(x) -- Lambert's continued fraction, which has no cancellation near 0
    local tail = 0
    for odd = 201, 3, -2 do
      tail = x * x / (odd + tail)
    end
    return math.abs(x) > 20 and (x > 0 and 1 or -1) or x / (1 + tail)
  end, arity = 1, ulps = 8 },
  floor = { "any", function(x) return x // 1 end, arity = 1 },
  ceil = { "any", function(x) return -(-x // 1) end, arity = 1 },
  round = { "any", function(x)
    local below = x // 1
    return below + ((x - below > 0.5 or x - below == 0.5 and below % 2 == 1) and 1 or 0)
  end, arity = 1 },
  trunc = { "any", function(x) return x < 0 and math.type(x) == "float" and -(-x // 1) or x // 1 end, arity = 1 },
  sign = { "numbers", function(x, _, _, dtype)
    return less(0, x, dtype) and 1 or less(x, 0, dtype) and -1 or x
  end, arity = 1 },
  square = { "numbers", function(x) return x * x end, arity = 1 },
  positive = { "numbers", function(x) return x end, arity = 1 },
  reciprocal = { "floats", function(x) return 1 / x end, arity = 1 },
  logical_and = { "any", function(x, y) return x ~= 0 and y ~= 0 end, test = true },
  logical_or = { "any", function(x, y) return x ~= 0 or y ~= 0 end, test = true },
  logical_xor = { "any", function(x, y) return (x ~= 0) ~= (y ~= 0) end, test = true },
  logical_not = { "any", function(x) return x == 0 end, arity = 1, test = true },
  isinf = { "any", function(x) return math.abs(x) == math.huge end, arity = 1, test = true },
  isnan = { "any", function(x) return x ~= x end, arity = 1, test = true },
  isfinite = { "any", function(x) return x - x == 0 end, arity = 1, test = true },
}

FUNCTIONS.conj = { "any", complex.conj, arity = 1 }
FUNCTIONS.angle = { "floats", function(x) return math.atan(0, x) end, arity = 1, ulps = 4 }

local I = complex.new(0, 1)

local function rising_and_falling(z)
  return complex.exp(z) + complex.exp(-z), complex.exp(z) - complex.exp(-z)
end

local function tanh(z)
  local sum, difference = rising_and_falling(z)
  return difference / sum
end

-- For parts in (-1, 1). complex_spec.lua has the edges, and the last digits.
local COMPLEX_FUNCTIONS = {
  add = FUNCTIONS.add, sub = FUNCTIONS.sub, mul = FUNCTIONS.mul, div = FUNCTIONS.div, neg = FUNCTIONS.neg,
  eq = FUNCTIONS.eq, ne = FUNCTIONS.ne, conj = FUNCTIONS.conj, square = FUNCTIONS.square,
  reciprocal = FUNCTIONS.reciprocal, positive = FUNCTIONS.positive,
  pow = { "floats", function(x, y) return complex.exp(y * complex.log(x)) end },
  where = { "any", function(x, y, z) return complex.is_zero(x) and z or y end, arity = 3 },
  abs = { "any", complex.abs, arity = 1, real = true },
  angle = { "any", function(x) return complex.log(x).imag end, arity = 1, real = true },
  sqrt = { "floats", function(x) return complex.exp(complex.log(x) / 2) end, arity = 1 },
  exp = { "floats", complex.exp, arity = 1 },
  log = { "floats", complex.log, arity = 1 },
  log1p = { "floats", function(x) return complex.log(1 + x) end, arity = 1 },
  sin = { "floats", function(x) return select(2, rising_and_falling(I * x)) / (2 * I) end, arity = 1 },
  cos = { "floats", function(x) return rising_and_falling(I * x) / 2 end, arity = 1 },
  tan = { "floats", function(x) return tanh(I * x) / I end, arity = 1 },
  tanh = { "floats", tanh, arity = 1 },
  round = { "any", function(x) return complex.new((x.real + 0.5) // 1, (x.imag + 0.5) // 1) end, arity = 1 },
  isnan = { "any", function() return false end, arity = 1, test = true },
  isfinite = { "any", function() return true end, arity = 1, test = true },
}

local function takes(domain, dtype)
  local is_float = reference.traits[dtype].float
  return domain == "any" or dtype ~= "bool" and (domain == "numbers" or (domain == "floats") == (is_float or false))
end

local EDGES = { 0, 1, -1, 2, -3, 7, 8, 31, 64, -64, 2.5, -3.5, 0 / 0, math.huge, -math.huge }

-- The first two operands meet in every pair of edge values; the rest is random.
local function operand_values(count, dtype, which)
  local values = reference.random_values(count, dtype)
  if reference.traits[dtype].part then -- some are equal in one part, or in both
    values[1] = complex.new(0.25, 0.75)
    values[2] = complex.new(0.25, which / 8)
    values[3] = complex.new(which / 8, 0.75)
    return values
  end
  for i = 0, #EDGES * #EDGES - 1 do
    local turn = which == 1 and i or which == 2 and i // #EDGES or i * 7 // 5
    values[i + 1] = reference.convert(EDGES[turn % #EDGES + 1], dtype)
  end
  return values
end

local function check_function(name, dtype, device, shape, layout)
  local kind, size = reference.traits[dtype], reference.size(shape)
  local about = (kind.part and COMPLEX_FUNCTIONS or FUNCTIONS)[name]
  local arguments, values = {}, { {}, {}, {} }
  for i = 1, about.arity or 2 do
    values[i] = operand_values(size, dtype, i)
    arguments[i] = layouts.place(values[i], shape, dtype, device, size > 999 and layout or layouts.after(layout, i))
  end
  local result_dtype = about.test and "bool" or about.real and kind.part or dtype
  local out, read = layouts.place(nil, shape, result_dtype, device, layout)
  arguments[#arguments + 1] = { out = out }
  cu[name](table.unpack(arguments))
  local expected, bounds = {}, (about.ulps or kind.part and not about.test) and {}
  for i = 1, size do
    local value = about[2](number(values[1][i]), number(values[2][i]), number(values[3][i]), dtype)
    expected[i] = reference.convert(value, result_dtype)
    if bounds and kind.part then
      bounds[i] = (2 * kind.epsilon + 1e-14) * (1 + complex.abs(value))
    elseif bounds then
      local tiniest = 2.0 ^ (2 - kind.max_exponent - kind.digits)
      bounds[i] = value - value == 0
        and (kind.size == 2 and 1 or about.ulps) * (kind.epsilon * math.abs(value) + tiniest) or 0
    end
  end
  reference.check(read(), expected, name .. " " .. layout, bounds)
end

describe("#conformance", function()
  support.each_device(it, pending, function(device, it)
    for seed, dtype in ipairs(reference.dtypes) do
      for name, about in pairs(reference.traits[dtype].part and COMPLEX_FUNCTIONS or FUNCTIONS) do
        if takes(about[1], dtype) then
          it(name .. " " .. dtype, function()
            math.randomseed(seed)
            check_function(name, dtype, device, { 1100 }, "contiguous")
            check_function(name, dtype, device, { 13, 19 }, layouts.after("inner", seed + #name))
          end)
        end
      end
    end
  end)
end)
