local agreement = require("luacuda.measure.agreement")
local core = require("luacuda.core")
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local QUICK = { budget = 0.01 }

local function spin(seconds)
  local deadline = cu.now() + seconds
  repeat until cu.now() >= deadline
end

-- Whatever else this machine is doing, no sample counts as disturbed: see disturbance_spec for those.
local watch = core.watch
before_each(function() core.watch = function(fn, ...) return nil, fn(...) end end)
after_each(function() core.watch = watch end)

describe("compare", function()
  it("interleaves its cases, and gives each ratio its direction", function()
    local order = {}
    local function case(label, seconds)
      return { label, function()
        order[#order + 1] = label
        spin(seconds)
      end }
    end
    local result =
      cu.compare({ case("a", 2e-3), case("b", 2e-5), case("c", 2e-2) }, { samples = 9, loops = 1, budget = 0.001 })
    assert.matches("bca.*cab.*abc", table.concat(order))
    assert.equal(result[1].median / result[2].median, result[2].speedup)
    assert.is_true(result[2].speedup_low <= result[2].speedup and result[2].speedup <= result[2].speedup_high)
    assert.matches("the baseline.*unchecked.*x faster %(.*x slower %(", tostring(result))
  end)

  it("checks copies, so that a shared out cannot hide a difference", function()
    local out = cu.zeros(3)
    local cases = { { "one", function() return out:fill(1) end }, { "two", function() return out:fill(2) end } }
    raises(function() cu.compare(cases, QUICK) end, "measuring_spec.lua", "'one' and 'two' disagree", "0.5")
    assert.is_true(cu.compare(cases, { rtol = 0.6, budget = 0.01 })[2].checked)
    assert.is_false(cu.compare(cases, { check = false, budget = 0.01 })[2].checked)
  end)

  it("holds a Lua number to the tolerance of the dtype it came from", function()
    local function sums(a, b)
      return { { "a", function() return a:sum() end }, { "b", function() return b:sum() end } }
    end
    raises(function() cu.compare(sums(cu.ones(50000), cu.ones(49999)), QUICK) end, "50000.0 against 49999.0")
    local halves = cu.full(3001, 1, { dtype = "float16" })
    assert.is_true(cu.compare(sums(halves, halves:astype("float32")), QUICK)[2].checked)
  end)

  it("holds integers to equality, and floats to their dtype's tolerance", function()
    local function differ(a, b)
      return agreement.difference(agreement.copy(a), agreement.copy(b))
    end
    local function floats(values, dtype)
      return cu.array(values, { dtype = dtype or "float64" })
    end
    assert.equal("1 of 2 integers", differ({ 1, 1 << 60 }, cu.array({ 1, (1 << 60) + 1 })))
    assert.is_nil(differ(floats({ 1000, 0 }, "float32"), floats({ 1000, 0.01 })))
    assert.is_truthy(differ(floats({ 1000, 0 }), floats({ 1000, 0.01 })))
    assert.is_nil(differ(floats({ 0 / 0, math.huge }), floats({ 0 / 0, math.huge })))
    assert.matches("NaN", differ(floats({ 0 / 0, 1 }), floats({ 1, 1 })))
    assert.equal("shapes {3, 1} and {1, 3}", differ(cu.ones({ 3, 1 }), cu.ones({ 1, 3 })))
    assert.is_truthy(differ("a", "b") and differ(0.1, 0.1000001) and differ(true, false))
  end)
end)

describe("sweep", function()
  it("visits each point, frees its arrays, and goes on after one that fails", function()
    local before, live = support.live_bytes(), {}
    local report = cu.sweep({
      over = { { "n", { 1000, 1 << 50, 2000 } }, { "dtype", { "int8", "int16" } } },
      case = function(p)
        live[#live + 1] = cu.memory().live - before
        local a = cu.ones(p.n, { dtype = p.dtype })
        return function() return a:sum() end
      end,
      bytes = function(p) return p.n end,
      flops = function(p) return 2 * p.n end,
      check = "dtype",
      budget = 0.01,
    })
    local last = report.rows[6]
    assert.same({ 2000, "int16", 2000 / last.median, 4000 / last.median },
      { last.n, last.dtype, last.bandwidth, last.rate })
    assert.matches("fits in cache", last.warning)
    assert.matches("out of memory", report.rows[3].error)
    assert.is_true(math.max(table.unpack(live)) <= 8, "only a copy of the result may be left")
  end)

  it("raises when results disagree along the checked parameter", function()
    raises(function()
      cu.sweep({ over = { { "k", { 1, 2 } }, { "n", { 5, 6 } } }, check = "k", budget = 0.01, case = function(p)
        return function() return p.n == 6 and p.k or 0 end
      end })
    end, "(k = 1, n = 6) and (k = 2, n = 6) disagree")
    raises(function() cu.sweep({ over = { { "min", { 1 } } }, case = print }) end, "'min' is taken")
  end)

  it("keeps what it has on Ctrl-C #process", function()
    local output = support.run_lua([[
      local report = cu.sweep({ over = { { "n", { 1, 2, 3 } } }, budget = 0.01, case = function(p)
        if p.n == 3 then
          io.popen("kill -INT " .. io.open("/proc/self/stat"):read("n")):close()
          repeat until false
        end
        return os.clock
      end })
      print(#report.rows, report.interrupted)]])
    assert.equal("2\ttrue\n", output)
  end)
end)

describe("crossover", function()
  it("takes functions of one operand, and passes on a function's error", function()
    local _, report = cu.crossover(cu.sum, { rank = 1, dtype = "int8", sizes = { 10 }, budget = 0.01 })
    assert.equal(#cu.devices(), #report.rows)
    assert.matches(cu.gpu() and "The GPU" or "There is no GPU", report.verdict)
    raises(function() cu.crossover(function() error("mine") end) end, "mine")
  end)

  it("takes the user's own inputs, made once a size, and compiles", function()
    local sizes = {}
    local function inputs(n)
      sizes[#sizes + 1] = n
      return cu.rand({ n, 3 }), 2.5
    end
    local function work(a, factor) return a * factor + 1, a:sum() end
    local _, report = cu.crossover(work, { inputs = inputs, sizes = { 10, 20 }, compile = true, budget = 0.01 })
    assert.same({ 10, 10, 20 }, sizes)
    assert.is_true(report:find({ n = 20, device = "cpu" }).traffic <= 3 * 480 + 8)
    assert.equal(cu.gpu() and 480 or 0, report.rows[#report.rows].uploaded)
    raises(function() cu.crossover(work, { inputs = inputs, dtype = "int8" }) end, "cannot go with inputs")
  end)

  support.it_on("cuda:0", it, pending)("counts transfers unless told not to", function()
    for transfers, moved in pairs({ [true] = { 512, 256 }, [false] = { 0, 0 } }) do
      local _, report =
        cu.crossover(cu.matmul, { dtype = "float32", sizes = { 8 }, transfers = transfers, budget = 0.01 })
      assert.same(moved, { report.rows[2].uploaded, report.rows[2].downloaded })
    end
  end)
end)

describe("profile", function()
  support.each_device(it, pending, function(device, it)
    it("has a row an operation, and phases that add up", function()
      local host, calls = cu.ones({ 100, 100 }, { dtype = "float32" }), 0
      local profile = cu.profile(function()
        calls = calls + 1
        local a = host:to_device(device)
        return (a + a + a[1]):matmul(a):copy_to_host()
      end)
      local rows, total = {}, 0
      for _, row in ipairs(profile.rows) do
        rows[row.operation] = row
      end
      for _, seconds in pairs(profile.phases) do
        total = total + seconds
      end
      assert.same({ 1, 2, 200400, 2e6 }, { calls, rows.add.calls, rows.add.bytes, rows.matmul.operations })
      assert.near(profile.time, total, 1e-9)
      assert.is_true(rows.matmul.of_ceiling > 0 and profile.phases.allocation > 0)
      assert.equal(device ~= "cpu" and 40000 or nil, rows.to_device and rows.to_device.bytes)
      assert.equal(device ~= "cpu", profile.phases.download > 0)
    end)

    it("tells kernels of one name apart, and says what bounds each", function()
      local small = cu.zeros(256, { dtype = "float32", device = device })
      local large = cu.zeros(1 << 22, { like = small })
      local iterate = cu.jit(function(a, turns)
        local i = cu.index()
        for _ = 1, turns do a[i] = math.cos(a[i]) end
      end, { name = "twin" })
      local threads = cu.threads()
      local function work()
        iterate:launch({ grid = 1, block = 256 }, small, 20000)
        iterate:launch({ threads = #large }, large, device == "cpu" and 20 or 2000)
      end
      cu.threads(math.max(threads, 2))
      work()
      local profile = cu.profile(work, { flops = { twin = 1e6 } })
      cu.threads(threads)
      local first, second = profile:find({ operation = "twin" }), profile:find({ operation = "twin #2" })
      assert.same({ "grid", 1, 256, 1e6 }, { first.bound, first.blocks, first.threads, first.operations })
      assert.equal("arithmetic", second.bound)
      local page = profile:mime_bundle_repr()["text/html"]
      assert.matches("roofline of " .. device .. ".*twin #2 %(give its flops%)", page)
      raises(function() cu.profile(os.clock, { flops = { other = 1 } }) end, "no kernel of that name")
    end)
  end)

  it("reports the most typical of its samples", function()
    local calls = 0
    local profile = cu.profile(function()
      calls = calls + 1
      for _ = 1, ({ 3000, 100, 1, 100, 3000 })[calls] do cu.ones(2):free() end
    end, { samples = 5 })
    local fills
    for _, row in ipairs(profile.rows) do
      fills = row.operation == "fill" and row.calls or fills
    end
    assert.same({ 5, 100 }, { calls, fills })
    raises(function() cu.profile(print, { samples = 0 }) end, "samples")
  end)

  it("blames Lua for Lua's time, and passes on errors", function()
    assert.matches("^Lua%-bound: %d+%% ", cu.profile(function() return spin(0.2) or cu.ones(2) end).verdict)
    raises(function() cu.profile(function() cu.profile(print) end) end, "measuring_spec.lua", "inside a profile")
  end)

  support.it_on("cuda:0", it, pending)("does not charge a product's time to the download after it #overlap", function()
    local a = cu.ones({ 8192, 8192 }, { dtype = "float32", device = "cuda" })
    local function work() return cu.matmul(a, a)[1]:copy_to_host() end
    work()
    local phases = cu.profile(work).phases
    assert.is_true(phases.download < phases.kernels) -- by a thousand times, where the fault would turn it round
  end)

  support.it_on("cuda:0", it, pending)("sets compilation apart from a kernel's own time #process", function()
    local output = support.run_lua([[
      local a = cu.empty(9, { device = "cuda" })
      local profile = cu.profile(function() return a:exp(), cu.kernel("__global__ void k() {}", "k") end)
      print(profile.phases.compilation > 10 * profile.phases.kernels, profile.verdict)]], "LUACUDA_CACHE_DIR=")
    assert.matches("^true\tcompilation%-bound", output)
  end)
end)

describe("timeit warns", function()
  it("of noise, and of a call too short to resolve", function()
    local calls = 0
    local uneven = cu.timeit(function()
      calls = calls + 1
      spin(calls % 2 * 5e-3 + 1e-4)
    end, { samples = 6, loops = 1, budget = 0.01 })
    assert.matches("\nwarning: noisy", tostring(uneven))
    assert.matches("too short", cu.timeit(function() end, QUICK).warning)
  end)

  local it_compiles = cu.info().toolkit and it or pending
  it_compiles("of compiling while timed #process", function()
    local output = support.run_lua([[
      local n = 0
      print(cu.timeit(function() n = n + 1 cu.kernel("__global__ void k() {} //" .. n, "k") end, { samples = 1 }))
    ]], "LUACUDA_CACHE_DIR=")
    assert.matches("compiled while timed", output)
  end)
end)
