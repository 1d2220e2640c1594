-- Lays values out in memory in several ways. The memory is written and read as raw bytes, with this
-- file's own index arithmetic, and all of it that is not the view's is poison that must survive.
local cu = require("luacuda")
local reference = require("spec.support.reference")

local layouts = { names = { "contiguous", "transposed", "strided", "reversed", "inner" } }

-- For an axis of extent e: the base's extent, the first position, and the step.
local AXES = {
  contiguous = function(e) return e, 0, 1 end,
  transposed = function(e) return e, 0, 1 end,
  strided = function(e) return 2 * e + 1, 1, 2 end,
  reversed = function(e) return e, e - 1, -1 end,
  inner = function(e) return e + 2, 1, 1 end,
}

local function plan(shape, layout)
  local base, ranges, positions, stride = {}, {}, { 1 }, 1
  local strides, firsts = {}, {}
  for turn = #shape, 1, -1 do
    local axis = layout == "transposed" and #shape + 1 - turn or turn
    local extent, first, step = AXES[layout](shape[axis])
    base[turn] = extent
    ranges[turn] = shape[axis] == 0 and { 1, 0 } or { first + 1, first + 1 + (shape[axis] - 1) * step, step }
    firsts[axis], strides[axis], stride = first * stride, step * stride, stride * extent
  end
  for axis, extent in ipairs(shape) do
    local longer = {}
    for _, position in ipairs(positions) do
      for i = 0, extent - 1 do
        longer[#longer + 1] = position + firsts[axis] + i * strides[axis]
      end
    end
    positions = longer
  end
  return base, ranges, positions
end

-- Returns a view that holds `values` (poison if nil), and a function that reads what it holds.
function layouts.place(values, shape, dtype, device, layout)
  local base_shape, ranges, positions = plan(shape, layout)
  local size = reference.traits[dtype].size
  local poison = reference.traits[dtype].float and reference.encode(0 / 0, dtype)
    or (dtype == "bool" and "\1" or "\xa5"):rep(size)
  local cells, count = {}, reference.size(base_shape)
  for i = 1, count do
    cells[i] = poison
  end
  for i, position in ipairs(values and positions or {}) do
    cells[position] = reference.encode(values[i], dtype)
  end
  local base = cu.frombytes(table.concat(cells), base_shape, { dtype = dtype, device = device })
  local view = base:slice(ranges)

  local function read()
    local bytes, held, own = base:tobytes(), {}, {}
    for i, position in ipairs(positions) do
      held[i], own[position] = reference.decode(bytes, position, dtype), true
    end
    for i = 1, count do
      if not own[i] and bytes:sub((i - 1) * size + 1, i * size) ~= poison then
        error(("element %d, outside the %s view, was written"):format(i, layout))
      end
    end
    return held
  end
  return layout == "transposed" and view.T or view, read
end

-- Returns a view of random values, and the values.
function layouts.random(shape, dtype, device, layout)
  local values = reference.random_values(reference.size(shape), dtype)
  return layouts.place(values, shape, dtype, device, layout), values
end

-- The values of any array, in row-major order.
function layouts.values(array)
  local bytes, dtype, values = array:tobytes(), array.dtype, {}
  for i = 1, array.size do
    values[i] = reference.decode(bytes, i, dtype)
  end
  return values
end

-- The layout `steps` after this one, to give each operand its own.
function layouts.after(layout, steps)
  for i, name in ipairs(layouts.names) do
    if name == layout then
      return layouts.names[(i + steps - 1) % #layouts.names + 1]
    end
  end
end

return layouts
