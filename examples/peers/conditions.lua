-- Rows that hold luacuda to itself: on a busy machine, and under a large Lua heap.
-- conditions.lua busy | heap | steps DEVICE MODE TABLES
local cu = require("luacuda")
local time = cu.format.time

local sections = {}

local function mean_time(fn, seconds)
  local timer, calls = cu.timer(), 0
  repeat
    fn()
    calls = calls + 1
  until timer:elapsed() > seconds
  return timer:elapsed() / calls
end

local function in_new_process(arguments)
  return assert(io.popen(("exec %s %s %s"):format(arg[-1], arg[0], arguments)))
end

local function threaded_calls()
  local small, large, square = cu.rand(1e5), cu.rand(1e7), cu.rand({ 256, 256 })
  return {
    { "add, 10^5", function() return small + small end },
    { "add, 10^7", function() return large + large end },
    { "sum, 10^7", function() return large:sum() end },
    { "float64 product 256", function() return square:matmul(square) end },
    { "Mandelbrot 400", function() return cu.mandelbrot(400, 100) end },
  }
end

-- Means, since a stall is rare and a median would hide it.
local function on_one_and_all(fn)
  local ROUNDS, threads, one, all = 5, cu.threads(), 0, 0
  for _ = 1, ROUNDS do
    cu.threads(1)
    one = one + mean_time(fn, 0.05) / ROUNDS
    cu.threads(threads)
    all = all + mean_time(fn, 0.05) / ROUNDS
  end
  return one, all
end

-- Keeps one core busy, or all with threaded calls, until its output is closed.
function sections.load(kind)
  local a = cu.rand(1e6)
  cu.threads(kind == "threaded" and cu.threads() or 1)
  repeat
    mean_time(function() return a:sum() end, 0.02)
  until not io.write("."):flush()
end

function sections.busy()
  local rows = {}
  for _, beside in ipairs({ { "nothing", 0 }, { "loops", cu.threads() }, { "threaded", 1 } }) do
    local loads = {}
    for i = 1, beside[2] do
      loads[i] = in_new_process("load " .. beside[1])
      loads[i]:read(1)
    end
    for _, call in ipairs(threaded_calls()) do
      local one, all = on_one_and_all(call[2])
      rows[#rows + 1] = { beside = beside[1], work = call[1], one = one, all = all, ratio = ("%.2f"):format(all / one) }
    end
    for _, process in ipairs(loads) do
      process:close()
    end
  end
  print(cu.report(rows, {
    title = ("Mean times on one thread and on %d, beside as many other busy threads"):format(cu.threads()),
    columns = { "beside", "work", { "one", "time" }, { "all", "time" }, "ratio" },
  }))
end

-- Writes the time of the first ten steps, and the mean of those that follow.
function sections.steps(device, mode, tables)
  collectgarbage(mode)
  local heap = {}
  for i = 1, tonumber(tables) do
    heap[i] = {}
  end
  local a = cu.ones(1 << 24, { dtype = "float32", device = device })
  local x = a * 0.5 + a
  local function run(steps)
    local timer = cu.timer()
    for _ = 1, steps do
      x = x * 0.5 + a
    end
    return timer:elapsed()
  end
  local steps = device == "cpu" and 200 or 5000
  io.write(run(10), " ", run(steps) / steps, " ", #heap)
end

function sections.heap()
  print("x = x * 0.5 + a on 2^24 floats, with no live Lua tables and with five million")
  for _, device in ipairs(cu.devices()) do
    for _, mode in ipairs({ "generational", "incremental" }) do
      local small_heap <close> = in_new_process(("steps %s %s 0"):format(device, mode))
      local _, small = small_heap:read("n", "n")
      local large_heap <close> = in_new_process(("steps %s %s 5e6"):format(device, mode))
      local start, large = large_heap:read("n", "n")
      print(("%s, %s: %s and %s a step (%.2fx), after ten steps that take %s"):format(
        device, mode, time(small), time(large), large / small, time(start)))
    end
  end
end

sections[arg[1]](table.unpack(arg, 2))
