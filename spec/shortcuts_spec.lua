-- The CPU's quicker loops for some rows and conversions, against plain Lua.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")

local INTEGERS = { "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64" }
local NAN, HUGE = 0 / 0, math.huge
local map = reference.map

local function array_of(values, dtype)
  return (layouts.place(values, { #values }, dtype, "cpu", "contiguous"))
end

-- Unlike reference.check, it tells the two zeros apart.
local function check_exactly(array, expected, label)
  local values = layouts.values(array)
  reference.check(values, expected, label)
  for i, value in ipairs(values) do
    assert(value ~= 0 or 1 / value == 1 / expected[i], label .. ": a zero has the wrong sign")
  end
end

-- Those around each power of two, with either sign, and some of every size.
local function telling_integers(dtype)
  local bits, values = reference.traits[dtype].bits, { 7, -7, 10, 11 }
  for power = 0, bits - 1, bits > 16 and (bits - 1) // 7 or 1 do
    local near = 1 << power
    table.move({ near - 1, near, near + 1, -near, -near - 1, math.random(0) >> 63 - power }, 1, 6, #values + 1, values)
  end
  local top = 1 << bits - 1
  table.move({ top - 1, top, top + 1 }, 1, 3, #values + 1, values)
  return map(values, function(value) return reference.convert(value, dtype) end)
end

local function quotient(x, y, dtype)
  if y == 0 then
    return 0
  elseif dtype ~= "uint64" then
    return reference.convert(x // y, dtype)
  end
  local estimate = y < 0 and 0 or (x >> 1) // y << 1
  return estimate + (math.ult(x - estimate * y, y) and 0 or 1)
end

local function check_division(xs, ys, divisor, dtype)
  local quotients = map(xs, function(x, i) return quotient(x, ys[i], dtype) end)
  local rests = map(xs, function(x, i)
    return ys[i] == 0 and 0 or reference.convert(x - quotients[i] * ys[i], dtype)
  end)
  local a = array_of(xs, dtype)
  reference.check(layouts.values(a // divisor), quotients, "// from " .. ys[1])
  reference.check(layouts.values(cu.mod(a, divisor, { out = a })), rests, "% from " .. ys[1])
end

describe("integer division #loops", function()
  for _, dtype in ipairs(INTEGERS) do
    it("of " .. dtype .. " by one number, and by many", function()
      math.randomseed(1)
      local xs = telling_integers(dtype)
      for turn, y in ipairs(xs) do
        check_division(xs, map(xs, function() return y end), y, dtype)
        local ys = map(xs, function(_, i) return xs[(i + turn) % #xs + 1] end)
        check_division(xs, ys, array_of(ys, dtype), dtype)
      end
    end)

    it("of " .. dtype .. " by divisors that are all the same but one", function()
      local xs = cu.range(1, 100):totable()
      for _, place in ipairs({ 1, 2, 50, 100 }) do
        local ys = map(xs, function(_, i) return i == place and 1 or 3 end)
        check_division(xs, ys, array_of(ys, dtype), dtype)
      end
    end)
  end

  it("of every two bytes", function()
    for dtype, least in pairs({ int8 = -128, uint8 = 0 }) do
      local wide = cu.range(least, least + 255)
      local bytes = wide:astype(dtype)
      local expected = (wide // wide:unsqueeze(2)):astype(dtype)
      assert.is_true(cu.equal(bytes // bytes:unsqueeze(2), expected))
      assert.is_true(cu.equal(bytes:unsqueeze(2) // bytes, expected.T))
    end
  end)
end)

describe("shifts #loops", function()
  for _, dtype in ipairs(INTEGERS) do
    it("of " .. dtype .. " by every kind of count", function()
      math.randomseed(1)
      local kind, counts = reference.traits[dtype], telling_integers(dtype)
      local xs = reference.random_values(#counts, dtype)
      for name, direction in pairs({ shl = 1, shr = -1 }) do
        local expected = map(counts, function(count, i)
          local too_far = count == math.mininteger or not kind.signed and count < 0
          return reference.convert(too_far and 0 or (xs[i] & -1 >> 64 - kind.bits) << direction * count, dtype)
        end)
        reference.check(layouts.values(cu[name](array_of(xs, dtype), array_of(counts, dtype))), expected, name)
      end
    end)

    it("of " .. dtype .. " by one count", function()
      math.randomseed(1)
      local bits, xs = reference.traits[dtype].bits, reference.random_values(131, dtype)
      local a = array_of(xs, dtype)
      for _, count in ipairs({ 0, 1, 3, bits - 1, bits }) do
        local left = map(xs, function(x) return reference.convert(x << count, dtype) end)
        local right = map(xs, function(x) return reference.convert((x & -1 >> 64 - bits) >> count, dtype) end)
        reference.check(layouts.values(a << count), left, "<< " .. count)
        reference.check(layouts.values(a >> count), right, ">> " .. count)
      end
    end)
  end
end)

describe("complex64 #loops", function()
  it("has the sizes that complex128 has", function()
    local parts = cu.array({ 0, -1, 0.3, 1e-45, 1e-30, 2e38, -3e38, HUGE, -HUGE, NAN }, { dtype = "float32" })
    local z = cu.complex(cu.meshgrid(parts, parts))
    local expected = z:astype("complex128"):abs():astype("float32")
    reference.check(layouts.values(z:abs()), layouts.values(expected), "abs")
  end)
end)

for _, dtype in ipairs({ "float32", "float64" }) do
  local kind = reference.traits[dtype]
  local function rounded(value) return reference.convert(value, dtype) end
  local tiniest = 2.0 ^ (2 - kind.max_exponent - kind.digits)
  local edges = map({ 0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 7.0, tiniest, 3e38, HUGE, -HUGE, NAN }, rounded)

  describe(dtype .. " #loops", function()
    local xs = table.move(edges, 1, #edges, 1, map(cu.rand(301, { seed = 1 }):totable(), rounded))

    it("powers of 0.5 and -1 are exact, and keep pow's special values", function()
      local roots = map(xs, function(x) return x == -HUGE and HUGE or x == 0 and 0.0 or rounded(math.sqrt(x)) end)
      check_exactly(array_of(xs, dtype) ^ 0.5, roots, "^ 0.5")
      check_exactly(array_of(xs, dtype) ^ -1, map(xs, function(x) return rounded(1 / x) end), "^ -1")
    end)

    it("powers have C's signs and special values, and overflow and underflow where it does", function()
      local ys = { 3.0, -3.0, 2.0 ^ 23 + 1, 2.0 ^ 24 + 2, 45.0, -53.0, 400.0, -401.0, table.unpack(edges) }
      for _, y in ipairs(ys) do
        local powers = layouts.values(array_of(edges, dtype) ^ array_of({ y }, dtype))
        for i, x in ipairs(edges) do
          local expected, found = rounded(x ^ y), powers[i]
          local slack = math.abs(expected) % HUGE * 4 * kind.epsilon -- NaN for an infinity
          local is_near = found == expected or math.abs(found - expected) <= slack
          local is_right = is_near and (1 / found > 0) == (1 / expected > 0) or found ~= found and expected ~= expected
          assert(is_right, ("%g ^ %g is %a, not %a"):format(x, y, found, expected))
        end
      end
    end)

    it("powers do not depend on their neighbours", function()
      local powers, a = { 0.5, -1, 1.5 }, array_of(xs, dtype)
      local alone = map(powers, function(power) return layouts.values(a ^ power) end)
      for turn = 1, #powers do
        local function choice(i) return (i + turn) % #powers + 1 end
        local ys = array_of(map(xs, function(_, i) return powers[choice(i)] end), dtype)
        local expected = map(xs, function(_, i) return alone[choice(i)][i] end)
        check_exactly(cu.pow(a, ys, { out = ys }), expected, "mixed powers")
      end
    end)

    local function check_remainders(dividends, y)
      local expected = map(dividends, function(x) return rounded(x % y) end)
      check_exactly(array_of(dividends, dtype) % cu.array(y, { dtype = dtype }), expected, "% " .. y)
    end

    it("remainders are exact around multiples of the divisor", function()
      math.randomseed(1)
      for power = 0, kind.digits + 2 do
        local y = rounded((math.random() + 0.5) * (power % 2 * 2 - 1) * (power % 5 == 0 and tiniest * 999 or 1))
        local dividends = {}
        for i = 1, 45 do
          local multiple = math.random(0, 1 << power) * y * (i % 2 * 2 - 1)
          dividends[i] = rounded(multiple * (1 + (i % 3 - 1) * kind.epsilon))
        end
        check_remainders(dividends, y)
      end
    end)

    it("remainders keep their special values", function()
      for _, y in ipairs(edges) do
        for _, x in ipairs(edges) do
          check_remainders({ x }, y)
        end
      end
    end)

    it("clip is a maximum and then a minimum, with any of its operands NaN", function()
      local a = array_of(edges, dtype)
      local x, low, high = cu.meshgrid(a, a, a)
      assert.is_true(cu.clip(x, low, high):tobytes() == cu.minimum(cu.maximum(x, low), high):tobytes())
    end)
  end)
end

describe("float16 #loops", function()
  -- Too few to fill a vector, they are converted one by one.
  local function in_short_pieces(array, dtype)
    local pieces = {}
    for first = 1, #array, 7 do
      pieces[#pieces + 1] = array:slice(1, first, math.min(first + 6, #array)):astype(dtype):tobytes()
    end
    return table.concat(pieces)
  end

  local function with_bits(bits, dtype)
    return cu.frombytes(bits:tobytes(), #bits, { dtype = dtype })
  end

  it("widens to the same bits in vectors as alone", function()
    local halves = with_bits(cu.range(0, 0xffff, 1, { dtype = "uint16" }), "float16")
    assert.is_true(halves:astype("float32"):tobytes() == in_short_pieces(halves, "float32"))
  end)

  it("narrows to the same bits in vectors as alone", function()
    local around_ties = cu.array({ 0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x7000, 0x8000, 0xffff })
    local bits = (cu.range(0, 0xffff, 8) << 16):unsqueeze(2) + around_ties
    local floats = with_bits(bits:reshape(-1):astype("uint32"), "float32")
    assert.is_true(floats:astype("float16"):tobytes() == in_short_pieces(floats, "float16"))
  end)

  it("changes the sign bit alone in abs and negation, as bfloat16 does", function()
    local bits = cu.range(0, 0xffff, 1, { dtype = "uint16" })
    local turned = bits:reshape({ 256, 256 }).T
    for _, dtype in ipairs({ "float16", "bfloat16" }) do
      local halves = with_bits(bits, dtype)
      assert.is_true(cu.abs(halves):tobytes() == (bits % 0x8000):tobytes())
      assert.is_true((-halves:reshape({ 256, 256 }).T):tobytes() == (turned + 0x8000):tobytes())
    end
  end)
end)
