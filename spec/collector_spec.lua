-- Garbage that Lua's collector cannot weigh. What it costs in time is in `make bench`.
local hosted = require("spec.support.hosted")
local outside = require("spec.support")

local MIB = 1 << 20
local pooled = os.getenv("LUACUDA_POOL") ~= "0" and not os.getenv("ASAN_OPTIONS")

describe("under a large Lua heap #process", function()
  local function run(mode, device, source)
    local output, ok = outside.run_lua(([[
      collectgarbage(%q)
      local heap, on = {}, { device = %q, dtype = "int8" }
      for i = 1, 5e5 do heap[i] = {} end
    ]]):format(mode, device) .. source)
    assert.is_true(ok, output)
    return output
  end

  outside.each_device(it, pending, function(device, it)
    for _, mode in ipairs({ "generational", "incremental" }) do
      local it_pooled = pooled and it or pending -- with no pool every array is a miss, which calls for one
      it_pooled(("a loop's temporaries are freed without full collections, from %s mode"):format(mode), function()
        local output = run(mode, device, [[
          local fulls, x = 0, nil
          local function count_full_collections() -- only those free an object that has grown old
            local canary = setmetatable({}, { __gc = function() fulls = fulls + 1 end })
            collectgarbage()
            return canary and nil
          end
          local function steps(count)
            for _ = 1, count do
              local half = cu.empty(8 << 20, on)
              x = cu.empty(half.shape, { like = x or half })
            end
          end
          steps(300)
          count_full_collections()
          steps(300)
          io.write(fulls, " ", cu.memory().peak)
        ]])
        assert.equal("0", output:match("^%d+"))
        assert.is_true(tonumber(output:match("%d+$")) < 700 * MIB, output)
      end)

      it(("a loop finishes when memory is scarce, from %s mode"):format(mode), function()
        run(mode, device, [[
          local info = cu.info()
          local share, kept = (on.device == "cpu" and info.memory or info.gpus[1].memory) // 5, {}
          for i = 1, 20 do kept[i % 3] = cu.empty(share, on) end
        ]])
      end)
    end
  end)

  it("views do not keep an incremental collector going through it", function()
    local output = run("incremental", "cpu", [[
      local m, cycles = cu.ones({ 300, 1000 }), 0
      local function count_cycles()
        setmetatable({}, { __gc = function() cycles = cycles + 1 count_cycles() end })
      end
      count_cycles()
      for i = 1, 300 do
        for j = 1, 1000 do local _ = m[i][j] end
      end
      io.write(cycles)]])
    assert.is_true(tonumber(output) < 20, output)
  end)

  it("LUACUDA_KEEP_GC_MODE keeps the collector's mode", function()
    local source = [[
      collectgarbage("incremental")
      local heap = {}
      for i = 1, 5e5 do heap[i] = {} end
      for _ = 1, 300 do cu.empty(1 << 20) end
      io.write(collectgarbage("incremental"))]]
    assert.equal("generational", (outside.run_lua(source)))
    assert.equal("incremental", (outside.run_lua(source, "LUACUDA_KEEP_GC_MODE=1")))
  end)

  it("an incremental collector is so again when arrays only accumulate, or stop coming", function()
    assert.equal("incremental", run("incremental", "cpu", [[
      for i = 1, 100 do heap[i] = cu.empty(8 << 20, on) end
      io.write(collectgarbage("incremental"))]]))
    assert.equal("incremental", run("incremental", "cpu", [[
      for _ = 1, 100 do cu.empty(8 << 20, on) end
      for _ = 1, 2 do
        io.popen("sleep 1.1"):close()
        cu.empty(1 << 20, on)
      end
      io.write(collectgarbage("incremental"))]]))
  end)
end)

describe("a loop's temporaries #process", function()
  local it_pooled = pooled and it or pending -- with no pool a step costs so much that it is rightly put off
  it_pooled("are reused at once again, after a time when they had to wait", function()
    local output = outside.run_lua([[
      collectgarbage("generational")
      local a = cu.ones(5e4)
      for _ = 1, 10 do
        local ring = {}
        for i = 1, 300 do ring[i % 8] = a + a end
        ring = nil
        collectgarbage()
        for _ = 1, 3000 do local _ = a + a end
      end
      local fewest = math.huge
      for _ = 1, 200 do
        local most = 0
        for _ = 1, 20 do
          local _ = a + a
          most = math.max(most, cu.memory().live // 4e5)
        end
        fewest = math.min(fewest, most)
      end
      io.write(fewest)]])
    assert.is_true(tonumber(output) <= 4, output)
  end)

  it_pooled("are reused soon again, after Lua's heap has grown", function()
    local output = outside.run_lua([[
      collectgarbage("generational")
      local heap, fewest = {}, math.huge
      for _ = 1, 8000 do cu.empty(1e3) end
      for i = 1, 2e4 do heap[i] = {} end
      for _ = 1, 20 do
        local waiting = 0
        for _ = 1, 2000 do
          cu.empty(1e3)
          waiting = waiting + cu.memory().live / 8e3
        end
        fewest = math.min(fewest, waiting / 2000)
      end
      io.write(fewest)]])
    assert.is_true(tonumber(output) < 200, output)
  end)
end)

describe("objects with finalizers #process", function()
  for _, mode in ipairs({ "generational", "incremental" }) do
    it(("do not pile up in %s mode"):format(mode), function()
      local output = outside.run_lua(([[
        collectgarbage(%q)
        local m, most = cu.ones({ 1000, 1000 }), 0
        for _, make in ipairs({ function(i, j) return m[i][j] end, function() return cu.stream("cpu") end }) do
          for i = 1, 1000 do
            for j = 1, 1000 do make(i, j) end
            most = math.max(most, collectgarbage("count"))
          end
        end
        io.write(most)]]):format(mode))
      assert.is_true(tonumber(output) < 30000, output)
    end)
  end
end)

describe("a pool #process", function()
  local it_pooled = pooled and hosted.it(it, pending) or pending

  local function succeeds(fn, device)
    local output, ok = hosted.run_apart("", fn, device)
    assert.is_true(ok, output)
  end

  outside.each_device(it_pooled, pending, function(on_device, it)
    it("holds little more than was lately live", function()
      succeeds(function(device)
        for i = 1, 100 do
          cu.empty(1e6 + i * 3e5, { device = device }):free()
          assert.is_true(cu.memory().cached <= 1.5 * cu.memory().peak + (70 << 20))
        end
      end, on_device)
    end)

    it("keeps every size that a loop takes turns with", function()
      succeeds(function(device)
        for _ = 1, 4 do
          for size = 40, 120, 16 do
            cu.empty(size << 17, { device = device }):free()
          end
        end
        assert.equal(480 << 20, cu.memory().cached)
      end, on_device)
    end)

    it("gives back what goes unused while other sizes are asked for, but not after a mere pause", function()
      succeeds(function(device)
        local function use(bytes)
          cu.empty(bytes // 8, { device = device }):free()
          return cu.memory().cached
        end
        use(1 << 30)
        host.skip_seconds(3600)
        assert.equal((1 << 30) + 256, use(256))
        host.skip_seconds(11)
        assert.equal(256, use(256))
      end, on_device)
    end)
  end)

  outside.it_on("cuda:0", hosted.it(it, pending), pending)("and its card regain dropped graphs and streams", function()
    succeeds(function()
      require("spec.host.memory")("cuda:0", { 0 }) -- makes the context current
      local a = cu.ones({ 200, 200 }, { device = "cuda" })
      local function work() return a:matmul(a):sum({ keepdims = true }) end
      local function add() return (a + a):sum({ keepdims = true }) end
      local function free_after_dropping(count)
        local kept = {}
        for i = 1, count do
          local fn, wanted = i <= 40 and work or add, i <= 40 and 8e6 or 8e4
          kept[i] = { cu.capture(fn), cu.stream() }
          assert.same({ wanted, wanted }, { kept[i][2]:run(fn):item(), kept[i][2]:run(kept[i][1]):item() })
        end
        kept = nil -- luacheck: ignore 311
        collectgarbage()
        cu.trim()
        return (host.driver("cuMemGetInfo_v2", true, true))
      end
      local before = free_after_dropping(2)
      local lost = before - free_after_dropping(2000)
      assert.is_true(lost < 100 << 20, lost) -- the driver's own, which it keeps for reuse
      assert.equal(8e6, cu.stream():run(work):item())
    end)
  end)
end)
