local cu = require("luacuda")
local core = require("luacuda.core")
local support = require("spec.support")

local raises = support.raises

-- Queues work that takes the GPU a while, so that what follows would overtake it if it could.
local function dawdle(device)
  if device ~= "cpu" then
    cu.kernel("__global__ void k() { for (long long t = clock64(); clock64() - t < 20000000;); }",
      "k"):launch({ threads = 1 })
  end
end

describe("a stream", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("runs a function, passing on its arguments, results and errors", function()
      local stream <close> = cu.stream(device)
      assert.equal(device, stream.device)
      local sum, word = stream:run(function(n) return cu.ones(n, on):sum(), "done" end, 5)
      assert.same({ 5, "done" }, { sum, word })
      raises(function() stream:run(error, "mine") end, "mine")
      raises(function() stream:run(getmetatable(stream).__close, stream) end, "while it runs")
      stream:sync()
    end)

    it("is ordered against the others that use an array", function()
      local streams, a = {}, cu.zeros(1000, on)
      for i = 1, 6 do
        streams[i] = cu.stream(device)
        streams[i]:run(function()
          dawdle(i % 2 == 1 and device or "cpu")
          cu.add(a * 10, i, { out = a })
        end)
      end
      local copies = {}
      for i, stream in ipairs(streams) do
        copies[i] = stream:run(function() return dawdle(device) or a:copy() end)
      end
      a:fill(0)
      assert.equal(123456, cu.stack(copies):min())
    end)

    it("keeps the data of an array that is dropped while it reads", function()
      local stream, a = cu.stream(device), cu.ones(100000, on)
      local copy = stream:run(function() return dawdle(device) or a:copy() end)
      a:free()
      for _ = 1, 4 do
        cu.zeros(100000, on)
      end
      assert.equal(100000, copy:sum())
    end)

    it("makes the host wait for an async transfer when it must", function()
      local stream, host, back = cu.stream(device), cu.ones(100000), cu.zeros(100000, { pinned = true })
      stream:run(function()
        dawdle(device)
        host:to_device(device, { async = true }):copy_to_host({ out = back, async = true })
      end)
      host[-1] = 5
      assert.same({ 1, 100000 }, { back[-1], back:sum() })
    end)
  end)

  support.it_on("cuda:0", it, pending)("does not wait for another that writes a separate slice #overlap", function()
    local halves, first, second = cu.zeros({ 2, 64 }, { device = "cuda", dtype = "int32" }), cu.stream(), cu.stream()
    -- The first kernel watches for the second's mark, which it can only see if they run at once.
    local source = [[
      __global__ void watch(volatile int *own) {
        for (long long t = clock64(); !own[64] && clock64() - t < 2000000000;);
        own[0] = own[64];
      }]]
    local watch = cu.kernel(source, "watch"):bind({ grid = 1, block = 1 })
    halves:fill(0)
    cu.sync()
    first:run(watch, halves[1])
    second:run(cu.fill, halves[2], 7)
    assert.equal(7, halves[1][1])
  end)
end)

describe("a graph", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("records once, runs nothing, and replays", function()
      local a, calls = cu.ones(100, on), 0
      local graph <close> = cu.capture(function()
        calls = calls + 1
        a:assign(a * 2 + cu.array({ 1 }, on))
        return a:sum({ keepdims = true }), "more"
      end)
      assert.equal(100, a:sum())
      graph()
      local total, more = graph()
      assert.same({ 1, 700, "more" }, { calls, total:item(), more })
      a:fill(0)
      assert.equal(100, graph():item())
    end)

    it("gives the random numbers that the same calls would", function()
      local function work()
        return cu.rand(50, on) + cu.randint(1, 9, 50, on) * cu.randn(50, { device = device, seed = 3 })
      end
      local graph = cu.capture(work)
      cu.seed(11)
      local expected = { work(), work(), work() }
      cu.seed(11)
      assert.is_true(cu.equal(graph(), expected[1]))
      assert.is_true(cu.equal(cu.stream(device):run(graph), expected[2]))
      assert.is_true(cu.equal(work(), expected[3]))
      assert.is_false(cu.equal(expected[1], expected[2]))
    end)

    it("holds products, workspace, transfers and other graphs", function()
      local host = cu.randint(-9, 9, { 420, 420 })
      local function work()
        local a = host:to_device(device)
        local exact, floats = cu.matmul(cu.matmul(a, a), a.T), a:astype("float32")
        return (exact + cu.matmul(floats:slice(2, -1, 1, -1), floats)):take({ 3, 1 }, { axis = 1 }):copy_to_host() * 2
      end
      local outer = cu.capture(cu.capture(work))
      for _ = 1, 2 do
        cu.randint(-9, 9, host.shape, { out = host })
        assert.is_true(cu.equal(outer(), work()))
      end
    end)

    it("keeps its arrays until it is freed", function()
      local before = support.live_bytes()
      local a, out = cu.full(1000, 3, on), cu.zeros(1000, on)
      local graph = cu.capture(function() cu.add(a * a, 1, { out = out }) end)
      a:free()
      cu.zeros(1000, on)
      graph()
      assert.equal(10000, out:sum())
      graph:free()
      out:free()
      raises(graph, "freed")
      assert.equal(before, support.live_bytes())
    end)

    it("refuses reads while recording, and leaves all as it was", function()
      local a, before = cu.ones(3, on), support.live_bytes()
      for _, read in ipairs(
        { cu.sum, cu.totable, cu.tobytes, tostring, function() return a[1] end, function() return a:dot(a) end }) do
        raises(function() cu.capture(function() return read(a:fill(2) * 2) end) end, "recording")
      end
      raises(function() cu.capture(cu.capture, print) end, "another")
      assert.same({ 3, before }, { a:sum(), support.live_bytes() })
    end)

    it("can be a process's first use of its kernels #process", function()
      local output = support.run_lua(([[
        local a = cu.empty({ 200, 200 }, { device = %q })
        print(cu.capture(function() return cu.matmul(a:fill(1), a):max({ keepdims = true }) end)():item())
      ]]):format(device))
      assert.equal("200.0\n", output)
    end)
  end)

  support.it_on("cuda:0", it, pending)("past the limit is fused once others have gone", function()
    local a, graphs = cu.zeros(1, { device = "cuda" }), {}
    local function jobs_in(graph)
      local before = core.counters()["cuda:0"] or 0
      graph()
      return core.counters()["cuda:0"] - before
    end
    for i = 1, 513 do
      graphs[i] = cu.capture(function() a:add(1, { out = a }):add(1, { out = a }) end)
    end
    assert.equal(2, jobs_in(graphs[513]))
    for i = 1, 512 do
      graphs[i]:free()
    end
    assert.same({ 1, 4 }, { jobs_in(graphs[513]), a[1] })
  end)

  support.it_on("cuda:0", it, pending)("is one operation, user's kernels included", function()
    local a = cu.zeros(1, { device = "cuda" })
    local step = cu.kernel("__global__ void k(double *a, double by) { *a += by; }", "k"):bind({ grid = 1, block = 1 })
    local graph = cu.capture(function()
      for i = 1, 10 do
        step(a, i)
      end
    end)
    local before = core.counters()
    graph()
    local after = core.counters()
    assert.same({ 1, 10, 55 }, { after["cuda:0"] - before["cuda:0"], after.launches - before.launches, a[1] })
  end)
end)
