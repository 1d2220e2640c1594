--- One block of an interpreted kernel. Its threads are coroutines, which take turns from barrier to barrier.
--- Between two barriers a GPU runs them in any order, so any two accesses there that conflict are a race.
local check = require("luacuda.check")
local core = require("luacuda.core")
local guarded = require("luacuda.jit.guarded")

local cu = core.functions
local AT_BARRIER, SEVERAL_VALUES = {}, {}

---@class luacuda.Thread
---@field name string as messages call it
---@field index integer[] what cu.index gives
---@field position integer[]? within its block
---@field block luacuda.Block?
---@field declared table<string, integer>? how many shared arrays it has asked for, by line

---@alias luacuda.Access { thread: luacuda.Thread, access: string, value: any, line: string }

---@class luacuda.Block
---@field position integer[]
---@field size integer[]
---@field grid integer[]
---@field private shared table<string, table> by the place that declares it
---@field private accesses table<string, luacuda.Access[]> since the last barrier, by element
---@field private running luacuda.Thread?
local Block = {}
Block.__index = Block

--- The file and line of the kernel's code that has called into the library.
---@return string
local function kernel_line()
  for level = 2, math.maxinteger do
    local frame = debug.getinfo(level, "Sl")
    if not frame then
      break
    end
    local is_ours = frame.source:find("luacuda/jit/%w+%.lua$") or frame.source:find("luacuda/check%.lua$")
    if frame.what ~= "C" and not is_ours then
      return ("%s:%d"):format(frame.short_src, frame.currentline)
    end
  end
  return "?"
end

---@param position integer[]
---@param size integer[]
---@param grid integer[]
---@return luacuda.Block
function Block.new(position, size, grid)
  return setmetatable({ position = position, size = size, grid = grid, shared = {}, accesses = {} }, Block)
end

--- Reads go together, and so do atomic additions, and writes of one value.
---@param first luacuda.Access
---@param second luacuda.Access
---@return boolean
local function conflict(first, second)
  return first.thread ~= second.thread and (first.access ~= second.access or first.value ~= second.value)
end

--- Fails if an access to a shared element conflicts with another since the last barrier.
---@private
---@param element string names the array too
---@param new luacuda.Access
function Block:record(element, new)
  local earlier, alike, own = self.accesses[element] or {}, 0, nil
  for _, old in ipairs(earlier) do
    if conflict(old, new) then
      check.fail("a race in shared memory: %s %s element %s, which %s %s at %s with no barrier between",
        new.thread.name, new.access, element:match("%[.*%]$"), old.thread.name, old.access, old.line)
    end
    if old.access == new.access then
      alike = alike + 1
      own = old.thread == new.thread and old or own
    end
  end
  if own and own.value ~= new.value then
    own.value = SEVERAL_VALUES
  elseif not own and alike < 2 then -- of two threads, one differs from whichever comes next
    new.line = kernel_line()
    earlier[#earlier + 1] = new
    self.accesses[element] = earlier
  end
end

--- An array that holds what a GPU's might: nothing useful.
---@param shape any
---@param dtype any
---@return luacuda.Array
local function unwritten(shape, dtype)
  local array = check.core(cu.empty, shape, { dtype = dtype or false })
  check.that(array.size > 0, "the length", "positive", shape)
  check.that(not array.dtype:find("complex"), "the dtype", "a real one", dtype)
  return cu.frombytes(("\xff"):rep(array.nbytes), array.shape, { out = array })
end

--- cu.shared. A thread's nth call on a line gives the same array as every other thread's.
---@param thread luacuda.Thread
---@param shape any
---@param dtype any
---@return table
function Block:declare(thread, shape, dtype)
  local line = kernel_line()
  thread.declared[line] = (thread.declared[line] or 0) + 1
  local place = ("%s #%d "):format(line, thread.declared[line])
  self.shared[place] = self.shared[place] or guarded.new(unwritten(shape, dtype), function(element, access, value)
    self:record(place .. element, { thread = self.running, access = access, value = value })
  end)
  return self.shared[place]
end

--- cu.barrier.
function Block.wait()
  coroutine.yield(AT_BARRIER, kernel_line())
end

--- Runs a thread until it ends or waits. A yield of the kernel's own passes on to the caller.
---@param routine thread
---@param ... any what to resume it with
---@return string? line of the barrier that it waits at
local function advance(routine, ...)
  local outcome = table.pack(coroutine.resume(routine, ...))
  if not outcome[1] then
    error(outcome[2], 0)
  elseif coroutine.status(routine) == "dead" then
    return nil
  elseif outcome[2] == AT_BARRIER then
    return outcome[3]
  end
  return advance(routine, coroutine.yield(table.unpack(outcome, 2, outcome.n)))
end

--- Raises unless two threads have stopped at the same place.
---@param first luacuda.Thread
---@param first_line string?
---@param second luacuda.Thread
---@param second_line string?
local function check_together(first, first_line, second, second_line)
  if first_line == second_line then
    return
  elseif not first_line then
    return check_together(second, second_line, first, first_line)
  end
  error(("%s: not all threads reach this barrier: %s waits here, and %s %s"):format(first_line, first.name,
    second.name, second_line and "at " .. second_line or "has ended"), 0)
end

--- Runs the threads to their ends.
---@param threads luacuda.Thread[]
---@param routines thread[] one for each
function Block:run(threads, routines)
  repeat
    local barrier
    self.accesses = {}
    for i, thread in ipairs(threads) do
      self.running = thread
      local line = advance(routines[i])
      barrier = i == 1 and line or barrier
      check_together(threads[1], barrier, thread, line)
    end
  until not barrier
end

return Block
