--- Whether two functions computed the same thing.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

--- Of the largest magnitude. Sums in another order differ by many roundings.
local TOLERANCES = { float16 = 1e-2, bfloat16 = 5e-2, float32 = 1e-4, float64 = 1e-9 }
TOLERANCES.complex64, TOLERANCES.complex128 = TOLERANCES.float32, TOLERANCES.float64

local agreement = {}

--- Copies of a function's results, which its next call cannot change. Nil if it returned nothing.
---@param ... any
---@return table?
function agreement.copy(...)
  local values = table.pack(...)
  local narrowest = core.narrowest_read() -- a Lua float does not say what it was computed in
  values.tolerances, values.poison = {}, select(2, core.check_describe())
  for i = 1, values.n do
    local value = values[i]
    if cu.is_array(value) then
      values[i], values.tolerances[i] = value:copy_to_host(), TOLERANCES[value.dtype]
    elseif value ~= nil and type(value) ~= "string" then
      values.tolerances[i] = TOLERANCES[narrowest]
      local is_numeric, array = check.succeeds(cu.array, value)
      values[i] = is_numeric and array or nil
    end
  end
  return (values[1] ~= nil or values.n > 1) and values or nil
end

---@param array luacuda.Array
---@param as_parts any whether to give its real parts and then its imaginary ones
---@return luacuda.Array float64
local function real_values(array, as_parts)
  return (as_parts and cu.concat({ array.real:reshape(-1), array.imag:reshape(-1) }) or array):astype("float64")
end

---@param a luacuda.Array
---@param b luacuda.Array
---@param rtol number
---@return string? how they differ
local function array_difference(a, b, rtol)
  if (a.size ~= 1 or b.size ~= 1) and table.concat(a.shape, ",") ~= table.concat(b.shape, ",") then
    return ("shapes {%s} and {%s}"):format(table.concat(a.shape, ", "), table.concat(b.shape, ", "))
  elseif cu.equal(a:reshape(-1), b:reshape(-1)) then
    return nil
  elseif not TOLERANCES[a.dtype] and not TOLERANCES[b.dtype] then
    return ("%d of %d integers"):format(cu.ne(a, b):sum(), a.size)
  end
  local is_complex = (a.dtype .. b.dtype):find("complex")
  a, b = real_values(a, is_complex), real_values(b, is_complex)
  local finite = a:isfinite() & b:isfinite()
  if not (finite | cu.eq(a, b) | a:isnan() & b:isnan()):all() then
    return "a NaN or an infinity in one alone"
  end
  local gap, scale = cu.where(finite, a - b, 0):abs():max(), cu.where(finite, cu.maximum(a:abs(), b:abs()), 0):max()
  return gap > rtol * scale and ("by %.2g of the largest magnitude, where rtol is %.2g"):format(gap / scale, rtol)
    or nil
end

---@param first table from agreement.copy
---@param second table
---@param rtol number?
---@return string? how they differ
function agreement.difference(first, second, rtol)
  for i = 1, math.max(first.n, second.n) do
    local a, b = first[i], second[i]
    if cu.is_array(a) and cu.is_array(b) then
      local difference = array_difference(a, b, rtol or math.max(first.tolerances[i] or 0, second.tolerances[i] or 0))
      if difference then
        return a.size == 1 and b.size == 1 and ("%s against %s"):format(a:item(), b:item()) or difference
      end
    elseif a ~= b then
      return ("result %d is not the same"):format(i)
    end
  end
end

--- The element, of an array's dtype and device, whose bytes are all `byte`.
---@param byte integer
---@param array luacuda.Array
---@return luacuda.Array
function agreement.poison(byte, array)
  local element = cu.empty({}, { like = array })
  return cu.frombytes(string.char(byte):rep(element.nbytes), {}, { out = element })
end

--- Counts the poison in the first result that has some. A narrow element may well equal it by right.
---@param results table from agreement.copy
---@return string? count such as "5 of 9 elements"
function agreement.unwritten(results)
  for i = 1, results.n do
    local array = results[i]
    local width = cu.is_array(array) and array.size > 0 and array.nbytes // array.size or 0
    if width >= 4 then
      local count = cu.eq(array, agreement.poison(results.poison, array)):sum()
      if count > 0 then
        return ("%d of %d elements"):format(count, array.size)
      end
    end
  end
end

return agreement
