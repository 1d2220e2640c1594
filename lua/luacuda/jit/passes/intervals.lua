--- Arithmetic on ranges of 64-bit integers.
local intervals = {}

---@class luacuda.Range
---@field low integer
---@field high integer

local LEAST, MOST = math.mininteger, math.maxinteger

---@param low integer
---@param high integer
---@return luacuda.Range
local function range(low, high)
  return { low = low, high = high }
end

intervals.new = range
intervals.ALL = range(LEAST, MOST)

---@param a luacuda.Range
---@param b luacuda.Range
---@return luacuda.Range
function intervals.union(a, b)
  return range(math.min(a.low, b.low), math.max(a.high, b.high))
end

--- Two that do not meet describe code that never runs, for which the second will do.
---@param a luacuda.Range
---@param b luacuda.Range
---@return luacuda.Range
function intervals.meet(a, b)
  local low, high = math.max(a.low, b.low), math.min(a.high, b.high)
  return low <= high and range(low, high) or b
end

---@param inner luacuda.Range
---@param outer luacuda.Range
---@return boolean
function intervals.within(inner, outer)
  return outer.low <= inner.low and inner.high <= outer.high
end

---@param a integer
---@param b integer
---@return integer? sum nil if it would wrap
function intervals.sum(a, b)
  local sum = a + b
  return (a ~ sum) & (b ~ sum) >= 0 and sum or nil
end

---@param a integer
---@param b integer
---@return integer?
local function difference(a, b)
  local result = a - b
  return (a ~ b) & (a ~ result) >= 0 and result or nil
end

---@param a integer
---@param b integer
---@return integer?
local function product(a, b)
  return math.abs((a + 0.0) * b) < 2 ^ 62 and a * b or nil
end

--- For an operation whose extremes are at those of its operands.
---@param operation fun(a: integer, b: integer): integer?
---@return fun(a: luacuda.Range, b: luacuda.Range): luacuda.Range?
local function by_corners(operation)
  return function(a, b)
    local p, q = operation(a.low, b.low), operation(a.low, b.high)
    local r, s = operation(a.high, b.low), operation(a.high, b.high)
    return p and q and r and s and range(math.min(p, q, r, s), math.max(p, q, r, s))
  end
end

--- For an operation that is worth following only by a constant count of bits.
---@param operation fun(a: luacuda.Range, bits: integer): luacuda.Range?
---@return fun(a: luacuda.Range, b: luacuda.Range): luacuda.Range?
local function by_bits(operation)
  return function(a, b)
    return b.low == b.high and b.low > 0 and b.low < 63 and operation(a, b.low) or nil
  end
end

---@param a luacuda.Range
---@param b luacuda.Range
---@return luacuda.Range?
local function of_bits(a, b)
  local ones = a.high | b.high
  for shift = 0, 5 do
    ones = ones | ones >> (1 << shift)
  end
  return a.low >= 0 and b.low >= 0 and range(0, ones) or nil
end

local floor_quotients = by_corners(function(a, b) return a // b end)

--- By the IR's operation. Nil is for a result that may wrap, or be anything.
---@type table<string, fun(a: luacuda.Range, b: luacuda.Range, c: luacuda.Range): luacuda.Range?>
local of = {
  add = by_corners(intervals.sum),
  sub = by_corners(difference),
  mul = by_corners(product),
  min = by_corners(math.min),
  max = by_corners(math.max),
  bor = of_bits,
  bxor = of_bits,
  sar = by_bits(function(a, bits) return range(a.low // (1 << bits), a.high // (1 << bits)) end),
}
intervals.of = of

of.shl = by_bits(function(a, bits)
  return of.mul(a, range(1 << bits, 1 << bits), a)
end)

of.shr = by_bits(function(a, bits)
  return a.low >= 0 and range(a.low >> bits, a.high >> bits) or range(0, -1 >> bits)
end)

function of.band(a, b)
  local high = math.min(a.low >= 0 and a.high or MOST, b.low >= 0 and b.high or MOST)
  return (a.low >= 0 or b.low >= 0) and range(0, high) or nil
end

-- A divisor is never zero.
function of.idiv(a, b)
  return b.low >= 0 and b.high > 0 and floor_quotients(a, range(math.max(b.low, 1), b.high)) or nil
end

function of.mod(_, b)
  return range(math.min(b.low, -1) + 1, math.max(b.high, 1) - 1)
end

of.quotient, of.remainder = of.idiv, of.mod

function of.offset(offset, position, stride)
  local step = of.mul(position, stride, stride)
  return step and of.add(offset, step, step)
end

return intervals
