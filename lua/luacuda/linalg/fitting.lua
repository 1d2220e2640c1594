--- What rests on singular values: ranks, pseudo-inverses and least squares.
local check = require("luacuda.check")
local core = require("luacuda.core")
local matrices = require("luacuda.linalg.matrices")

local cu, adjoint, is_single = core.functions, matrices.adjoint, matrices.is_single
local qr, solve, svd, svdvals = cu["linalg.qr"], cu["linalg.solve"], cu["linalg.svd"], cu["linalg.svdvals"]

local SINGLE_EPSILON, DOUBLE_EPSILON = 2 ^ -23, 2 ^ -52
-- cuSOLVER refuses to apply the Q of a matrix that is a few times taller than this.
local MOST_ROWS = 1 << 21

local fitting = {}

--- Checks `a` and `rtol`, and gives the tolerance as a factor for lists of singular values.
---@param a any
---@param rtol any
---@return number|luacuda.Array
local function tolerance_for(a, rtol)
  local rows, columns = matrices.size(a)
  if rtol == nil then
    return math.max(rows, columns) * (is_single(a) and SINGLE_EPSILON or DOUBLE_EPSILON)
  elseif cu.is_array(rtol) then
    return rtol:broadcast_to({ table.unpack(a.shape, 1, a.ndim - 2) }):unsqueeze(-1)
  end
  check.that(type(rtol) == "number" and rtol >= 0, "rtol", "a number of 0 or more, or an array", rtol)
  return rtol
end

--- Which singular values count as more than zero.
---@param values luacuda.Array
---@param tolerance number|luacuda.Array
---@return luacuda.Array
local function significant(values, tolerance)
  local greatest = values:slice(-1, 1, math.min(1, values.shape[values.ndim]))
  return cu.gt(values, cu.mul(greatest, tolerance))
end

--- V times the inverses of the singular values that count.
---@param vh luacuda.Array
---@param values luacuda.Array
---@param counts luacuda.Array
---@return luacuda.Array
local function scaled_v(vh, values, counts)
  return cu.div(adjoint(vh), cu.where(counts, values, math.huge):unsqueeze(-2))
end

---@param a luacuda.Array
---@param options { rtol: number|luacuda.Array|nil, out: luacuda.Array? }?
---@return integer|luacuda.Array
function fitting.matrix_rank(a, options)
  options = check.options(options, "out", "rtol")
  local tolerance = tolerance_for(a, options.rtol)
  local ranks = significant(svdvals(a), tolerance):sum({ axis = -1, out = options.out })
  return matrices.plain(ranks, options.out)
end

---@param a luacuda.Array
---@param options { rtol: number|luacuda.Array|nil, out: luacuda.Array? }?
---@return luacuda.Array
function fitting.pinv(a, options)
  options = check.options(options, "out", "rtol")
  local tolerance = tolerance_for(a, options.rtol)
  local u, values, vh = svd(a, { full_matrices = false })
  local left = scaled_v(vh, values, significant(values, tolerance))
  return cu.matmul(left, adjoint(u), { out = options.out })
end

--- Least squares for square matrices. Those that are far from singular need no singular vectors,
--- which cost twice as much as the values.
---@param a luacuda.Array
---@param b luacuda.Array
---@param tolerance number
---@return luacuda.Array solution
---@return luacuda.Array values the singular ones
local function fit_square(a, b, tolerance)
  local values = svdvals(a)
  local noise = a.shape[a.ndim] * DOUBLE_EPSILON
  if significant(values, math.max(tolerance, noise)):all() then
    return solve(a, b), values
  end
  local u, own_values, vh = svd(a)
  local left = scaled_v(vh, own_values, significant(own_values, tolerance))
  return cu.matmul(left, cu.matmul(adjoint(u), b)), own_values
end

--- Turns a tall problem into a square one with the same solutions.
---@param a luacuda.Array
---@param b luacuda.Array
---@return luacuda.Array a
---@return luacuda.Array b
---@return luacuda.Array errors for each column of `b`, the sum of squares that no solution removes
local function shortened(a, b)
  local rows, columns = matrices.size(a)
  if rows <= math.max(MOST_ROWS, 4 * columns) then
    local r, rotated = core.qr_with(a, b)
    local beyond = rotated:slice(-2, columns + 1, rows)
    return r, rotated:slice(-2, 1, columns), beyond:norm({ axis = -2 }):pow(2)
  end
  local half, by_rows = rows // 2, { axis = -2 }
  local top_a, top_b, top_errors = shortened(a:slice(-2, 1, half), b:slice(-2, 1, half))
  local rest_a, rest_b, rest_errors = shortened(a:slice(-2, half + 1, rows), b:slice(-2, half + 1, rows))
  local both_a, both_b, errors = shortened(cu.concat({ top_a, rest_a }, by_rows), cu.concat({ top_b, rest_b }, by_rows))
  return both_a, both_b, errors:add(top_errors):add(rest_errors)
end

--- Any other matrix is a square one times orthonormal columns or rows.
---@param a luacuda.Array
---@param b luacuda.Array
---@param tolerance number
---@return luacuda.Array solution
---@return luacuda.Array values the singular ones
---@return luacuda.Array? errors of a tall matrix
local function fit(a, b, tolerance)
  local rows, columns = matrices.size(a)
  if rows == columns then
    return fit_square(a, b, tolerance)
  elseif rows < columns then
    local q, r = qr(adjoint(a))
    local solution, values = fit_square(adjoint(r), b, tolerance)
    return cu.matmul(q, solution), values
  end
  local square, sides, errors = shortened(a, b)
  local solution, values = fit_square(square, sides, tolerance)
  return solution, values, errors
end

--- Checks `b`, and gives it as a matrix for each of `a`'s.
---@param a luacuda.Array
---@param b any
---@return luacuda.Array
local function sides_for(a, b)
  local shape = a.shape
  check.array(b, "argument 2")
  local sides = b.ndim == 1 and b:unsqueeze(2) or b
  if b.ndim == 0 or sides.shape[sides.ndim - 1] ~= shape[#shape - 1] then
    local texts = { matrices.shape_text(a), matrices.shape_text(b) }
    check.fail("shapes %s do not match: b must have %d rows", table.concat(texts, " and "), shape[#shape - 1])
  end
  shape[#shape] = sides.shape[sides.ndim]
  return sides:broadcast_to(shape)
end

--- It works in double precision, as NumPy's does: float32's noise would cost a long fit its rank.
---@param a luacuda.Array
---@param b luacuda.Array
---@param options { rcond: number? }?
---@return luacuda.Array solution
---@return luacuda.Array residuals
---@return integer|luacuda.Array rank
---@return luacuda.Array values the singular ones
function fitting.lstsq(a, b, options)
  local rows, columns = matrices.size(a)
  local sides = sides_for(a, b)
  local rcond = check.options(options, "rcond").rcond
  check.that(rcond == nil or type(rcond) == "number" and rcond == rcond, "rcond", "a number", rcond)
  local tolerance = rcond or math.max(rows, columns) * DOUBLE_EPSILON
  tolerance = tolerance > 0 and tolerance or DOUBLE_EPSILON / 2 -- as in LAPACK

  local wide_a = matrices.as_dtype(a, matrices.is_complex(a) and "complex128" or "float64")
  local solution, values, errors = fit(wide_a, sides, tolerance)
  local counts = significant(values, tolerance)
  local residuals = errors and counts:all() and errors or cu.empty(0, { like = values })

  if is_single(a) and is_single(b) then
    solution = solution:astype(matrices.is_complex(solution) and "complex64" or "float32")
    residuals, values = residuals:astype("float32"), values:astype("float32")
  end
  solution = b.ndim == 1 and solution:squeeze(-1) or solution
  return solution, residuals, matrices.plain(counts:sum({ axis = -1 })), values
end

return fitting
