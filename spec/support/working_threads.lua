-- Counts the threads of this process that take a share of some work.
local working_threads = {}

local ROUND_SECONDS = 0.15 -- of CPU time
local MOST_ROUNDS = 100
local LEAST_SHARE = 1 / 4 -- of the busiest thread's time; one that only spins takes less

local function read(path)
  local file <close> = io.open(path)
  return file and file:read("a")
end

local function main_thread() return read("/proc/self/stat"):match("%d+") end

-- Each thread's time so far, in nanoseconds.
local function thread_times()
  local process = main_thread()
  local listing <close> = assert(io.popen(("unset LD_PRELOAD; ls /proc/%s/task"):format(process)))
  local times = {}
  for thread in listing:lines() do
    local statistics = read(("/proc/%s/task/%s/schedstat"):format(process, thread))
    times[thread] = statistics and tonumber(statistics:match("%d+"))
  end
  return times
end

local function count_since(before, ignored)
  local spent, most = {}, 0
  for thread, time in pairs(thread_times()) do
    spent[thread] = ignored[thread] and 0 or time - (before[thread] or 0)
    most = math.max(most, spent[thread])
  end
  local count = 0
  for _, time in pairs(spent) do
    count = count + (time >= LEAST_SHARE * most and 1 or 0)
  end
  return count
end

local function count_in_a_round(work, ignored)
  local before, start = thread_times(), os.clock()
  repeat
    work()
  until os.clock() > start + ROUND_SECONDS
  return count_since(before, ignored)
end

-- The set of threads that run beside the main one now.
function working_threads.others()
  local threads = thread_times()
  threads[main_thread()] = nil
  return threads
end

-- On a busy machine threads miss their turns, so this tries again while fewer than `expected` have joined in.
function working_threads.count(work, expected, ignored)
  local most = 0
  for _ = 1, MOST_ROUNDS do
    most = math.max(most, count_in_a_round(work, ignored))
    if most >= expected then
      break
    end
  end
  return most
end

return working_threads
