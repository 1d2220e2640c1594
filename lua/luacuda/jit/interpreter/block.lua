--- One block of an interpreted kernel. Its threads are coroutines, which take turns from barrier to barrier.
--- Between two barriers a GPU runs them in any order, so any two accesses there that conflict are a race.
local check = require("luacuda.check")
local core = require("luacuda.core")
local guarded = require("luacuda.jit.interpreter.guarded")
local reduction = require("luacuda.jit.interpreter.reduction")

local cu = core.functions
local AT_BARRIER, SEVERAL_VALUES = {}, {}

---@class luacuda.Thread
---@field name string as messages call it
---@field index integer[] what cu.index gives
---@field position integer[]? within its block
---@field block luacuda.Block?
---@field declared table<string, integer>? how many shared arrays it has asked for, by line
---@field draw luacuda.RandomDraw
---@field place integer among all the launch's threads, from 0
---@field turns integer how many random numbers it has taken

--- Where a thread waits, and for a reduction what it brings. One that has ended has no line.
---@alias luacuda.Stop { line: string?, how: string?, offered: any }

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
    local is_ours = frame.source:find("luacuda/jit/[%w/]+%.lua$") or frame.source:find("luacuda/check%.lua$")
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

--- Reads go together, and so do atomics, and writes of one value.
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

--- cu.shared. A thread's nth call on a line gives the same array as every other thread's.
---@param thread luacuda.Thread
---@param allocate fun(): luacuda.Array
---@return table
function Block:declare(thread, allocate)
  local line = kernel_line()
  thread.declared[line] = (thread.declared[line] or 0) + 1
  local place = ("%s #%d "):format(line, thread.declared[line])
  if not self.shared[place] then
    local array = allocate()
    cu.frombytes(("\xff"):rep(array.nbytes), array.shape, { out = array }) -- as a GPU's, it holds nothing useful
    self.shared[place] = guarded.new(array, function(element, access, value)
      self:record(place .. element, { thread = self.running, access = access, value = value })
    end)
  end
  return self.shared[place]
end

--- A barrier, or with `how` a reduction, whose result it gives.
---@param how string?
---@param offered any
---@return any
function Block.wait(how, offered)
  return coroutine.yield(AT_BARRIER, { line = kernel_line(), how = how, offered = offered })
end

--- Runs a thread until it ends or waits. A yield of the kernel's own passes on to the caller.
---@param routine thread
---@param ... any what to resume it with
---@return luacuda.Stop
local function advance(routine, ...)
  local outcome = table.pack(coroutine.resume(routine, ...))
  if not outcome[1] then
    error(outcome[2], 0)
  elseif coroutine.status(routine) == "dead" then
    return {}
  elseif outcome[2] == AT_BARRIER then
    return outcome[3]
  end
  return advance(routine, coroutine.yield(table.unpack(outcome, 2, outcome.n)))
end

--- Raises unless two threads have stopped at the same place.
---@param first luacuda.Thread
---@param first_stop luacuda.Stop
---@param second luacuda.Thread
---@param second_stop luacuda.Stop
local function check_together(first, first_stop, second, second_stop)
  if first_stop.line == second_stop.line and first_stop.how == second_stop.how then
    return
  elseif not first_stop.line then
    return check_together(second, second_stop, first, first_stop)
  end
  error(("%s: not all threads reach this barrier: %s waits here, and %s %s"):format(first_stop.line, first.name,
    second.name, second_stop.line and "at " .. second_stop.line or "has ended"), 0)
end

--- Runs the threads to their ends.
---@param threads luacuda.Thread[]
---@param routines thread[] one for each
function Block:run(threads, routines)
  local reduced
  repeat
    local common, offered = nil, {}
    self.accesses = {}
    for i, thread in ipairs(threads) do
      self.running = thread
      local stop = advance(routines[i], reduced)
      common, offered[i] = common or stop, stop.offered
      check_together(threads[1], common, thread, stop)
    end
    reduced = common.how and reduction(common.how, offered)
  until not common.line
end

return Block
