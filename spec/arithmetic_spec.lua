-- Elementwise functions and reductions over device x dtype, in every layout, against plain Lua.
-- `make oracle` checks promotion and mixed dtypes against NumPy.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local function less(x, y, dtype)
  if dtype == "uint64" then
    return math.ult(x, y)
  end
  return x < y
end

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
  isnan = { "any", function(x) return x ~= x end, arity = 1, test = true },
  isfinite = { "any", function(x) return x - x == 0 end, arity = 1, test = true },
}

local function takes(domain, dtype)
  local is_float = reference.traits[dtype].float
  return domain == "any" or dtype ~= "bool" and (domain == "numbers" or (domain == "floats") == (is_float or false))
end

local EDGES = { 0, 1, -1, 2, -3, 7, 8, 31, 64, -64, 2.5, -3.5, 0 / 0, math.huge, -math.huge }

-- The first two operands meet in every pair of edge values; the rest is random.
local function operand_values(count, dtype, which)
  local values = reference.random_values(count, dtype)
  for i = 0, #EDGES * #EDGES - 1 do
    local turn = which == 1 and i or which == 2 and i // #EDGES or i * 7 // 5
    values[i + 1] = reference.convert(EDGES[turn % #EDGES + 1], dtype)
  end
  return values
end

local function number(value)
  return value == true and 1 or value or 0
end

local function check_function(name, dtype, device, shape, layout)
  local about, kind, size = FUNCTIONS[name], reference.traits[dtype], reference.size(shape)
  local arguments, values = {}, { {}, {}, {} }
  for i = 1, about.arity or 2 do
    values[i] = operand_values(size, dtype, i)
    arguments[i] = layouts.place(values[i], shape, dtype, device, size > 999 and layout or layouts.after(layout, i))
  end
  local result_dtype = about.test and "bool" or dtype
  local out, read = layouts.place(nil, shape, result_dtype, device, layout)
  arguments[#arguments + 1] = { out = out }
  cu[name](table.unpack(arguments))
  local expected, bounds = {}, about.ulps and {}
  for i = 1, size do
    local value = about[2](number(values[1][i]), number(values[2][i]), number(values[3][i]), dtype)
    expected[i] = reference.convert(value, result_dtype)
    if bounds then
      local tiniest = 2.0 ^ (2 - kind.max_exponent - kind.digits)
      bounds[i] = value - value == 0
        and (kind.size == 2 and 1 or about.ulps) * (kind.epsilon * math.abs(value) + tiniest) or 0
    end
  end
  reference.check(read(), expected, name .. " " .. layout, bounds)
end

local function fold(values, start, step)
  for _, value in ipairs(values) do
    start = step(start, value)
  end
  return start
end

local function real(value, dtype)
  return reference.convert(value, "float64", dtype)
end

local function moment(values, dtype, centre, power)
  return fold(values, 0.0, function(sum, x) return sum + (real(x, dtype) - centre) ^ power end) / #values
end

local function extreme(values, dtype, sign)
  local best = 1
  for i, x in ipairs(values) do
    local y = values[best]
    best = y == y and (x ~= x or less(sign > 0 and y or x, sign > 0 and x or y, dtype)) and i or best
  end
  return best
end

local REDUCTIONS = {
  sum = function(v) return fold(v, 0, function(sum, x) return sum + x end) end,
  prod = function(v) return fold(v, 1, function(product, x) return product * x end) end,
  mean = function(v, dtype) return moment(v, dtype, 0, 1) end,
  var = function(v, dtype) return moment(v, dtype, moment(v, dtype, 0, 1), 2) end,
  std = function(v, dtype) return moment(v, dtype, moment(v, dtype, 0, 1), 2) ^ 0.5 end,
  norm = function(v, dtype) return (moment(v, dtype, 0, 2) * #v) ^ 0.5 end,
  min = function(v, dtype) return v[extreme(v, dtype, -1)] end,
  max = function(v, dtype) return v[extreme(v, dtype, 1)] end,
  argmin = function(v, dtype) return extreme(v, dtype, -1) end,
  argmax = function(v, dtype) return extreme(v, dtype, 1) end,
  any = function(v) return fold(v, false, function(found, x) return found or x ~= 0 end) end,
  all = function(v) return fold(v, true, function(so_far, x) return so_far and x ~= 0 end) end,
}

local function check_reductions(dtype, device, rows, columns, layout)
  local a, values = layouts.random({ rows, columns }, dtype, device, layout)
  local groups = { whole = { {} }, {}, {} }
  for i, value in ipairs(values) do
    for key, group in pairs({ whole = 1, (i - 1) % columns + 1, (i - 1) // columns + 1 }) do
      groups[key][group] = groups[key][group] or {}
      table.insert(groups[key][group], number(value))
    end
  end
  for name, compute in pairs(REDUCTIONS) do
    for key, lists in pairs(groups) do
      local result = a[name](a, { axis = key ~= "whole" and key or nil, keepdims = true })
      local epsilon, expected, bounds = reference.traits[result.dtype].epsilon, {}, {}
      for i, list in ipairs(lists) do
        expected[i] = reference.convert(compute(list, dtype), result.dtype)
        bounds[i] = epsilon
          and (epsilon + 1e-12) * math.abs(expected[i]) + 1e-13 * math.abs(real(list[1], dtype)) + 1e-12
      end
      reference.check(layouts.values(result), expected, ("%s along %s, %s"):format(name, key, layout),
        epsilon and bounds)
    end
  end
end

describe("#conformance", function()
  support.each_device(it, pending, function(device, it)
    for seed, dtype in ipairs(reference.dtypes) do
      for name, about in pairs(FUNCTIONS) do
        if takes(about[1], dtype) then
          it(name .. " " .. dtype, function()
            math.randomseed(seed)
            check_function(name, dtype, device, { 1100 }, "contiguous")
            check_function(name, dtype, device, { 13, 19 }, layouts.after("inner", seed + #name))
          end)
        end
      end

      it("reductions " .. dtype, function()
        math.randomseed(seed)
        for _, layout in ipairs(layouts.names) do
          check_reductions(dtype, device, 9, 21, layout)
        end
        check_reductions(dtype, device, 131, 48, "contiguous")
      end)
    end
  end)
end)
