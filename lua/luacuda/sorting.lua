--- What is built on a sort: cu.unique, cu.isin and cu.permutation.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

---@param a luacuda.Array
---@return boolean
local function is_complex(a)
  return a.dtype:find("complex") ~= nil
end

--- A vector's values in order, and their positions. Complex ones go by their real parts first.
---@param flat luacuda.Array
---@return luacuda.Array
---@return luacuda.Array
local function in_order(flat)
  if not is_complex(flat) then
    return flat:topk(flat.size, { largest = false })
  end
  local is_nan = cu.isnan(flat)
  local order = cu.where(is_nan, 0, flat.imag):argsort()
  order = order:take(cu.where(is_nan, 0 / 0, flat.real):take(order):argsort())
  return flat:take(order), order
end

--- Whether each of some sorted values differs from the one before it. NaNs count as one.
---@param sorted luacuda.Array
---@return luacuda.Array
local function starts_of_runs(sorted)
  local is_start = cu.ones(sorted.size, { dtype = "bool", device = sorted.device })
  if sorted.size > 1 then
    local earlier, later = sorted:slice(1, 1, -2), sorted:slice(1, 2, -1)
    is_start:slice(1, 2, -1):assign(cu.ne(earlier, later) & cu.eq(earlier, earlier))
  end
  return is_start
end

---@param a luacuda.Array
---@return luacuda.Array values
---@return luacuda.Array counts
---@return luacuda.Array first_positions
---@return luacuda.Array inverse
local function unique(a, options)
  check.array(a, "argument 1")
  check.that(options == nil, "argument 2", "left out, as all four results always come", options)
  local sorted, order = in_order(a:reshape(a.size))
  local is_start = starts_of_runs(sorted)
  local starts = cu.nonzero(is_start)
  local counts = cu.diff(cu.concat({ starts, cu.full(1, a.size + 1, { like = starts }) }))
  local inverse = cu.empty(a.size, { like = order })
  cu.put(inverse, order, cu.cumsum(is_start))
  return sorted:take(starts), counts, order:take(starts), inverse:reshape(a.shape)
end

---@param a luacuda.Array
---@param set luacuda.Array a vector
---@param out luacuda.Array?
---@return luacuda.Array
local function is_among_reals(a, set, out)
  local sorted = set:sort()
  local is_found = cu.lt(sorted:searchsorted(a), sorted:searchsorted(a, { side = "right" }))
  return cu.band(is_found, cu.eq(a, a), { out = out })
end

---@param a luacuda.Array
---@param set luacuda.Array|table|number
---@param options table?
---@return luacuda.Array
local function isin(a, set, options)
  check.array(a, "argument 1")
  options = check.options(options, "out")
  if not cu.is_array(set) then
    local is_listed = type(set) == "table" or type(set) == "number" or type(set) == "boolean" or cu.is_complex(set)
    check.that(is_listed, "the set", "an array, a table or a number", set)
    set = cu.array(set, { device = a.device })
  end
  ---@cast set luacuda.Array
  set = set:reshape(set.size)
  if not is_complex(a) and not is_complex(set) then
    return is_among_reals(a, set, options.out)
  end
  local numbers = select(4, unique(cu.concat({ a:reshape(a.size), set })))
  local of_set = numbers:slice(1, a.size + 1, #numbers)
  local is_found = is_among_reals(numbers:slice(1, 1, a.size):reshape(a.shape), of_set)
  return cu.band(is_found, cu.eq(a, a), { out = options.out })
end

---@param n integer|luacuda.Array
---@param options table?
---@return luacuda.Array
local function permutation(n, options)
  if type(n) == "userdata" then
    check.array(n, "argument 1")
    ---@cast n luacuda.Array
    options = check.options(options, "out", "seed")
    return n:take(permutation(#n, { device = n.device, seed = options.seed }), { axis = 1, out = options.out })
  end
  local count = type(n) == "number" and math.tointeger(n)
  check.that(count and count >= 0, "argument 1", "an array, or an integer of 0 or more", n)
  options = check.options(options, "out", "dtype", "device", "like", "pinned", "seed")
  local placing = { out = options.out, device = options.device, like = options.like, pinned = options.pinned }
  placing.dtype = options.dtype or not (options.like or options.out) and "int64" or nil
  local result = cu.empty(count, placing)
  if count ~= 0 and cu.full({}, count, { dtype = result.dtype }):item() ~= count then
    check.fail("%d is out of range for %s", count, result.dtype)
  end
  local keys = cu.randint(math.mininteger, math.maxinteger, count, { device = result.device, seed = options.seed })
  return result:assign(keys:argsort())
end

local functions = {
  unique = check.composed("unique", unique),
  isin = check.composed("isin", isin),
  permutation = check.composed("permutation", permutation),
}
return { functions = functions, methods = functions }
