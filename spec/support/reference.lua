-- The right answers, in plain Lua that shares nothing with the module. Arrays are flat lists.
local complex = require("spec.support.complex")

local reference = {}

local function integer(format, bits, signed)
  return { format = format, size = bits // 8, bits = bits, signed = signed }
end
local function float(size, digits, max_exponent)
  return { size = size, float = true, digits = digits, max_exponent = max_exponent, epsilon = 2.0 ^ (1 - digits) }
end

reference.real_dtypes = {
  "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
  "float16", "bfloat16", "float32", "float64",
}
reference.dtypes = table.move({ "complex64", "complex128" }, 1, 2, #reference.real_dtypes + 1,
  { table.unpack(reference.real_dtypes) })
local traits = {
  bool = { format = "B", size = 1 },
  int8 = integer("i1", 8, true), int16 = integer("i2", 16, true),
  int32 = integer("i4", 32, true), int64 = integer("i8", 64, true),
  uint8 = integer("I1", 8), uint16 = integer("I2", 16), uint32 = integer("I4", 32), uint64 = integer("i8", 64),
  float16 = float(2, 11, 15), bfloat16 = float(2, 8, 127), float32 = float(4, 24, 127), float64 = float(8, 53, 1023),
}
for dtype, part in pairs({ complex64 = "float32", complex128 = "float64" }) do
  traits[dtype] = float(2 * traits[part].size, traits[part].digits, traits[part].max_exponent)
  traits[dtype].part = part
end
reference.traits = traits

local function exponent_of(value)
  return (string.unpack("i8", string.pack("d", value)) >> 52 & 0x7ff) - 1023
end

local function round_float(value, kind)
  if kind.digits == 53 or value == 0 or value - value ~= 0 then
    return value
  end
  local unit = 2.0 ^ (math.max(exponent_of(value), 1 - kind.max_exponent) + 1 - kind.digits)
  local rounded = (math.abs(value) / unit + 2 ^ 52 - 2 ^ 52) * unit -- the addition rounds to even
  return (rounded >= 2.0 ^ (kind.max_exponent + 1) and math.huge or rounded) * (value < 0 and -1 or 1)
end

local function saturate(value, kind)
  local low, above = kind.signed and -2.0 ^ (kind.bits - 1) or 0, 2.0 ^ (kind.bits - (kind.signed and 1 or 0))
  if value ~= value then
    return 0
  elseif value >= above then
    return -1 >> (64 - kind.bits + (kind.signed and 1 or 0))
  end
  value = math.max(value, low)
  return math.tointeger(value >= 2 ^ 63 and value - 2 ^ 64 or value < 0 and math.ceil(value) or math.floor(value))
end

-- `value`, read from an array of dtype `from` (or a Lua value), as `dtype` holds it.
function reference.convert(value, dtype, from)
  local kind = traits[dtype]
  value = value == true and 1 or value or 0
  if dtype == "bool" then
    return not complex.is_zero(value)
  elseif kind.part then
    local z = complex.is(value) and value or { real = value, imag = 0 }
    return complex.new(reference.convert(z.real, kind.part, from), reference.convert(z.imag, kind.part))
  elseif kind.float then
    local above_signed = from == "uint64" and value < 0
    return round_float(above_signed and (value >> 1 | value & 1) * 2.0 or value * 1.0, kind)
  elseif math.type(value) == "float" then
    return saturate(value, kind)
  end
  value = value & (-1 >> (64 - kind.bits))
  return kind.signed and kind.bits < 64 and value >> (kind.bits - 1) == 1 and value - (1 << kind.bits) or value
end

local function float16_bits(value)
  local sign, size = (value < 0 or 1 / value < 0) and 0x8000 or 0, math.abs(value)
  if size ~= size or size == math.huge then
    return size ~= size and 0x7e00 or sign | 0x7c00
  end
  local exponent = math.max(exponent_of(size), -14)
  return sign | (exponent + 14 << 10) + math.tointeger(size / 2.0 ^ (exponent - 10))
end

local function float16_value(bits)
  local exponent, fraction = bits >> 10 & 31, bits & 1023
  local size = exponent == 0 and fraction * 2.0 ^ -24 or (1024 + fraction) * 2.0 ^ (exponent - 25)
  if exponent == 31 then
    size = fraction == 0 and math.huge or 0 / 0
  end
  return bits >= 0x8000 and -size or size
end

function reference.encode(value, dtype)
  local part = traits[dtype].part
  if part then
    return reference.encode(complex.of(value).real, part) .. reference.encode(complex.of(value).imag, part)
  elseif dtype == "float16" then
    return string.pack("I2", float16_bits(value))
  elseif traits[dtype].float then
    return string.pack(dtype == "float64" and "d" or "f", value):sub(-traits[dtype].size)
  end
  return string.pack(traits[dtype].format, value == true and 1 or value or 0)
end

-- Element `index`, from 1, of raw bytes.
function reference.decode(bytes, index, dtype)
  local at = (index - 1) * traits[dtype].size + 1
  local part = traits[dtype].part
  if part then
    return complex.new(reference.decode(bytes, 2 * index - 1, part), reference.decode(bytes, 2 * index, part))
  elseif dtype == "float16" then
    return float16_value((string.unpack("I2", bytes, at)))
  elseif dtype == "bfloat16" then
    return (string.unpack("f", "\0\0" .. bytes:sub(at, at + 1)))
  end
  local value = string.unpack(traits[dtype].format or dtype == "float64" and "d" or "f", bytes, at)
  if dtype == "bool" then
    return value == 1 or value ~= 0 and "a bool that is neither 0 nor 1"
  end
  return value
end

function reference.less(x, y, dtype)
  if dtype == "uint64" then
    return math.ult(x, y)
  end
  return x < y
end

-- A bool as 0 or 1.
function reference.number(value)
  return value == true and 1 or value or 0
end

function reference.map(values, fn)
  local results = {}
  for i, value in ipairs(values) do
    results[i] = fn(value, i)
  end
  return results
end

function reference.size(shape)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  return size
end

-- Integers span their dtype; floats and parts lie in (-1, 1); one bool in five is true.
function reference.random_values(count, dtype)
  local values = {}
  for i = 1, count do
    local raw = traits[dtype].float and 2 * math.random() - 1 or math.random(0)
    raw = traits[dtype].part and complex.new(raw, 2 * math.random() - 1) or raw
    values[i] = reference.convert(dtype == "bool" and math.random(5) == 1 or dtype ~= "bool" and raw, dtype)
  end
  return values
end

-- Entry (row, column) of a complex product, from 0 and from 1, and the sum of its terms' magnitudes.
local function complex_entry(a, b, row, column, n, k)
  local real, imag, magnitude = 0.0, 0.0, 0.0
  for step = 1, k do
    local x, y = a[row * k + step], b[(step - 1) * n + column]
    local across, up = x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real
    real, imag, magnitude = real + across, imag + up, magnitude + math.sqrt(across * across + up * up)
  end
  return complex.new(real, imag), magnitude
end

local function real_entry(a, b, row, column, n, k, dtype)
  local sum, magnitude = 0, 0
  for step = 1, k do
    local x, y = a[row * k + step], b[(step - 1) * n + column]
    local term = dtype == "bool" and (x and y and 1 or 0) or x * y
    sum, magnitude = sum + term, magnitude + math.abs(term)
  end
  return traits[dtype].float and sum + 0.0 or reference.convert(sum, dtype), magnitude
end

-- Returns the product and, for floats, how far each entry may be from it.
function reference.matmul(a, b, m, n, k, dtype)
  local kind, product, bounds = traits[dtype], {}, {}
  local summing_epsilon = kind.float and math.min(kind.epsilon, traits.float32.epsilon)
  for row = 0, m - 1 do
    for column = 1, n do
      local sum, magnitude = (kind.part and complex_entry or real_entry)(a, b, row, column, n, k, dtype)
      product[row * n + column] = sum
      if kind.float then
        local underflow = 2.0 ^ (2 - kind.max_exponent - kind.digits)
        bounds[row * n + column] = kind.epsilon * complex.abs(sum) + 8 * summing_epsilon * magnitude + underflow
      end
    end
  end
  return product, kind.float and bounds or nil
end

function reference.mandelbrot(rows, columns, iterations, region, precision)
  local function r(value)
    return precision == "float32" and string.unpack("f", string.pack("f", value)) or value
  end
  local xmin, xmax, ymin, ymax = r(region[1]), r(region[2]), r(region[3]), r(region[4])
  local picture = {}
  for i = 0, rows - 1 do
    for j = 0, columns - 1 do
      local cx, cy = r(xmin + r(r(j / columns) * r(xmax - xmin))), r(ymin + r(r(i / rows) * r(ymax - ymin)))
      local x, y, pixel = 0.0, 0.0, 0
      for n = 0, iterations - 1 do
        if r(r(x * x) + r(y * y)) > 100 then
          break
        end
        x, y, pixel = r(r(r(x * x) - r(y * y)) + cx), r(r(2 * x * y) + cy), n
      end
      picture[#picture + 1] = pixel
    end
  end
  return picture
end

-- Philox4x32-10: four counter words and two key words give four words.
function reference.philox(counter, key)
  local a, b, c, d = table.unpack(counter)
  local k0, k1 = table.unpack(key)
  for _ = 1, 10 do
    local p, q = 0xD2511F53 * a, 0xCD9E8D57 * c
    a, b, c, d = q >> 32 ~ b ~ k0, q & 0xffffffff, p >> 32 ~ d ~ k1, p & 0xffffffff
    k0, k1 = k0 + 0x9E3779B9 & 0xffffffff, k1 + 0xBB67AE85 & 0xffffffff
  end
  return { a, b, c, d }
end

local function is_same(got, want)
  if complex.is(got) or complex.is(want) then
    return complex.is(got) and complex.is(want) and is_same(got.real, want.real) and is_same(got.imag, want.imag)
  end
  return got == want and math.type(got) == math.type(want) or got ~= got and want ~= want
end

local function shown(value)
  return complex.is(value) and tostring(complex.of(value)) or ("%q"):format(value)
end

-- Exactly equal, or within bounds[i]. A NaN matches only a NaN that was expected.
function reference.check(actual, expected, label, bounds)
  if #actual ~= #expected then
    error(("%s: %d values, wanted %d"):format(label, #actual, #expected), 2)
  end
  for i, want in ipairs(expected) do
    local got = actual[i]
    got = type(got) == "userdata" and complex.of(got) or got
    if not (is_same(got, want) or bounds and complex.abs(got - want) <= bounds[i]) then
      error(("%s: value %d is %s, wanted %s"):format(label, i, shown(got), shown(want)), 2)
    end
  end
end

return reference
