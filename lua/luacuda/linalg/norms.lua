--- Norms. Each ends in a reduction that is given the user's options, and so returns as `sum` does.
local check = require("luacuda.check")
local cu = require("luacuda.core").functions
local matrices = require("luacuda.linalg.matrices")

local svdvals = cu["linalg.svdvals"]

local norms = {}

---@param a luacuda.Array
---@return luacuda.Array
local function inexact(a)
  return (a.dtype:find("float") or matrices.is_complex(a)) and a or a:astype("float64")
end

--- Of sizes, which are not negative, so the greatest of none is 0.
---@param sizes luacuda.Array
---@param options table
---@return any
local function greatest(sizes, options)
  return (sizes.size == 0 and cu.sum or cu.max)(sizes, options)
end

--- With the reduced axes kept. The sizes are scaled first, so that their powers cannot overflow.
---@param sizes luacuda.Array
---@param order number
---@param axis any
---@return luacuda.Array
local function power_norms(sizes, order, axis)
  local kept = { axis = axis, keepdims = true }
  local wide = matrices.as_dtype(sizes, "float64")
  local scale = 1
  if sizes.size > 0 then
    local dominant = (order > 0 and cu.max or cu.min)(wide, kept)
    scale = cu.where(cu.isfinite(dominant) & cu.gt(dominant, 0), dominant, 1)
  end
  local total = cu.sum((wide / scale) ^ order, kept)
  return matrices.as_dtype(total ^ (1 / order) * scale, sizes.dtype)
end

---@param a luacuda.Array
---@param options { axis: any, keepdims: boolean?, ord: number?, out: luacuda.Array? }?
---@return number|luacuda.Array
function norms.vector_norm(a, options)
  check.array(a, "argument 1")
  options = check.options(options, "out", "axis", "keepdims", "ord")
  local order = options.ord == nil and 2 or options.ord
  check.that(type(order) == "number" and order == order, "ord", "a number", order)
  local last = { axis = options.axis, keepdims = options.keepdims, out = options.out }
  if order == 2 then
    return cu.norm(inexact(a), last)
  end
  local sizes = cu.abs(inexact(a))
  if order == math.huge then
    return greatest(sizes, last)
  elseif order == -math.huge then
    return cu.min(sizes, last)
  elseif order == 0 then
    sizes = cu.ne(sizes, 0):astype(sizes.dtype)
  elseif order ~= 1 then
    sizes = power_norms(sizes, order, options.axis)
  end
  return cu.sum(sizes, last)
end

---@param axis integer
---@return fun(a: luacuda.Array): luacuda.Array
local function sums_along(axis)
  return function(a)
    return cu.sum(cu.abs(inexact(a)), { axis = axis, keepdims = true })
  end
end

---@param a luacuda.Array
---@return luacuda.Array
local function singular_values(a)
  return svdvals(a):unsqueeze(-1)
end

-- For each order: what is taken of the matrices, and how that is reduced.
local MATRIX_NORMS = {
  fro = { inexact, cu.norm },
  nuc = { singular_values, cu.sum },
  [1] = { sums_along(-2), greatest },
  [-1] = { sums_along(-2), cu.min },
  [2] = { singular_values, greatest },
  [-2] = { singular_values, cu.min },
  [math.huge] = { sums_along(-1), greatest },
  [-math.huge] = { sums_along(-1), cu.min },
}

---@param a luacuda.Array
---@param options { keepdims: boolean?, ord: number|string|nil, out: luacuda.Array? }?
---@return number|luacuda.Array
function norms.matrix_norm(a, options)
  matrices.size(a)
  options = check.options(options, "out", "keepdims", "ord")
  local recipe = MATRIX_NORMS[options.ord == nil and "fro" or options.ord]
  check.that(recipe, "ord", "'fro', 'nuc', 1, -1, 2, -2, math.huge or -math.huge", options.ord)
  local terms_of, reduce = table.unpack(recipe)
  local axes = a.ndim > 2 and { -2, -1 } or nil
  return reduce(terms_of(a), { axis = axes, keepdims = options.keepdims, out = options.out })
end

return norms
