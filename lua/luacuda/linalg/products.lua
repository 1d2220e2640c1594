--- Cross products, powers and traces.
local check = require("luacuda.check")
local cu = require("luacuda.core").functions
local matrices = require("luacuda.linalg.matrices")

local diagonal, inv = cu["linalg.diagonal"], cu["linalg.inv"]

local products = {}

--- The three components of the vectors along an axis.
---@param a any
---@param axis integer
---@param what string
---@return luacuda.Array[]
local function components(a, axis, what)
  check.array(a, what)
  if a.shape[axis < 0 and a.ndim + 1 + axis or axis] ~= 3 then
    check.fail("%s must have 3 elements along axis %d, got shape %s", what, axis, matrices.shape_text(a))
  end
  return { a:select(axis, 1), a:select(axis, 2), a:select(axis, 3) }
end

---@param a luacuda.Array
---@param b luacuda.Array
---@param options { axis: integer?, out: luacuda.Array? }?
---@return luacuda.Array
function products.cross(a, b, options)
  options = check.options(options, "out", "axis")
  local axis = options.axis == nil and -1 or options.axis
  check.that(type(axis) == "number" and math.tointeger(axis), "axis", "an integer", axis)
  local x, y = components(a, axis, "argument 1"), components(b, axis, "argument 2")
  local function minor(i, j)
    return cu.sub(cu.mul(x[i], y[j]), cu.mul(x[j], y[i]))
  end
  return cu.stack({ minor(2, 3), minor(3, 1), minor(1, 2) }, { axis = axis, out = options.out })
end

--- By squaring. The exponent is unsigned, and not 0.
---@param a luacuda.Array
---@param exponent integer
---@return luacuda.Array
local function power_of(a, exponent)
  if exponent == 1 then
    return a
  end
  local half = power_of(a, exponent >> 1)
  local square = cu.matmul(half, half)
  return exponent & 1 == 0 and square or cu.matmul(square, a)
end

---@param a luacuda.Array
---@param n integer
---@param options { out: luacuda.Array? }?
---@return luacuda.Array
function products.matrix_power(a, n, options)
  local rows, columns = matrices.size(a)
  if rows ~= columns then
    check.fail("want a square matrix or a batch of them, got shape %s", matrices.shape_text(a))
  end
  local exponent = type(n) == "number" and math.tointeger(n)
  check.that(exponent, "the power", "an integer", n)
  local out = check.options(options, "out").out
  if exponent == 0 then
    return cu.eye(rows, { like = a }):broadcast_to(a.shape):copy({ out = out })
  end
  local power = exponent < 0 and power_of(inv(a), -exponent) or power_of(a, exponent --[[@as integer]])
  return (out ~= nil or exponent == 1) and power:copy({ out = out }) or power
end

---@param a luacuda.Array
---@param options { offset: integer?, dtype: string?, out: luacuda.Array? }?
---@return any
function products.trace(a, options)
  options = check.options(options, "out", "offset", "dtype")
  local entries, dtype, out = diagonal(a, { offset = options.offset }), options.dtype, options.out
  if dtype == nil then
    return matrices.plain(entries:sum({ axis = -1, out = out }), out)
  end
  return matrices.plain(entries:astype(dtype):sum({ axis = -1 }):astype(dtype, { out = out }), out)
end

return products
