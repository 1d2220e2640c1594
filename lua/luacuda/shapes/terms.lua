--- Arrays whose axes have labels, and products of two that sum over the labels which they share.
local arguments = require("luacuda.shapes.arguments")
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

---@alias luacuda.Label string|integer

---@class luacuda.Term
---@field array luacuda.Array
---@field labels luacuda.Label[] one for each axis, all different
---@field axes table<luacuda.Label, integer> the same the other way

local terms = {}

---@param array luacuda.Array
---@param labels luacuda.Label[]
---@return luacuda.Term
function terms.new(array, labels)
  local axes = {}
  for axis, label in ipairs(labels) do
    axes[label] = axis
  end
  return { array = array, labels = labels, axes = axes }
end

---@param ... any[]
---@return any[]
function terms.joined(...)
  local all = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

local joined = terms.joined

--- Those of the labels that are keys of a set, and the others.
---@param labels luacuda.Label[]
---@param set table
---@return luacuda.Label[]
---@return luacuda.Label[]
function terms.split(labels, set)
  local inside, outside = {}, {}
  for _, label in ipairs(labels) do
    table.insert(set[label] and inside or outside, label)
  end
  return inside, outside
end

---@param term luacuda.Term
---@param labels luacuda.Label[] some of its own
---@return integer[] extents
---@return integer size
local function measure(term, labels)
  local shape, extents, size = term.array.shape, {}, 1
  for i, label in ipairs(labels) do
    extents[i] = shape[term.axes[label]]
    size = size * extents[i]
  end
  return extents, size
end

--- A view with an axis for each label, in their order. Those that the term lacks have an extent of 1.
---@param term luacuda.Term
---@param labels luacuda.Label[] among which are all its own
---@return luacuda.Array
function terms.view(term, labels)
  local order = {}
  for _, label in ipairs(labels) do
    order[#order + 1] = term.axes[label]
  end
  local view = term.array:transpose(order)
  for axis, label in ipairs(labels) do
    view = term.axes[label] and view or check.core(cu.unsqueeze, view, axis)
  end
  return view
end

--- A batch of matrices, whose three axes each stand for some of the term's.
---@param term luacuda.Term
---@param ... luacuda.Label[]
---@return luacuda.Array
local function as_matrices(term, ...)
  local shape = {}
  for axis, labels in ipairs({ ... }) do
    shape[axis] = select(2, measure(term, labels))
  end
  return check.core(cu.reshape, terms.view(term, joined(...)), shape)
end

--- The user's `out`, checked, or else a new array, for a product of the arrays.
---@param arrays luacuda.Array[]
---@param shape integer[]
---@param out any
---@return luacuda.Array
function terms.result(arrays, shape, out)
  local device = arrays[1].device
  for _, array in ipairs(arrays) do
    arguments.same_device(device, array)
  end
  return check.core(cu.empty, shape, { dtype = cu.result_type(table.unpack(arrays)), device = device, out = out })
end

--- The labels of a product that are in both terms, in the first only, in the second only, and those summed over.
---@param a luacuda.Term
---@param b luacuda.Term
---@param kept table<luacuda.Label, any>
---@return luacuda.Label[]
---@return luacuda.Label[]
---@return luacuda.Label[]
---@return luacuda.Label[]
local function roles(a, b, kept)
  local shared, rows = terms.split(a.labels, b.axes)
  local batch, summed = terms.split(shared, kept)
  return batch, rows, select(2, terms.split(b.labels, a.axes)), summed
end

--- Multiplies two terms, and sums over the shared labels that are not kept. The product is written to `into`, a term
--- with the labels that are left, or else to a new one.
---@param a luacuda.Term
---@param b luacuda.Term
---@param kept table<luacuda.Label, any>
---@param into luacuda.Term?
---@return luacuda.Term
function terms.multiply(a, b, kept, into)
  local batch, rows, columns, summed = roles(a, b, kept)
  local labels = joined(batch, rows, columns)
  if #labels > arguments.MOST_DIMENSIONS then
    check.fail("a product would have %d dimensions, and an array has at most %d", #labels, arguments.MOST_DIMENSIONS)
  elseif #summed == 0 then
    labels = into and into.labels or labels
    local product = check.core(cu.mul, terms.view(a, labels), terms.view(b, labels), { out = into and into.array })
    return terms.new(product, labels)
  end
  local product, is_in_order = into, into and terms.view(into, labels).contiguous
  if into and not is_in_order and terms.view(into, joined(batch, columns, rows)).contiguous then
    a, b, rows, columns = b, a, columns, rows -- which gives the transpose
  elseif not is_in_order then
    local shape = joined(measure(a, joined(batch, rows)), (measure(b, columns)))
    product = terms.new(terms.result({ a.array, b.array }, shape), labels)
  end
  ---@cast product luacuda.Term
  local left, right = as_matrices(a, batch, rows, summed), as_matrices(b, batch, summed, columns)
  check.core(cu.matmul, left, right, { out = as_matrices(product, batch, rows, columns) })
  if into and into ~= product then
    check.core(cu.assign, into.array, terms.view(product, into.labels))
  end
  return into or product
end

return terms
