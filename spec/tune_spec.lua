local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises

local function spin(seconds)
  local start = cu.now()
  repeat until cu.now() - start >= seconds
end

local function outcomes(report)
  local words = {}
  for i, row in ipairs(report.rows) do
    words[i] = row.outcome
  end
  return words
end

describe("tune", function()
  support.each_device(it, pending, function(device, it)
    it("skips points that fail, disagree, or leave an earlier answer in place", function()
      local a = cu.rand(1000, { device = device })
      local out = cu.empty(1000, { like = a })
      local double = cu.jit(function(x, y, count)
        local i = cu.index()
        if i <= count then y[i] = 2 * x[i] end
      end)
      local WAYS = {
        right = function() double:launch({ threads = 1000 }, a, out, 1000) return out end,
        half = function() double:launch({ threads = 1000 }, a, out, 500) return out end,
        outside = function() double:launch({ threads = 2000 }, a, out, 2000) return out end,
        idle = function() return out end,
        wrong = function() return a end,
        silent = function() end,
      }
      local best, report = cu.tune({
        over = { { "way", { "wrong", "right", "half", "outside", "idle", "silent", "missing" } } },
        case = function(p) return WAYS[p.way] end,
        reference = function() return a + a end,
        budget = 0.01,
      })
      assert.same({ way = "right" }, best)
      assert.same({ "skipped", "fastest", "skipped", "skipped", "skipped", "skipped", "skipped" }, outcomes(report))
      assert.matches("disagree", report:find({ way = "half" }).error)
      assert.matches("no result", report:find({ way = "silent" }).error)
    end)

    it("compiles later points ahead, where their own runs find them #process", function()
      local folder <close> = support.folder()
      local output = support.run_lua(([[
        cu.threads(2)
        local core = require("luacuda.core")
        local compile_ahead, batches, compiled = core.compile_ahead, {}, nil
        function core.compile_ahead(requests)
          batches[#batches + 1] = #requests
          compile_ahead(requests)
          compiled = core.counters().compilations
        end
        local a = cu.ones(9, { device = %q })
        local _, report = cu.tune({ over = { { "power", { 1, 2, 3, 4 } } }, budget = 0.01, case = function(p)
          local fused = cu.fuse(load("return function(x) return x" .. (" * x"):rep(p.power) .. " end")())
          return function() return fused(a) end
        end })
        print(table.concat(batches, " "), report.rows[4].error, core.counters().compilations - compiled)
      ]]):format(device), "LUACUDA_CACHE_DIR=" .. folder.path)
      assert.matches(device == "cpu" and "^3\tnil\t0\n$" or "^3\tnil\t[01]\n$", output) -- a GPU's timer is a kernel too
    end)
  end)

  it("drops a clear loser after a few calls", function()
    local calls = { [0] = 0, [0.03] = 0 }
    local best, report = cu.tune({ over = { { "wait", { 0, 0.03 } } }, case = function(p)
      return function()
        calls[p.wait] = calls[p.wait] + 1
        spin(p.wait)
      end
    end })
    assert.same({ 0, { "fastest", "dropped early" } }, { best.wait, outcomes(report) })
    assert.is_true(calls[0.03] <= 6 and calls[0] > 20)
    assert.is_truthy(report.warning)
  end)

  it("skips a point that fails only in the final", function()
    local calls = 0
    local best, report = cu.tune({ over = { { "tile", { { x = 1 }, { x = 2 } } } }, loops = 1, samples = 9,
      case = function(p)
        return function()
          calls = calls + (p.tile.x == 1 and 1 or 0)
          assert(p.tile.x == 2 or calls < 8, "worn out")
          spin(1e-3)
        end
      end })
    assert.equal(2, best.tile.x)
    assert.matches("The fastest is tile = {x = 2}", report.verdict)
  end)

  it("remembers by name, key and grid, also when processes tune at once #process", function()
    local folder <close> = support.folder()
    support.write_file(folder.path .. "/tune.lua", [[
      local cu, timed = require("luacuda"), "remembered"
      local best = cu.tune({ name = arg[1], key = { shape = { tonumber(arg[2]) } }, fresh = arg[4] == "fresh",
        over = { { "size", { { 1 }, { tonumber(arg[3]) } } } }, budget = 0.01,
        reference = arg[4] ~= "unchecked" and function() return 1 end or nil,
        case = function(p)
          timed = "timed"
          return function() return p.size[1] > 1 and 1 or 0 end
        end })
      io.write(best.size[1], " ", timed, "\n")]])
    local script = "export LUACUDA_CACHE_DIR=%s; tune() { %s %s/tune.lua $@; }; tune a 1 2 & tune a 1 2 & wait; echo;"
      .. "tune a 1.0 2; tune b 1 2; tune a 2 2; tune a 1 3; tune a 1 2 fresh;"
      .. "tune c 1 2 unchecked >/dev/null; tune c 1 2"
    local output = support.shell(script:format(folder.path, support.lua, folder.path))
    assert.matches("^2 %a+\n2 %a+\n\n2 remembered\n2 timed\n2 timed\n3 timed\n2 timed\n2 timed\n$", output)
  end)

  it("names the cause when it has no answer", function()
    local function tune(options)
      options.over = { { "n", { 1, 2 } } }
      options.case = options.case or function() return os.clock end
      cu.tune(options)
    end
    raises(function() tune({ case = function() error("mine") end }) end, "tune_spec.lua", "at n = 1", "mine")
    raises(function() tune({ reference = function() end }) end, "reference must return")
    raises(function() tune({ name = "a", key = cu.ones(2) }) end, "key must be", "an array")
    raises(function() tune({ frsh = true }) end, "'fresh'")
  end)
end)

describe("a set-up", function()
  support.each_device(it, pending, function(device, it)
    it("comes before every call, and counts in no figure", function()
      local host, a = cu.ones(1000), cu.empty(1000, { device = device })
      local function setup()
        host:to_device({ out = a })
        cu.ones(1e5):free()
        spin(0.02)
      end
      local function double()
        return cu.add(a, a, { out = a })
      end
      local timing = cu.timeit(double, { setup = setup, samples = 5, budget = 0.01 })
      assert.same({ 2, 0, 0, { device } }, { a:max(), timing.uploaded, timing.peak, timing.devices })
      assert.equal(device == "cpu" and 0 or 1, timing.launches)
      assert.is_true(timing.min < 0.02)
      local cases = { { "add", double }, { "scale", function() return cu.mul(a, 2, { out = a }) end } }
      assert.is_true(cu.compare(cases, { setup = function() a:fill(1) end, budget = 0.01 })[2].checked)
    end)
  end)

  it("is given a sweep's point", function()
    local given
    local report = cu.sweep({ over = { { "n", { 1, 2 } } }, budget = 0.01, setup = function(p) given = p.n end,
      case = function(p)
        return function() given = assert(given == p.n) and nil end
      end })
    assert.is_true(report.rows[1].median > 0 and report.rows[2].median > 0)
    raises(function() cu.timeit(print, { setup = 1 }) end, "setup must be a function")
  end)
end)
