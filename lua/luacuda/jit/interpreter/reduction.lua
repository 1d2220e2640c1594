--- A block's reduction, in the order that csrc/ops/jit/portable_scalar.h gives, so that floats round the same.
local WARP = 32

--- The last two pass a NaN on.
---@type table<string, fun(a: any, b: any): any>
local COMBINERS = {
  sum = function(a, b) return a + b end,
  min = function(a, b) return (a ~= a or a < b) and a or b end,
  max = function(a, b) return (a ~= a or a > b) and a or b end,
}

--- Of at most a warp of values, which it changes.
---@param combine function
---@param run any[]
---@return any
local function reduce_warp(combine, run)
  local apart = WARP // 2
  while apart > 0 do
    for i = 1, math.min(apart, #run - apart) do
      run[i] = combine(run[i], run[i + apart])
    end
    apart = apart // 2
  end
  return run[1]
end

--- The result is an integer only if every value is.
---@param how "sum"|"min"|"max"
---@param offered any[] by thread
---@return any
return function(how, offered)
  local are_integers, of_warps = true, {}
  for _, value in ipairs(offered) do
    are_integers = are_integers and math.type(value) == "integer"
  end
  for first = 1, #offered, WARP do
    local run = table.move(offered, first, math.min(first + WARP - 1, #offered), 1, {})
    for i, value in ipairs(run) do
      run[i] = math.type(value) == "integer" and not are_integers and value + 0.0 or value
    end
    of_warps[#of_warps + 1] = reduce_warp(COMBINERS[how], run)
  end
  return reduce_warp(COMBINERS[how], of_warps)
end
