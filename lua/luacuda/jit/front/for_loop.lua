--- The numeric for. As in Lua it counts in integers if its start and its step are such, and else in floats; where
--- that depends on the path it keeps both readings.
local elements = require("luacuda.jit.front.elements")
local operators = require("luacuda.jit.front.operators")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local for_loop = {}

---@param ir luacuda.Ir
---@param step luacuda.Node
---@param if_rising luacuda.Node
---@param if_falling luacuda.Node
---@return luacuda.Node
local function by_direction(ir, step, if_rising, if_falling)
  return ir:op("select", ir:op("lt", ir:constant(step.type, 0), step), if_rising, if_falling)
end

--- The last integer that a counter may reach, and whether there is one.
---@param ir luacuda.Ir
---@param limit luacuda.Value
---@param step luacuda.Node
---@return luacuda.Node
---@return luacuda.Node
local function integer_limit(ir, limit, step)
  local is_integer, integer = values.as_integer(ir, limit)
  if is_integer.value then
    return integer, is_integer
  end
  local float = limit[1]
  local whole = by_direction(ir, step, ir:op("floor", float), ir:op("ceil", float))
  local above_all = ir:op("le", ir:constant(float.type, -2 ^ 63), float)
  local exists = by_direction(ir, step, above_all, ir:op("lt", float, ir:constant(float.type, 2 ^ 63)))
  return ir:op("select", is_integer, integer, elements.saturate(ir, whole, "int64")), ir:op("bor", is_integer, exists)
end

--- The loop's three values as it keeps them, and whether it runs at all.
---@param ir luacuda.Ir
---@param first luacuda.Value
---@param limit luacuda.Value
---@param step luacuda.Value
---@return luacuda.Value[]
---@return luacuda.Node
function for_loop.prepare(ir, first, limit, step)
  local given = { values.number(first), values.number(limit), values.number(step) }
  ir:require(elements.is_nonzero(ir, step), "'for' step is zero")
  local first_is_integer, i = values.as_integer(ir, first)
  local step_is_integer, by = values.as_integer(ir, step)
  local last, exists = integer_limit(ir, limit, by)
  local integers_run = ir:op("band", exists, by_direction(ir, by, ir:op("le", i, last), ir:op("le", last, i)))
  if first.type.kind == "int" and step.type.kind == "int" then
    return { values.int(i), { type = types.int, first = i, last }, values.int(by) }, integers_run
  end
  local width, kept = values.width(given), {}
  local is_integer = ir:op("band", first_is_integer, step_is_integer)
  local may_be_integer = first.type.kind ~= "float" and step.type.kind ~= "float"
  for place, integer in ipairs({ i, last, by }) do
    local float = values.to_float(ir, given[place], width)
    kept[place] = may_be_integer and { type = types.either[width], float, is_integer, integer }
      or values.float(width, float)
  end
  local x, bound = kept[1][1], kept[2][1]
  local is_past = by_direction(ir, kept[3][1], ir:op("lt", bound, x), ir:op("lt", x, bound))
  return kept, ir:op("select", is_integer, integers_run, ir:negation(is_past))
end

--- Tells the passes what an integer counter stays within.
---@param ir luacuda.Ir
---@param counter luacuda.Value
---@param limit luacuda.Value
---@param step luacuda.Value
function for_loop.begin_turn(ir, counter, limit, step)
  if limit.first then
    local least = by_direction(ir, step[1], limit.first, limit[1])
    local greatest = by_direction(ir, step[1], limit[1], limit.first)
    ir:op("assume", counter[1], least, greatest)
  end
end

--- Whether there is room for another step, found so that nothing wraps.
---@param ir luacuda.Ir
---@param counter luacuda.Node
---@param last luacuda.Node
---@param step luacuda.Node
---@return luacuda.Node
local function integers_go_on(ir, counter, last, step)
  if step.value == 1 or step.value == -1 then
    return by_direction(ir, step, ir:op("lt", counter, last), ir:op("lt", last, counter))
  end
  local room = by_direction(ir, step, ir:op("sub", last, counter), ir:op("sub", counter, last))
  return ir:negation(ir:op("ult", room, by_direction(ir, step, step, ir:op("sub", ir:integer(0), step))))
end

--- The next counter, and whether the loop goes on to it.
---@param ir luacuda.Ir
---@param counter luacuda.Value
---@param limit luacuda.Value
---@param step luacuda.Value
---@return luacuda.Value
---@return luacuda.Node
function for_loop.advance(ir, counter, limit, step)
  local following = operators.apply(ir, "ADD", counter, step)
  local is_integer, integer = values.as_integer(ir, counter)
  local _, last = values.as_integer(ir, limit)
  local _, by = values.as_integer(ir, step)
  local goes_on = integers_go_on(ir, integer, last, by)
  if is_integer.value then
    return following, goes_on
  end
  local rising, falling = ir:op("le", following[1], limit[1]), ir:op("le", limit[1], following[1])
  local floats_go_on = by_direction(ir, step[1], rising, falling)
  return following, ir:op("select", is_integer, goes_on, floats_go_on)
end

return for_loop
