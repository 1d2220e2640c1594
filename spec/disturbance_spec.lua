-- Work and timings on a machine that has other things to do.
local core = require("luacuda.core")
local hosted = require("spec.support.hosted")
local luacuda = require("luacuda") -- `cu` is a hosted function's own
local outside = require("spec.support")

local it_hosted = hosted.it(it, pending)
local WAITED = "threads waited for a core"

local function spin(seconds)
  local deadline = luacuda.now() + seconds
  repeat until luacuda.now() >= deadline
end

-- Stands in for the core's watch: a sample is disturbed if and only if it called `stall`.
local function with_stalls(body)
  local watch, stalled = core.watch, false
  core.watch = function(fn, ...)
    stalled = false
    local results = table.pack(fn(...))
    return stalled and WAITED or nil, table.unpack(results, 1, results.n)
  end
  local _ <close> = setmetatable({}, { __close = function() core.watch = watch end })
  body(function(seconds)
    stalled = true
    spin(seconds)
  end)
end

describe("threaded work #process", function()
  local function sums(fate)
    return hosted.run_apart("OMP_NUM_THREADS=5 SPEC_THREADS=" .. fate, function()
      local a = cu.range(1, 1e6)
      local timing = cu.timeit(function() return a:sum() end, { budget = 0.01 })
      return ("%d %d %s"):format((a + a):sum(), cu.matmul(cu.ones({ 300, 300 }), cu.ones({ 300, 300 })):min(),
        timing.disturbed)
    end)
  end

  it_hosted("does not wait for threads that get no core, and timeit says that they got none", function()
    assert.same({ "1000001000000 300 " .. WAITED, true }, { sums("starved") })
  end)

  it_hosted("is called disturbed when threads stay away, though their clocks say that they ran", function()
    assert.same({ "1000001000000 300 " .. WAITED, true }, { sums("stolen") })
  end)

  it_hosted("goes on when the system refuses threads", function()
    assert.matches("^1000001000000 300 ", (sums("refused")))
  end)

  it("is right with many more threads than cores", function()
    local output = outside.run_lua([[
      local a, wrong = cu.range(1, 3e6), 0
      for i = 1, 100 do wrong = wrong + ((a + i):sum() == 3000000 * (3000001 + 2 * i) // 2 and 0 or 1) end
      io.write(cu.threads(), " ", wrong)]], "OMP_NUM_THREADS=40")
    assert.equal("40 0", output)
  end)
end)

describe("timeit", function()
  it("notices another process on its core #process", function()
    local output = outside.run_lua([[
      local rival = io.popen("while printf .; do i=0; while [ $i -lt 9999 ]; do i=$((i + 1)); done; done 2>&-")
      local function work()
        local deadline = os.clock() + 0.03
        repeat until os.clock() > deadline
      end
      local result = cu.compare({ { "once", work }, { "thrice", function() return work(), work(), work() end } },
        { samples = 6, loops = 1, check = false })
      rival:close()
      print(result[1].disturbed, result[2].different, result[2].verdict, result[2].warning)
    ]], "taskset -c $(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' /proc/self/status)")
    output = output:gsub("throttled by a CPU quota", WAITED) -- in a container, that may come first
    assert.equal(("%s\tfalse\tunclear\t%s\n"):format(WAITED, WAITED), output)
  end)

  for version, files in pairs({
    { ["proc/self/cgroup"] = "3:cpu,cpuacct:/a/b\n", ["sys/fs/cgroup/cpu/a/cpu.cfs_quota_us"] = "50000\n",
      ["sys/fs/cgroup/cpu/a/cpu.cfs_period_us"] = "100000\n", "sys/fs/cgroup/cpu/a" },
    { ["proc/self/cgroup"] = "0::/a/b\n", ["sys/fs/cgroup/a/cpu.max"] = "50000 100000\n", "sys/fs/cgroup/a" },
  }) do
    it_hosted(("notices the quota of a version %d control group #process"):format(version), function()
      local root <close> = outside.folder()
      outside.shell(("unset LD_PRELOAD; cd %s && mkdir -p proc/self %s"):format(root.path, files[1]))
      for name, text in pairs(files) do
        outside.write_file(root.path .. "/" .. name, text)
      end
      local output = hosted.run_apart("env -u OMP_NUM_THREADS SPEC_ROOT=" .. root.path, function(statistics)
        local count = 0
        local timing = cu.timeit(function()
          count = count + 1
          support.write_file(statistics, ("nr_periods 9\nnr_throttled %d\n"):format(count))
        end, { samples = 3, loops = 1 })
        return cu.threads() .. " " .. timing.disturbed
      end, ("%s/%s/cpu.stat"):format(root.path, files[1]))
      assert.equal("1 throttled by a CPU quota", output)
    end)
  end

  it("leaves disturbed samples out, and takes more if it may", function()
    with_stalls(function(stall)
      local calls = 0
      local function mostly_stalls()
        calls = calls + 1
        return calls % 4 ~= 0 and stall(0.02)
      end
      local timing = luacuda.timeit(mostly_stalls, { samples = 12, loops = 1 })
      assert.same({ 12, 9 }, { timing.samples, timing.discarded, timing.disturbed })
      assert.is_true(timing.median < 0.02)
      assert.matches("12 samples of 1, 9 discarded", tostring(timing))
      assert.is_true(luacuda.timeit(mostly_stalls, { budget = 0.001, loops = 1 }).samples > 3)
    end)
  end)

  outside.it_on("cuda:0", it, pending)("reads the GPU's clock, and notices a drop", function()
    local a, read_clock = luacuda.ones(9, { device = "cuda" }), core.gpu_clock
    local launches = core.counters().launches
    local share = read_clock("cuda:0")
    assert.is_true(share > 0.05 and share <= 1, share)
    assert.equal(launches, core.counters().launches)
    core.gpu_clock = function() return 0.5 end
    finally(function() core.gpu_clock = read_clock end)
    local timing = luacuda.timeit(function() return a + a end, { samples = 9 })
    assert.same({ "the GPU's clock dropped", "the GPU's clock dropped" }, { timing.disturbed, timing.warning })
  end)
end)

describe("a disturbed timing", function()
  it("gives no verdict, ratio or lasting ceiling, and keeps its warning in any table", function()
    with_stalls(function(stall)
      local result = luacuda.compare({ { "a", os.clock }, { "b", function() stall(1e-3) end } },
        { samples = 9, loops = 1, check = false })
      assert.same({ false, "unclear", WAITED }, { result[2].different, result[2].verdict, result[2].warning })
      assert.equal("unclear (" .. WAITED .. ")", luacuda.format.versus(result[2], result[1]))
      assert.matches(WAITED, tostring(luacuda.report(result.rows, { columns = { "label", "median" } })))
      assert.matches("\nwarning: " .. WAITED, tostring(luacuda.profile(function() stall(1e-3) end)))
    end)
  end)

  it("gives no crossover", function()
    local function crossover(gpu_times, disturbed_at)
      local rows = {}
      for n, time in ipairs(gpu_times) do
        table.insert(rows, { n = n, device = "cpu", median = 2, disturbed = n == disturbed_at and WAITED or nil })
        table.insert(rows, { n = n, device = "cuda:0", median = time })
      end
      return { luacuda.report(rows):crossover("n") }
    end
    assert.same({ nil, "unclear at n = 2: " .. WAITED }, crossover({ 3, 1, 1 }, 2))
    assert.same({ nil, "unclear at n = 3: " .. WAITED }, crossover({ 3, 3, 1 }, 3))
    assert.same({ 3 }, crossover({ 1, 3, 1 }, 1))
    assert.same({ 2 }, crossover({ 3, 1, 3, 1 }, 3))
  end)
end)

describe("compare", function()
  -- The cases' times are given, and the real clock plays no part.
  local function verdict(first_times, second_times)
    local watch, queues = core.watch, {}
    local cases = { { "a", function() end }, { "b", function() end } }
    queues[cases[1][2]], queues[cases[2][2]] = first_times, second_times
    core.watch = function(_, probe) return nil, table.remove(queues[probe.fn]) end
    local _ <close> = setmetatable({}, { __close = function() core.watch = watch end })
    local row = luacuda.compare(cases, { samples = #first_times, loops = 1 })[2]
    return row.verdict, row.different, row.warning
  end

  it("says 'unclear' when there are too few rounds, however far apart", function()
    assert.same({ "unclear", false, "a verdict takes 6 undisturbed rounds, not 5" },
      { verdict({ 9, 9, 9, 9, 9 }, { 1, 1, 1, 1, 1 }) })
    assert.equal("9.00x faster (9.00 to 9.00)", (verdict({ 9, 9, 9, 9, 9, 9 }, { 1, 1, 1, 1, 1, 1 })))
  end)

  it("says 'within noise' only of a ratio that is known to be near 1", function()
    assert.equal("within noise", (verdict({ 1, 1, 1, 1, 1, 1 }, { 1, 1.03, 0.98, 1, 1.05, 1 })))
    assert.equal("unclear", (verdict({ 1, 1, 1, 1, 1, 1 }, { 9, 9, 9, 9, 9, 1 })))
  end)
end)
