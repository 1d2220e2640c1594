--- What the functions of cu.linalg share.
local check = require("luacuda.check")
local cu = require("luacuda.core").functions

local matrices = {}

local SINGLE = { float16 = true, bfloat16 = true, float32 = true, complex64 = true }

--- Whether an array is factored in single precision.
---@param a luacuda.Array
---@return boolean
function matrices.is_single(a)
  return SINGLE[a.dtype] == true
end

---@param a luacuda.Array
---@return boolean
function matrices.is_complex(a)
  return a.dtype == "complex64" or a.dtype == "complex128"
end

--- The array itself if it has that dtype, or else a copy.
---@param a luacuda.Array
---@param dtype string
---@return luacuda.Array
function matrices.as_dtype(a, dtype)
  return a.dtype == dtype and a or a:astype(dtype)
end

---@param a luacuda.Array
---@return string
function matrices.shape_text(a)
  return "{" .. table.concat(a.shape, ", ") .. "}"
end

--- Checks argument 1, and gives each matrix's size.
---@param a any
---@return integer rows
---@return integer columns
function matrices.size(a)
  check.array(a, "argument 1")
  local shape = a.shape
  if #shape < 2 then
    check.fail("want a matrix or a batch of them, got shape %s", matrices.shape_text(a))
  end
  return shape[#shape - 1], shape[#shape]
end

--- Each matrix's conjugate transpose. That of a real one is a view.
---@param a luacuda.Array
---@return luacuda.Array
function matrices.adjoint(a)
  local ndim, axes = a.ndim, {}
  for axis = 1, ndim do
    axes[axis] = axis
  end
  axes[ndim - 1], axes[ndim] = ndim, ndim - 1
  return (matrices.is_complex(a) and cu.conj(a) or a):transpose(axes)
end

--- One number for each matrix: a Lua value for a lone matrix, unless it went to `out`.
---@param numbers luacuda.Array
---@param out luacuda.Array?
---@return any
function matrices.plain(numbers, out)
  if out or numbers.ndim > 0 then
    return numbers
  end
  return numbers:item()
end

return matrices
