--- cu.einsum. Each operand first loses the axes that no other shares. Then they are multiplied two at a time, always
--- the two that are the least work.
local arguments = require("luacuda.shapes.arguments")
local check = require("luacuda.check")
local core = require("luacuda.core")
local read_subscripts = require("luacuda.shapes.subscripts")
local terms = require("luacuda.shapes.terms")

local cu = core.functions
local MOST_OPERANDS = 32

---@param label luacuda.Label
---@return string
local function label_text(label)
  return type(label) == "string" and "'" .. label .. "'" or "an axis of '...'"
end

--- Each label's extent. One of 1 broadcasts, but not against another axis of the same array.
---@param arrays luacuda.Array[]
---@param inputs luacuda.Label[][]
---@return table<luacuda.Label, integer>
local function find_extents(arrays, inputs)
  local extents = {}
  for i, array in ipairs(arrays) do
    local own = {}
    for axis, extent in ipairs(array.shape) do
      local label = inputs[i][axis]
      local known = own[label] or extent ~= 1 and extents[label] ~= 1 and extents[label]
      if known and known ~= extent then
        check.fail("%s has two extents, %d and, in array %d, %d", label_text(label), known, i, extent)
      end
      own[label], extents[label] = extent, extent == 1 and extents[label] or extent
    end
  end
  return extents
end

--- A term with no axis of extent 1, and the diagonal along any that share a label.
---@param array luacuda.Array
---@param labels luacuda.Label[]
---@return luacuda.Term
local function simple_term(array, labels)
  local shape, distinct, axes = array.shape, {}, {}
  array = array:squeeze()
  for axis, label in ipairs(labels) do
    if axes[label] then
      array = core.join_axes(array, axes[label], #distinct + 1)
    elseif shape[axis] ~= 1 then
      table.insert(distinct, label)
      axes[label] = #distinct
    end
  end
  return terms.new(array, distinct)
end

--- How many of the terms have each label.
---@param all luacuda.Term[]
---@return table<luacuda.Label, integer>
local function count_uses(all)
  local uses = {}
  for _, term in ipairs(all) do
    for _, label in ipairs(term.labels) do
      uses[label] = (uses[label] or 0) + 1
    end
  end
  return uses
end

--- The term in a dtype, summed over the labels that it alone has.
---@param term luacuda.Term
---@param uses table<luacuda.Label, integer>
---@param dtype string
---@return luacuda.Term
local function sum_own_axes(term, uses, dtype)
  local function converted(array)
    return array.dtype == dtype and array or check.core(cu.astype, array, dtype)
  end
  local array, kept, summed = converted(term.array), {}, {}
  for axis, label in ipairs(term.labels) do
    table.insert(uses[label] > 1 and kept or summed, uses[label] > 1 and label or axis)
  end
  return terms.new(summed[1] and converted(check.core(cu.sum, array, { axis = summed })) or array, kept)
end

--- The labels of two terms that some other has too.
---@param a luacuda.Term
---@param b luacuda.Term
---@param uses table<luacuda.Label, integer>
---@return table<luacuda.Label, boolean>
local function kept_labels(a, b, uses)
  local kept = {}
  for _, label in ipairs(terms.joined(a.labels, b.labels)) do
    kept[label] = uses[label] > (a.axes[label] and b.axes[label] and 2 or 1) or nil
  end
  return kept
end

---@param labels luacuda.Label[]
---@param extents table<luacuda.Label, integer>
---@return number
local function size_of(labels, extents)
  local size = 1.0
  for _, label in ipairs(labels) do
    size = size * extents[label]
  end
  return size
end

--- The places of the two terms to multiply next. Those that share a label come before any that do not.
---@param all luacuda.Term[]
---@param uses table<luacuda.Label, integer>
---@param extents table<luacuda.Label, integer>
---@return integer
---@return integer
local function best_pair(all, uses, extents)
  local best = { 1, 2, work = math.huge, meets = false }
  for second = 2, #all do
    for first = 1, second - 1 do
      local a, b = all[first], all[second]
      local shared, own = terms.split(a.labels, b.axes)
      local labels, meets = terms.joined(own, b.labels), #shared > 0
      local work = size_of(labels, extents) + size_of(terms.split(labels, kept_labels(a, b, uses)), extents)
      if meets and not best.meets or meets == best.meets and work < best.work then
        best = { first, second, work = work, meets = meets }
      end
    end
  end
  return best[1], best[2]
end

--- Writes the terms' product, summed over the labels that `into` lacks.
---@param all luacuda.Term[]
---@param into luacuda.Term
---@param extents table<luacuda.Label, integer>
local function contract(all, into, extents)
  local uses = count_uses(terms.joined(all, { into }))
  for i, term in ipairs(all) do
    all[i] = sum_own_axes(term, uses, into.array.dtype)
  end
  while #all > 2 do
    local first, second = best_pair(all, uses, extents)
    local a, b = all[first], table.remove(all, second)
    all[first] = terms.multiply(a, b, kept_labels(a, b, uses))
    uses = count_uses(terms.joined(all, { into }))
  end
  if #all == 2 then
    terms.multiply(all[1], all[2], into.axes, into)
  else
    check.core(cu.assign, into.array, terms.view(all[1], into.labels))
  end
end

---@param subscripts any
---@param ... any
---@return luacuda.Array
return function(subscripts, ...)
  check.type(subscripts, "the subscripts", "string")
  local arrays, options = arguments.arrays_and_options(table.pack(...), "out")
  if #arrays > MOST_OPERANDS then
    check.fail("it takes at most %d arrays, got %d", MOST_OPERANDS, #arrays)
  end
  local inputs, output = read_subscripts(subscripts, arrays)
  local extents, shape, all = find_extents(arrays, inputs), {}, {}
  for axis, label in ipairs(output) do
    shape[axis] = extents[label]
  end
  local result = terms.result(arrays, shape, options.out)
  for i, array in ipairs(arrays) do
    all[i] = simple_term(array, inputs[i])
  end
  contract(all, simple_term(result, output), extents)
  return result
end
