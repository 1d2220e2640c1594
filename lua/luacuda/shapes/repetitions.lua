--- cu.repeat and cu.meshgrid.
local arguments = require("luacuda.shapes.arguments")
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions
local MOST_REPEATS = 2 ^ 53

local repetitions = {}

--- The least of some counts, and their total as a float, which cannot wrap. A table's need no wait.
---@param counts luacuda.Array|table
---@return number
---@return number
local function least_and_total(counts)
  if type(counts) ~= "table" then
    local floats = check.core(cu.astype, counts, "float64")
    return check.core(cu.min, floats), floats:sum()
  end
  local least, total = math.huge, 0.0
  for _, count in next, counts do
    check.that(type(count) == "number" and math.tointeger(count), "each count", "an integer", count)
    least, total = math.min(least, count), total + count
  end
  return least, total
end

--- A count for each of `extent` places, as an array on a device, and their total.
---@param counts any
---@param extent integer
---@param device string
---@return luacuda.Array
---@return integer
local function read_counts(counts, extent, device)
  local given = cu.is_array(counts) and counts or check.core(cu.array, counts, { device = device })
  check.array(given, "the counts")
  arguments.same_device(device, given)
  if given.ndim > 1 or given.size ~= 1 and given.size ~= extent then
    check.fail("want a count for each of %d elements, got shape %s", extent, arguments.shape_text(given))
  elseif extent == 0 then
    return check.core(cu.empty, 0, { dtype = "int64", device = device }), 0
  elseif given == counts and not cu.isdtype(given, "integral") then
    check.fail("the counts must be integers, got %s", given.dtype)
  end
  local least, total = least_and_total(counts)
  total = total * (extent // given.size)
  if least < 0 then
    check.fail("a count cannot be negative, got %.0f", least)
  elseif total >= MOST_REPEATS then
    check.fail("the result is too large: it would have %.3g places", total)
  end
  return check.core(cu.astype, given:broadcast_to(extent), "int64"), math.floor(total)
end

--- For each place of the result, the place that it repeats: how many runs start there or before.
---@param counts luacuda.Array
---@param total integer
---@return luacuda.Array
local function sources(counts, total)
  local starts = cu.cumsum(counts, { include_initial = true })
  local marks = cu.zeros(total + 1, { like = starts })
  cu.put(marks, starts:add(1, { out = starts }), 1, { add = true })
  return cu.cumsum(marks:slice(1, 1, total))
end

---@param array any
---@param counts any
---@param options any
---@return luacuda.Array
function repetitions.repeat_elements(array, counts, options)
  if type(counts) ~= "table" and not cu.is_array(counts) then
    return check.core(core.repeat_evenly, array, counts, options)
  end
  check.array(array, "argument 1")
  options = arguments.options(options, "out", "axis")
  local extent = options.axis and array.shape[arguments.axis(options.axis, array)] or array.size
  local each, total = read_counts(counts, extent, array.device)
  return check.core(cu.take, array, check.core(sources, each, total), options)
end

---@param ... any
---@return luacuda.Array[]
function repetitions.meshgrid(...)
  local vectors, options = arguments.arrays_and_options(table.pack(...), "indexing")
  local indexing = options.indexing == nil and "xy" or options.indexing
  check.that(indexing == "xy" or indexing == "ij", "indexing", "'xy' or 'ij'", indexing)
  if #vectors > arguments.MOST_DIMENSIONS then
    check.fail("an array has at most %d dimensions, got %d vectors", arguments.MOST_DIMENSIONS, #vectors)
  end
  local axes, shape, grids = {}, {}, {}
  for i, vector in ipairs(vectors) do
    axes[i] = indexing == "xy" and #vectors > 1 and i <= 2 and 3 - i or i
    shape[axes[i]] = vector.size
  end
  for i, vector in ipairs(vectors) do
    local line = check.core(cu.reshape, vector, vector.size)
    for axis = 1, #vectors do
      line = axis == axes[i] and line or line:unsqueeze(axis)
    end
    grids[i] = check.core(cu.copy, check.core(cu.broadcast_to, line, shape))
  end
  return grids
end

return repetitions
