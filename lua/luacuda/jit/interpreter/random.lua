--- math.random in an interpreted kernel, where it gives the numbers that a compiled one does.
local check = require("luacuda.check")
local core = require("luacuda.core")

local current = core.kernel_threads()
local luas_own = math.random
local FLOAT_DIGITS = 53

--- What a launch's threads share. It is taken from the generator when the first of them needs it.
---@alias luacuda.RandomDraw { seed: integer?, number: integer? }

local random = {}

---@param thread luacuda.Thread
---@param span integer 0 for all bits
---@return integer
local function below(thread, span)
  local draw = thread.draw
  if not draw.seed then
    draw.seed, draw.number = core.take_draw()
  end
  local value
  value, thread.turns = core.thread_random(draw.seed, draw.number, thread.place, thread.turns, span)
  return value
end

---@param bound any
---@return integer
local function read_bound(bound)
  check.type(bound, "a bound of math.random", "number")
  return math.tointeger(bound) or check.fail("number has no integer representation")
end

---@param thread luacuda.Thread
---@param ... any
---@return number
local function draw_for(thread, ...)
  local count = select("#", ...)
  if count == 0 then
    return (below(thread, 0) >> 64 - FLOAT_DIGITS) * 2.0 ^ -FLOAT_DIGITS
  elseif count > 2 then
    check.fail("math.random takes at most two arguments")
  end
  local low, high = count == 2 and read_bound((...)) or 1, read_bound((select(count, ...)))
  if count == 1 and high == 0 then
    return below(thread, 0)
  end
  return low <= high and low + below(thread, high - low + 1) or check.fail("math.random's interval is empty")
end

--- Outside a kernel, as when one has yielded, it is Lua's own.
---@param ... any
---@return number
function random.replacement(...)
  local thread = current[core.running()]
  if not thread then
    return luas_own(...)
  end
  local problem, value = check.attempt(draw_for, thread, ...)
  return problem and error(problem, 2) or value
end

--- The upvalues that hold Lua's math.random, of a function and of the helpers in its upvalues.
---@param fn function
---@return { fn: function, number: integer }[]
local function find_holders(fn)
  local waiting, seen, holders = { fn }, { [fn] = true }, {}
  for _, holder in ipairs(waiting) do
    for number = 1, debug.getinfo(holder, "u").nups do
      local _, value = debug.getupvalue(holder, number)
      if value == luas_own then
        holders[#holders + 1] = { fn = holder, number = number }
      elseif type(value) == "function" and not seen[value] and value ~= random.replacement then
        seen[value], waiting[#waiting + 1] = true, value
      end
    end
  end
  return holders
end

--- Puts the replacement where a kernel would find math.random, until the result is closed.
---@param fn function
---@return table?
function random.replace(fn)
  if not luas_own then
    return nil
  end
  local holders = check.offered("debug", "setupvalue") and find_holders(fn) or {}
  local is_in_library = math.random == luas_own
  local function put(implementation)
    for _, holder in ipairs(holders) do
      debug.setupvalue(holder.fn, holder.number, implementation)
    end
    if is_in_library then
      rawset(math, "random", implementation)
    end
  end
  put(random.replacement)
  return setmetatable({}, { __close = function() put(luas_own) end })
end

return random
