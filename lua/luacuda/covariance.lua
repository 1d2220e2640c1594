--- cu.cov. docs/reference/selecting.md describes it.
local check = require("luacuda.check")
local cu = require("luacuda.core").functions

--- A view of `a` with one axis moved to the end.
---@param a luacuda.Array
---@param axis integer
---@return luacuda.Array
local function with_axis_last(a, axis)
  local order = {}
  for i = 1, a.ndim do
    order[i] = i
  end
  table.insert(order, table.remove(order, axis))
  return a:transpose(order)
end

--- Each variable's observations less their mean. Taking the first away before that leaves a constant exactly 0.
---@param rows luacuda.Array
---@param dtype string
---@return luacuda.Array
local function deviations(rows, dtype)
  local values = cu.astype(rows, dtype)
  if values.size > 0 then
    local firsts = cu.copy(values:slice(-1, 1, 1))
    cu.sub(values, firsts, { out = values })
  end
  local means = cu.mean(values, { axis = -1, keepdims = true })
  return cu.sub(values, means, { out = values })
end

---@param a luacuda.Array
---@param axis integer from 1
---@param options { ddof: number?, dtype: string, out: luacuda.Array? }
---@return luacuda.Array
local function covariances(a, axis, options)
  local rows = deviations(with_axis_last(a, axis), options.dtype)
  local conjugates = options.dtype:find("^complex") and cu.conj(rows) or rows
  local products = cu.matmul(rows, with_axis_last(conjugates, math.max(a.ndim - 1, 1)))
  local freedom = math.max(a.shape[axis] - (options.ddof or 1), 0)
  return cu.div(products, freedom, { out = options.out })
end

---@param a any
---@param given any
---@return any
local function checked_cov(a, given)
  check.array(a, "argument 1")
  if cu.is_array(given) then
    check.fail("it takes one array; cu.stack({x, y}) makes one of two variables")
  end
  local options = check.options(given, "out", "axis", "ddof", "dtype")
  local axis, ddof, dtype = rawget(options, "axis"), rawget(options, "ddof"), rawget(options, "dtype")
  local out = rawget(options, "out")
  local position = axis == nil and -1 or math.type(axis) and math.tointeger(axis)
  check.that(position, "axis", "an integer", axis)
  if position == 0 or position > a.ndim or position < -a.ndim then
    check.fail("axis %d is out of range for %d dimension%s", position, a.ndim, a.ndim == 1 and "" or "s")
  end
  check.that(ddof == nil or math.type(ddof), "ddof", "a number", ddof)
  local is_inexact = type(dtype) == "string" and (dtype:find("float") or dtype:find("^complex"))
  check.that(dtype == nil or is_inexact, "dtype", "a float or a complex dtype", dtype)
  dtype = dtype or a.dtype:find("^complex") and "complex128" or "float64"
  local result = covariances(a, position % (a.ndim + 1), { ddof = ddof, dtype = dtype, out = out })
  return a.ndim == 1 and not (axis or out) and cu.item(result) or result
end

local cov = check.composed("cov", checked_cov)

return { functions = { cov = cov }, methods = { cov = cov } }
