-- A failure at each allocation in turn: the library's own, the driver's, and Lua's.
local hosted = require("spec.support.hosted")
local outside = require("spec.support")

local it = hosted.it(it, pending)

-- `refused` allocations in a row fail: one is met by a retry, and a million are not.
local function fail_each(name, device, allocator, refused, folder)
  local count = 0
  local work = require("spec.host.workload")[name] or ({
    lending = function(on)
      local tensor = host.view(_G.lent)
      assert(host.lend(tensor):sum() == 5 and host.import(host.export(cu.ones(2, on))):sum() == 2, "WRONG")
    end,
    compiling = function(on)
      count = count + 1
      local source = ("return function(a) a[1] = %d end"):format(allocator == "lua" and 1 or count)
      local a = cu.zeros(1, on)
      cu.jit((load(source) or error("no memory to load it"))()):launch({ threads = 1 }, a)
      assert(a[1] > 0, "WRONG")
    end,
  })[name]
  local function run() work({ device = device }, folder) end
  local function holdings()
    collectgarbage()
    collectgarbage()
    cu.sync()
    cu.trim()
    return name == "compiling" and allocator == "native" and cu.memory().live or host.holdings() -- kernels stay
  end
  _G.lent = cu.ones(5, { device = device })
  run()
  if name == "compiled" then
    run() -- what it keeps between calls has its full size after two
  end
  -- With no workspace a GPU's product falls back on these kernels, which stay loaded and are no leak.
  for _, dtype in ipairs({ "int16", "float16", "float32" }) do
    local a = cu.ones({ 2, 70, 70 }, { dtype = dtype, device = device })
    cu.matmul(a:unsqueeze(2), a)
  end
  local before, granted, lost = holdings(), 0, host.lost_finalizers()
  repeat
    local injected, ok, problem = host.failing(allocator, granted, math.tointeger(refused), run)
    local place = ("allocation %d: %s"):format(granted + 1, problem)
    assert.is_true(ok or injected and tostring(problem):find("memory") and not problem:find("WRONG"), place)
    if host.lost_finalizers() > lost then -- Lua had no memory to call one; closing the state makes up for it
      before, lost = holdings(), host.lost_finalizers()
    end
    assert.equal(before, holdings(), place)
    if not ok then
      run()
    end
    holdings()
    granted = granted + 1
  until not injected
  return granted
end

describe("a lack of memory #allocation", function()
  local tried = 0
  teardown(function() return os.getenv("VERBOSE") and print(tried .. " failures were injected") end)

  outside.each_device(it, pending, function(device, it_here)
    local names = "create elementwise rearrange products transfers streams kernels measuring files lending compiling"
      .. " compiled sorting selecting solving transforms formats"
    for name in names:gmatch("%S+") do
      it_here(("at any point of %s is an error, with nothing lost"):format(name), function()
        local folder <close> = outside.folder()
        for _, plan in ipairs({ { "native", 1 }, { "native", 1e6 }, { "lua", 2 }, { "lua", 1e6 } }) do
          local points = hosted.run(fail_each, name, device, plan[1], plan[2], folder.path)
          assert.is_true(tonumber(points) > 1)
          assert.equal("0", hosted.run(function() return cu.memory().live end))
          tried = tried + points - 1
        end
      end)
    end
  end)

  outside.each_device(it, pending, function(device, it_here)
    it_here("in a first use, of a library, a kernel or a stream, is not remembered #process", function()
      local output, ok = hosted.run_apart("", function(device)
        for _, name in ipairs({ "products", "kernels", "streams", "measuring" }) do
          local granted = 0
          repeat
            local before = host.holdings()
            local work = require("spec.host.workload")[name]
            local injected, ok, problem = host.failing("native", granted, 1e6, function() work({ device = device }) end)
            assert.is_true(ok or injected and problem:find("memory") ~= nil, problem)
            support.live_bytes()
            cu.trim()
            granted = granted + (host.holdings() == before and 1 or 0) -- what was kept is not asked for again
            assert.is_true(granted < 1000 and os.clock() < 100, "it leaks at each try")
          until not injected
        end
      end, device)
      assert.is_true(ok, output)
    end)
  end)

  outside.it_on("cuda:0", it, pending)("while a stream is made leaves nothing of it", function()
    hosted.run(function()
      local streams, failures = { cu.stream() }, 0
      repeat -- past those that wait to be reused
        local before = host.holdings()
        streams[#streams + 1] = cu.stream()
      until host.holdings() ~= before
      cu.trim()
      for granted = 0, 9 do
        local before = host.holdings()
        local _, ok, stream = host.failing("native", granted, 1e6, cu.stream)
        streams[#streams + 1], failures = stream, failures + (ok and 0 or 1)
        assert.is_true(ok or stream:find("memory") and host.holdings() == before)
      end
      -- Its event, page and scratch; and its record and the driver's stream, unless those are reused.
      assert.is_true(failures >= 3 and failures <= 5, failures)
    end)
  end)

  it("while the module opens is an error, and it opens the next time", function()
    local failures = 0
    for granted = 0, 9000, 37 do
      failures = failures + hosted.host.run(0, "_G string table math utf8 package later", [[
        local _, ok = host.failing("lua", math.tointeger(...), 2, function() return require("luacuda") end)
        assert(require("luacuda").ones(3):sum() == 3)
        return ok and 0 or 1]], granted)
    end
    assert.is_true(failures > 50, failures)
  end)
end)
