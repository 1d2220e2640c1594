-- The CPU's maps over views that it cuts into tiles, against the same work done a line at a time.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")

local SIZES = { "uint8", "int16", "float32", "int64", "complex128" }
-- Several tiles with ragged edges, of every kind of side: woven, too short for a block, and long.
local SHAPES = {
  { 131, 270 }, { 256, 128 }, { 17, 16 }, { 15, 1201 }, { 1201, 15 }, { 300, 67 }, { 600, 33 },
  { 2, 9001 }, { 9001, 2 }, { 3, 7001 }, { 7001, 3 }, { 4, 5001 }, { 5001, 4 }, { 5, 4001 }, { 4001, 5 },
  { 701, 5, 7 }, { 37, 35, 33 }, { 3, 130, 50 }, { 2, 3, 2, 3, 700 }, { 700, 3, 2, 2, 3 },
}
-- Sides that are powers of two leave gaps in a panel.
local PANELLED_SHAPES = { { 1024, 300 }, { 1100, 193 }, { 70001, 3 }, { 3, 70001 }, { 65, 50, 70 }, { 512, 2, 256 } }

local function random_array(shape, dtype)
  local whole = cu.randint(0, dtype == "bool" and 1 or 100, shape)
  return (dtype:find("complex") and cu.complex(whole, whole * 3) or whole):astype(dtype)
end

local function pick(list)
  return list[math.random(#list)]
end

-- A random way to lay out `shape`: the extents of a base, and a function that takes the view of one.
local function random_layout(shape, may_broadcast)
  local order, extents, ranges = {}, {}, {}
  for axis = 1, #shape do
    table.insert(order, math.random(axis), axis)
  end
  local is_dense = math.random(2) == 1
  for axis, extent in ipairs(shape) do
    local own = may_broadcast and math.random(5) == 1 and 1 or extent
    local step, margin = pick({ 1, 1, 1, 2, -1 }), math.random(0, 1)
    if is_dense then
      step, margin = 1, 0
    end
    extents[order[axis]] = own * math.abs(step) + margin
    ranges[axis] = step < 0 and { own, 1, step } or { margin + 1, margin + own * step, step }
  end
  return extents, function(base) return base:transpose(order):slice(ranges) end
end

local function random_view(shape, dtype)
  local extents, view_of = random_layout(shape, true)
  return view_of(random_array(extents, dtype)):broadcast_to(shape)
end

-- Calls `work` on each line along the longest axis.
local function by_lines(work, views)
  local shape, shortest = views[1].shape, 1
  if #shape == 1 then
    return work(table.unpack(views))
  end
  for axis, extent in ipairs(shape) do
    shortest = extent < shape[shortest] and axis or shortest
  end
  for place = 1, shape[shortest] do
    local parts = {}
    for i, view in ipairs(views) do
      parts[i] = view:select(shortest, place)
    end
    by_lines(work, parts)
  end
end

-- `work` takes the result and then the inputs. What lies around the result must stay as it was.
local function check_into(work, base, view_of, inputs)
  local twin = base:copy()
  work(view_of(base), table.unpack(inputs))
  by_lines(work, { view_of(twin), table.unpack(inputs) })
  assert.is_true(base:tobytes() == twin:tobytes(), table.concat(view_of(base).shape, " x "))
end

local function check_random_views(work, shape, out_dtype, ...)
  local extents, view_of = random_layout(shape, false)
  local base = random_array(extents, out_dtype)
  local inputs = {}
  for i, dtype in ipairs({ ... }) do
    inputs[i] = random_view(shape, dtype)
  end
  check_into(work, base, view_of, inputs)
end

-- The inputs share a layout, and the result is row-major with a margin after each row, or none.
local function check_shared_layout(work, shape, out_dtype, ...)
  local extents, view_of = random_layout(shape, false)
  local inputs = {}
  for i, dtype in ipairs({ ... }) do
    inputs[i] = view_of(random_array(extents, dtype))
  end
  local out_extents = { table.unpack(shape) }
  out_extents[#shape] = shape[#shape] + math.random(0, 1)
  local function without_margin(base) return base:slice(-1, 1, shape[#shape]) end
  check_into(work, random_array(out_extents, out_dtype), without_margin, inputs)
end

local function for_each_shape(name, check)
  it(name, function()
    math.randomseed(#name)
    cu.seed(1)
    for _, shape in ipairs(SHAPES) do
      check(shape)
    end
  end)
end

local function assign(out, a) out:assign(a) end
local function subtract(out, a, b) cu.sub(a, b, { out = out }) end

describe("tiles #loops", function()
  for _, dtype in ipairs(SIZES) do
    for_each_shape("copy " .. dtype, function(shape)
      for _ = 1, 3 do
        check_random_views(assign, shape, dtype, dtype)
      end
    end)

    for_each_shape("subtract " .. dtype, function(shape) check_random_views(subtract, shape, dtype, dtype, dtype) end)

    it("subtract " .. dtype .. " whose inputs share a layout, in several panels", function()
      math.randomseed(1)
      for _, shape in ipairs(PANELLED_SHAPES) do
        for _ = 1, 4 do
          check_shared_layout(subtract, shape, dtype, dtype, dtype)
        end
      end
    end)

    for_each_shape("transpose contiguous " .. dtype, function(shape)
      local a, b = random_array(shape, dtype).T, random_array(shape, dtype).T
      local copy, difference = cu.zeros_like(a), cu.zeros_like(a)
      by_lines(assign, { copy, a })
      by_lines(subtract, { difference, a, b })
      assert.is_true(a:copy():tobytes() == copy:tobytes())
      assert.is_true((a - b):tobytes() == difference:tobytes())
    end)

    it("moves lines of " .. dtype .. " between every two layouts", function()
      for _, length in ipairs({ 1, 2, 33, 131 }) do
        for _, from in ipairs(layouts.names) do
          for _, to in ipairs(layouts.names) do
            local source, values = layouts.random({ length }, dtype, "cpu", from)
            local target, read = layouts.place(nil, { length }, dtype, "cpu", to)
            target:assign(source)
            reference.check(read(), values, from .. " to " .. to)
          end
        end
      end
    end)
  end

  it("copies rows of every short length", function()
    for length = 1, 140 do
      local source, values = layouts.random({ 10, length }, "uint8", "cpu", "inner")
      local target, read = layouts.place(nil, { 10, length }, "uint8", "cpu", "inner")
      target:assign(source)
      reference.check(read(), values, "rows of " .. length)
    end
  end)

  for_each_shape("convert", function(shape)
    check_random_views(assign, shape, "float64", "uint8")
    check_random_views(assign, shape, "int8", "float32")
    check_random_views(subtract, shape, "float16", "float16", "uint8")
    check_random_views(subtract, shape, "complex128", "int16", "complex128")
  end)

  for_each_shape("compare and select", function(shape)
    check_random_views(function(out, a, b) cu.lt(a, b, { out = out }) end, shape, "bool", "float64", "int32")
    local function where(out, condition, a, b) cu.where(condition, a, b, { out = out }) end
    check_random_views(where, shape, "float32", "bool", "float32", "int8")
  end)

  for_each_shape("take numbers, and work in place", function(shape)
    check_random_views(function(out) out:fill(7) end, shape, "int16")
    check_random_views(function(out, a) cu.clip(a, 20, 70, { out = out }) end, shape, "float32", "float32")
    check_random_views(function(out, a) subtract(out, out, a) end, shape, "int32", "int32")
  end)

  for_each_shape("convert, and take numbers and broadcast inputs, where the inputs share a layout", function(shape)
    check_shared_layout(subtract, shape, "float16", "float16", "uint8")
    check_shared_layout(function(out, a, b) cu.lt(a, b, { out = out }) end, shape, "bool", "float64", "int32")
    check_shared_layout(function(out, a) cu.clip(a, 20, 70, { out = out }) end, shape, "float32", "float32")
    local a = random_array(shape, "int32").T
    local inputs = { a:slice(-1, 1, 1):broadcast_to(a.shape), a }
    check_into(subtract, cu.zeros(a.shape, { dtype = "int32" }), function(base) return base end, inputs)
  end)

  it("are shared between threads", function()
    local usual = cu.threads()
    finally(function() cu.threads(usual) end)
    cu.threads(3)
    math.randomseed(1)
    for _, shape in ipairs({ { 401, 403 }, { 50001, 3 }, { 5001, 5, 7 } }) do
      check_random_views(subtract, shape, "float32", "float32", "float32")
    end
    for _, shape in ipairs(PANELLED_SHAPES) do
      check_shared_layout(subtract, shape, "float32", "float32", "float32")
    end
  end)
end)
