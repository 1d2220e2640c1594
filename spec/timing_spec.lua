-- What timings mean and hold. How fast things are belongs to `make bench`.
local cu = require("luacuda")
local statistics = require("luacuda.measure.statistics")
local support = require("spec.support")

local it_on_gpu = support.it_on("cuda:0", it, pending)

local function spin(seconds)
  local deadline = cu.now() + seconds
  repeat until cu.now() >= deadline
end

local function gpu_spinner(seconds)
  local run = cu.kernel([[
    __global__ void spin(long long nanoseconds) {
        long long start, now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
        do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        while (now - start < nanoseconds);
    }]], "spin"):bind({ grid = 1, block = 1 })
  return function()
    run(seconds * 1e9 // 1)
  end
end

describe("statistics", function()
  it("summarize samples", function()
    assert.same(
      { median = 3, mean = 4, stdev = math.sqrt(50 / 4), min = 1, max = 10, low = 1, high = 10 },
      statistics.summarize({ 10, 2, 3, 1, 4 })
    )
  end)

  it("give the median's interval by the binomial ranks", function()
    for count, rank in pairs({ [10] = 2, [20] = 6, [100] = 40, [2000] = 956 }) do
      local summary = statistics.summarize(cu.range(1, count):totable())
      assert.same({ rank, count + 1 - rank }, { summary.low, summary.high })
    end
  end)
end)

describe("a timer", function()
  it("reads at least the time that passed, and starts again", function()
    local timer = cu.timer()
    spin(0.01)
    assert.is_true(timer:elapsed() >= 0.01)
    local before_reset = cu.now()
    timer:reset()
    assert.is_true(timer:elapsed() <= cu.now() - before_reset)
  end)

  it_on_gpu("waits for queued work", function()
    local work = gpu_spinner(0.02)
    local timer = cu.timer()
    work()
    assert.is_true(timer:elapsed() >= 0.019)
  end)
end)

describe("timeit", function()
  it("has every field, in order", function()
    local calls, a = 0, cu.ones(1000)
    local timing = cu.timeit(function()
      calls = calls + 1
      spin(calls == 1 and 0.02 or 1e-4)
      return a:copy()
    end, { budget = 0.05 })
    assert.is_true(1e-4 <= timing.min and timing.min <= timing.low and timing.low <= timing.median)
    assert.is_true(timing.median <= timing.high and timing.high <= timing.max and timing.mean <= timing.max)
    assert.is_true(timing.first >= 0.02 and timing.queued >= 1e-4 and timing.issue >= 1e-4 and timing.stdev >= 0)
    assert.is_true(timing.samples >= 3 and calls > timing.samples * timing.loops)
    assert.same({ 0, 0, 0, 8000, { "cpu" } },
      { timing.uploaded, timing.downloaded, timing.launches, timing.peak, timing.devices })
    assert.is_nil(timing.gpu)
    assert.matches("^[%d.]+ [mµ]+s a call [^\n]* on cpu\n", tostring(timing) .. "\n") -- a warning may follow
  end)

  it("takes the loops and samples it is given", function()
    local calls = 0
    local timing = cu.timeit(function() calls = calls + 1 end, { loops = 7, samples = 2 })
    assert.equal(14 + 3, calls) -- the first call, one to warm up, and one for `peak`
    assert.same({ 7, 2, {} }, { timing.loops, timing.samples, timing.devices })
  end)

  it("passes on the function's error", function()
    support.raises(function() cu.timeit(function() error("mine") end) end, "mine")
  end)

  support.each_device(it, pending, function(device, it)
    it("does not count its flushes as the function's work", function()
      local a, before = cu.ones(1000, { device = device }), support.live_bytes()
      local timing = cu.timeit(function() a:fill(2) end, { cold = true, samples = 3, budget = 0.02 })
      assert.same({ 1, device == "cpu" and 0 or 1, 0, { device } },
        { timing.loops, timing.launches, timing.downloaded, timing.devices })
      assert.equal(before, cu.memory().live)
    end)
  end)

  it_on_gpu("counts transfers and launches", function()
    local host = cu.ones(1000)
    local timing = cu.timeit(function() return host:to_device():astype("float32"):copy_to_host() end, { budget = 0.05 })
    assert.same({ 8000, 4000, 1, { "cuda:0" } },
      { timing.uploaded, timing.downloaded, timing.launches, timing.devices })
    assert.matches("\nGPU busy .* uploaded 8.00 kB", tostring(timing))
  end)

  it_on_gpu("waits for the GPU, and leaves the host's time out of `gpu`", function()
    local work = gpu_spinner(0.002)
    local timing = cu.timeit(function()
      spin(0.01)
      work()
    end, { samples = 3, budget = 0.3 })
    assert.is_true(timing.min >= 0.0119 and timing.gpu >= 0.0019 and timing.gpu < timing.issue)
  end)
end)

describe("a report", function()
  local function sweep(gpu_times)
    local rows = {}
    for i, time in ipairs(gpu_times) do
      table.insert(rows, 1, { n = 10 * i, device = "cpu", median = 2e-6 })
      table.insert(rows, 1, { n = 10 * i, device = "cuda:0", median = time * 1e-6 })
    end
    return cu.report(rows)
  end

  it("prints aligned, with units", function()
    local rows = { { case = "a", median = 1.234e-6, moved = 1280000 }, { case = "longer", median = 0.9996 } }
    assert.equal(
      "T\ncase     median    moved\na       1.23 µs  1.28 MB\nlonger   1.00 s        -",
      tostring(cu.report(rows, { title = "T", columns = { "case", "median", { "moved", "bytes" } } }))
    )
    assert.equal("shape\n{2, 3}", tostring(cu.report({ { shape = { 2, 3 } } }, { columns = { "shape" } })))
    assert.same({ "2.50x faster", "40.0x slower" }, { cu.format.versus(2, 5), cu.format.versus(40, 1) })
  end)

  it("finds where one device starts to keep winning", function()
    assert.equal(30, sweep({ 1, 3, 1, 1 }):crossover("n"))
    assert.same({ nil, "cuda:0 still loses to cpu at n = 20" }, { sweep({ 1, 3 }):crossover("n") })
    assert.equal(20, sweep({ 1, 3 }):crossover("n", { from = "cuda", to = "cpu" }))
    assert.matches("no n was measured", select(2, sweep({ 1 }):crossover("n", { where = { dtype = "int8" } })))
  end)
end)
