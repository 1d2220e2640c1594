--- Where paths meet: their registers are brought to common types, and those that differ get phis.
local Ir = require("luacuda.jit.ir")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local merge = {}

--- Registers' values from 0, and the register after a call's open results. One that is absent is "various".
---@alias luacuda.State table<integer|"top", any>

--- A path: the block that it has reached, which has no end yet, and its registers.
---@alias luacuda.Arrival { block: luacuda.IrBlock, state: luacuda.State }

--- The type for a register that differs between the paths; nil if it does not.
---@param arrivals luacuda.Arrival[]
---@param register integer
---@return luacuda.Type?
local function differing_type(arrivals, register)
  local first, joined = arrivals[1].state[register] or values.VARIOUS, nil
  for i = 2, #arrivals do
    local value = arrivals[i].state[register] or values.VARIOUS
    if not values.are_same(first, value) then
      joined = types.join(joined or first.type, value.type)
    end
  end
  return joined
end

--- A value whose nodes are phis of `block`, with no operands yet.
---@param ir luacuda.Ir
---@param block luacuda.IrBlock
---@param of luacuda.Type
---@return luacuda.Value
function merge.phis(ir, block, of)
  local merged = { type = of }
  for i, node_type in ipairs(types.of_nodes(of)) do
    merged[i] = ir:phi(block, node_type)
  end
  return merged
end

--- Adds the current block's value to such phis.
---@param ir luacuda.Ir
---@param merged luacuda.Value
---@param value luacuda.Value?
function merge.feed(ir, merged, value)
  for i, node in ipairs(values.coerce(ir, value or values.VARIOUS, merged.type)) do
    table.insert(merged[i], node)
  end
end

--- Joins the paths in a block, and enters it.
---@param ir luacuda.Ir
---@param arrivals luacuda.Arrival[]
---@param registers integer how many
---@return luacuda.State
function merge.paths(ir, arrivals, registers)
  local first = arrivals[1]
  if not arrivals[2] and (first.block.number == 0 or first.block.number == #ir.blocks) then
    ir:enter(first.block)
    return first.state
  end
  local block, state, differing = Ir.new_block(), { top = first.state.top }, {}
  for register = 0, math.max(registers, state.top) - 1 do
    local joined = differing_type(arrivals, register)
    state[register] = joined and merge.phis(ir, block, joined) or first.state[register]
    differing[#differing + 1] = joined and register
  end
  for _, arrival in ipairs(arrivals) do
    ir:enter(arrival.block)
    for _, register in ipairs(differing) do
      merge.feed(ir, state[register], arrival.state[register])
    end
    ir:jump(block)
  end
  ir:enter(block)
  return state
end

--- Joins the paths that return, and gives the function's results.
---@param ir luacuda.Ir
---@param returns { block: luacuda.IrBlock, results: luacuda.Value[] }[]
---@return luacuda.Value[]
function merge.returns(ir, returns)
  local count, arrivals = 0, {}
  for _, returned in ipairs(returns) do
    count = math.max(count, #returned.results)
  end
  for i, returned in ipairs(returns) do
    arrivals[i] = { block = returned.block, state = { top = 0 } }
    for register = 0, count - 1 do
      arrivals[i].state[register] = returned.results[register + 1] or values.NIL
    end
  end
  arrivals[1] = arrivals[1] or { block = Ir.new_block(), state = { top = 0 } } -- it never returns
  return { table.unpack(merge.paths(ir, arrivals, count), 0, count - 1) }
end

return merge
