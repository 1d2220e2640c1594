--- cu.outer and cu.tensordot.
local arguments = require("luacuda.shapes.arguments")
local check = require("luacuda.check")
local core = require("luacuda.core")
local terms = require("luacuda.shapes.terms")

local cu = core.functions

local contractions = {}

---@param a any
---@param b any
---@param options any
---@return luacuda.Array
function contractions.outer(a, b, options)
  check.array(a, "argument 1")
  check.array(b, "argument 2")
  return check.core(cu.mul, check.core(cu.reshape, a, { a.size, 1 }), check.core(cu.reshape, b, b.size), options)
end

---@param given any an axis, or a list of them
---@param array luacuda.Array
---@return integer[]
local function axis_list(given, array)
  given = type(given) == "table" and given or { given }
  local axes, seen = {}, {}
  for i = 1, rawlen(given) do
    local axis = arguments.axis(rawget(given, i), array)
    if seen[axis] then
      check.fail("axis %d is named twice", axis)
    end
    axes[i], seen[axis] = axis, true
  end
  return axes
end

--- The axes of each array that are summed over, in pairs.
---@param a luacuda.Array
---@param b luacuda.Array
---@param axes any
---@return integer[]
---@return integer[]
local function paired_axes(a, b, axes)
  if type(axes) == "table" and rawlen(axes) == 2 then
    return axis_list(rawget(axes, 1), a), axis_list(rawget(axes, 2), b)
  end
  local count, most = type(axes) == "number" and math.tointeger(axes), math.min(a.ndim, b.ndim)
  check.that(count and count >= 0 and count <= most, "axes", ("from 0 to %d, or a pair of lists"):format(most), axes)
  local of_a, of_b = {}, {}
  for i = 1, count do
    of_a[i], of_b[i] = a.ndim - count + i, i
  end
  return of_a, of_b
end

--- A term whose summed axes are labelled by their pair's number, and the others by a name and their own.
---@param array luacuda.Array
---@param summed integer[]
---@param name string
---@return luacuda.Term
---@return luacuda.Label[] others
---@return integer[] extents the others'
local function labelled(array, summed, name)
  local labels, others, extents = {}, {}, {}
  for pair, axis in ipairs(summed) do
    labels[axis] = pair
  end
  for axis, extent in ipairs(array.shape) do
    if not labels[axis] then
      labels[axis] = name .. axis
      table.insert(others, labels[axis])
      table.insert(extents, extent)
    end
  end
  return terms.new(array, labels), others, extents
end

---@param a any
---@param b any
---@param options any
---@return luacuda.Array
function contractions.tensordot(a, b, options)
  check.array(a, "argument 1")
  check.array(b, "argument 2")
  if type(options) == "number" then
    check.fail("the axes go in the options, as in {axes = 1}")
  end
  options = arguments.options(options, "out", "axes")
  local of_a, of_b = paired_axes(a, b, options.axes == nil and 2 or options.axes)
  if #of_a ~= #of_b then
    check.fail("the lists of axes differ in length: %d and %d", #of_a, #of_b)
  end
  for i, axis in ipairs(of_a) do
    if a.shape[axis] ~= b.shape[of_b[i]] then
      check.fail("axis %d of shape %s and axis %d of shape %s differ in extent", axis, arguments.shape_text(a),
        of_b[i], arguments.shape_text(b))
    end
  end
  local left, rows, row_extents = labelled(a, of_a, "a")
  local right, columns, column_extents = labelled(b, of_b, "b")
  local result = terms.result({ a, b }, terms.joined(row_extents, column_extents), options.out)
  terms.multiply(left, right, {}, terms.new(result, terms.joined(rows, columns)))
  return result
end

return contractions
