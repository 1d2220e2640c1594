--- cu.median and cu.quantile.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions
local LAST = { axis = -1, keepdims = true }
local MOST_SELECTIONS = 3 -- for more quantiles than this, one sort is quicker

--- Whether each axis is reduced.
---@param a luacuda.Array
---@param axes integer|integer[]|nil
---@return boolean[]
local function reduced_axes(a, axes)
  local ones = {}
  for axis = 1, a.ndim do
    ones[axis] = 0
  end
  -- A reduction of nothing checks the axes as any other does, and its shape tells which they are.
  local probe = cu.empty(ones):any({ axis = axes, keepdims = true }).shape
  for axis, extent in ipairs(probe) do
    probe[axis] = extent == 1
  end
  return probe
end

--- The array with a row for each result, and the shape of those results.
---@param a luacuda.Array
---@param options table
---@return luacuda.Array
---@return integer[]
local function as_rows(a, options)
  local is_reduced = reduced_axes(a, options.axis)
  local order, reduced, shape = {}, {}, {}
  local count, length = 1, 1
  for axis, extent in ipairs(a.shape) do
    if is_reduced[axis] then
      reduced[#reduced + 1] = axis
      length = length * extent
      shape[#shape + 1] = options.keepdims and 1 or nil
    else
      order[#order + 1] = axis
      count = count * extent
      shape[#shape + 1] = extent
    end
  end
  table.move(reduced, 1, #reduced, #order + 1, order)
  return a:transpose(order):reshape({ count, length }), shape
end

--- Weights, and not a difference, so that nothing overflows and infinities stay.
---@param low luacuda.Array
---@param high luacuda.Array
---@param weight number|luacuda.Array
---@return luacuda.Array
local function between(low, high, weight)
  return cu.clip(low * (1 - weight) + high * weight, low, high)
end

---@param rows luacuda.Array
---@param share number
---@return luacuda.Array column of float64
local function select_one(rows, share)
  local before, weight = math.modf(share * (rows.shape[2] - 1))
  local nearest = core.ranked(rows, before + 1, weight == 0 and 1 or 2):astype("float64")
  return weight == 0 and nearest or between(nearest:slice(2, 1, 1), nearest:slice(2, 2, 2), weight)
end

---@param rows luacuda.Array
---@param shares number[]
---@return luacuda.Array columns of float64, one a share
local function find_quantiles(rows, shares)
  if #shares == 1 then
    return select_one(rows, shares[1])
  end
  local columns = cu.empty({ #rows, #shares }, { device = rows.device })
  local sorted = #shares > MOST_SELECTIONS and rows:sort()
  for i, share in ipairs(shares) do
    local before, weight = math.modf(share * (rows.shape[2] - 1))
    local nearest = sorted and sorted:slice(2, before + 1, before + (weight == 0 and 1 or 2))
    columns:slice(2, i, i):assign(nearest and select_one(nearest, weight) or select_one(rows, share))
  end
  return columns
end

---@param q any
---@return number[] shares
---@return boolean is_list
local function read_shares(q)
  if cu.is_array(q) then
    check.that(q.ndim <= 1, "q", "a number or a list", q)
    q = q:totable()
  end
  local is_list = type(q) == "table"
  local shares = is_list and table.move(q, 1, rawlen(q), 1, {}) or { q }
  check.that(#shares > 0 or is_list and next(q) == nil, "q", "a number or a list", q)
  for i = 1, #shares do
    local share = shares[i]
    check.that(type(share) == "number" and share >= 0 and share <= 1, "q", "from 0 to 1", share)
  end
  return shares, is_list
end

---@param a luacuda.Array
---@param q number|number[]|luacuda.Array
---@param options table?
---@return number|luacuda.Array
local function quantile(a, q, options)
  check.array(a, "argument 1")
  local shares, is_list = read_shares(q)
  if type(options) == "number" then
    check.fail("the axis goes in the options, as in {axis = 1}")
  end
  options = check.options(options, "out", "axis", "keepdims")
  check.type(options.keepdims or false, "keepdims", "boolean")
  local rows, shape = as_rows(a, options)
  local is_float = a.dtype:find("float") ~= nil
  local columns
  if rows.shape[2] == 0 then
    columns = cu.full({ #rows:sort(), #shares }, 0 / 0, { device = a.device })
  else
    columns = find_quantiles(rows, shares)
    columns = is_float and cu.where(cu.isnan(rows:max(LAST)), 0 / 0, columns) or columns
  end
  if is_list then
    table.insert(shape, 1, #shares)
  end
  local result = columns.T:reshape(shape):astype(is_float and a.dtype or "float64", { out = options.out })
  local gives_array = is_list or options.axis or options.out or options.keepdims
  return gives_array and result or result:item()
end

---@param a luacuda.Array
---@param options table?
---@return number|luacuda.Array
local function median(a, options)
  return quantile(a, 0.5, options)
end

local functions = { median = check.composed("median", median), quantile = check.composed("quantile", quantile) }
return { functions = functions, methods = functions }
