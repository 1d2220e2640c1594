-- How a process ends, or goes on, after a kernel's error or Ctrl-C.
local cu = require("luacuda")
local support = require("spec.support")

local it_on_gpu = support.it_on("cuda:0", it, pending)
local COMMAND = support.lua .. " lua/bin/luacuda "

-- Returns the output, errors included, and the status.
local function run(command, input)
  local folder <close> = support.folder()
  support.write_file(folder.path .. "/in", input or "")
  local output, status = support.shell(("%s <%s/in; echo $?"):format(command, folder.path)):match("^(.-)(%d+)\n$")
  return output, tonumber(status)
end

local OUT_OF_RANGE = [[
  local cu = require "luacuda"
  cu.jit(function(a) a[cu.index() + 1] = 1 end):launch({ threads = 3 }, cu.ones(3, { device = "cuda" }))
]]
local STRAY = [[
  local cu = require "luacuda"
  local a = cu.ones(1, { device = "cuda" })
  local function stray()
    cu.kernel("__global__ void stray(double *a) { a[1LL << 40] = 1; }", "stray"):launch({ threads = 1 }, a)
  end
]]

describe("the last kernel's error #process", function()
  for name, command in pairs({ ["the command"] = COMMAND .. "-", ["Lua's interpreter"] = support.lua .. " -" }) do
    it_on_gpu("is the status of a script run by " .. name, function()
      for script, wanted in pairs({
        [OUT_OF_RANGE] = "index 4 is out of range",
        [OUT_OF_RANGE .. "os.exit(0, true)"] = "index 4 is out of range",
        [STRAY .. "stray() a:free() cu.trim()"] = "a kernel faulted",
      }) do
        local output, status = run(command, script)
        assert.same({ 1, 1 }, { status, select(2, output:gsub(wanted, "")) }, output)
      end
      assert.same({ "", 0 }, { run(command, OUT_OF_RANGE .. "pcall(cu.sync)") })
    end)
  end

  it_on_gpu("is the command's status after os.exit, and a message in the REPL", function()
    assert.equal(1, select(2, run(COMMAND .. "-", OUT_OF_RANGE .. "os.exit()")))
    local output, status = run(COMMAND, OUT_OF_RANGE)
    assert.same({ 0, true }, { status, output:find("index 4 is out of range") ~= nil })
  end)

  it_on_gpu("leaves the CPU's work to be timed, once it has been reported", function()
    local output, status = run(COMMAND .. "-", STRAY .. [[
      local host, streams = cu.ones(1e5), { cu.stream(), cu.stream() }
      local there = host:to_device()
      cu.timeit(function() return a + a end, { budget = 0.01 })
      for _, stream in ipairs(streams) do stream:run(cu.to_device, host, { async = true }) end
      stray()
      assert(not pcall(cu.sum, a) and not pcall(cu.to_device, host, { out = there }))
      local function work() return host:fill(2):sum() end
      assert(cu.timeit(work, { budget = 0.01 }).median > 0 and cu.profile(work).time > 0)
      local report = cu.sweep({ over = { { "device", { "cuda", "cpu" } } }, check = "device", budget = 0.01,
        case = function(p) return function() return cu.ones(9, { device = p.device }):sum() end end })
      print(report.rows[1].error:match("faulted"), report.rows[2].error)
    ]])
    assert.same({ "faulted\tnil\n", 0 }, { output, status })
  end)
end)

describe("luacuda run #process", function()
  -- Runs two experiments, with cu.rand replaced.
  local function run_with(rand)
    local setup = support.quote(("require('luacuda').rand = function() %s end"):format(rand))
    return run(("%s -e %s lua/bin/luacuda run monte_carlo heat --quick"):format(support.lua, setup))
  end

  it("fails when every point of a sweep does, and goes on", function()
    local output, status = run_with("error('no numbers')")
    assert.matches("monte_carlo failed: every point of a sweep failed.*no numbers.*== heat", output)
    assert.equal(1, status)
    local report = cu.sweep({ over = { { "n", { 1, 2 } } }, case = error })
    assert.same({ true, "Every point failed." }, { report.failed, report.verdict })
  end)

  it("ends at Ctrl-C inside a sweep", function()
    local output, status = run_with("io.popen('kill -INT $PPID'):close() repeat until false")
    assert.same({ 130 }, { status, output:find("== heat") })
  end)
end)

describe("one Ctrl-C #process", function()
  -- Each would run for hours. `soon` sends the signal a moment after it returns.
  local ENDLESS = {
    ["a picture"] = "soon() cu.mandelbrot(2000, 2^31 - 1, { method = 'plain' })",
    ["a sum"] = "soon() cu.ones(1):broadcast_to(1 << 50):sum()",
    ["an integer product"] =
      "local a = cu.ones(1, { dtype = 'int32' }):broadcast_to({ 99, 1 << 40 }) soon() a:matmul(a.T)",
    ["a product in OpenBLAS"] = "local a = cu.ones(1):broadcast_to({ 500, 1 << 40 }) soon() a:matmul(a.T)",
    ["a compiled function"] = [[
      local f = cu.compile(function(x) return cu.sin(x:unsqueeze(2) * x):sum({ axis = 1 }) end)
      f(cu.ones(20000)) soon() f(cu.ones(600000))]],
    ["a kernel"] = [[
      local k, a = cu.jit(function(a, n) while a[cu.index()] < n do end end), cu.zeros(99)
      k:launch({ threads = 99 }, a, 0) soon() k:launch({ threads = 99 }, a, 1)]],
    ["a coroutine that is resumed again and again"] = [[
      soon() repeat coroutine.resume(coroutine.create(function() repeat until false end)) until false]],
    ["a coroutine that is being closed"] = [[
      local thread = coroutine.create(function()
        local _ <close> = setmetatable({}, { __close = function() repeat until false end })
        coroutine.yield()
      end)
      coroutine.resume(thread) soon() coroutine.close(thread)]],
    ["nested coroutines"] =
      "soon() coroutine.wrap(function() coroutine.wrap(function() repeat until false end)() end)()",
  }
  local SOON = "local function soon() _G.killer = io.popen('sleep 0.2; kill -INT $PPID') end "

  local function interrupted(code, after, environment)
    local script = SOON .. "print(pcall(function() " .. code .. " end)) " .. after
    return run(("%s timeout --foreground -s KILL 60 %s -"):format(environment or "", COMMAND), script)
  end

  for name, code in pairs(ENDLESS) do
    it("stops " .. name .. ", and later work is right", function()
      for _, threads in ipairs({ 1, 3 }) do
        local output, status = interrupted(code, "print(cu.matmul(cu.ones({ 300, 300 }), cu.ones({ 300, 300 })):sum())",
          "OMP_NUM_THREADS=" .. threads)
        assert.matches("^false\t[^\n]*interrupted!\n27000000.0\n$", output)
        assert.equal(0, status)
      end
    end)
  end

  it_on_gpu("ends a wait for the GPU, whose late answer is not taken for the next one", function()
    local output = interrupted([[
      local spin = cu.kernel("__global__ void k() { for (long long t = clock64(); clock64() - t < 3e9;); }", "k")
      a, b = cu.ones(3, { device = "cuda" }), cu.ones(5, { device = "cuda" })
      a:sum() spin:launch({ threads = 1 }) soon() a:sum()]], "print(b:sum())")
    assert.equal("false\tinterrupted!\n5.0\n", output)
  end)

  it("leaves coroutines as Lua has them", function()
    local script = [[
      local function show(...) print(select("#", ...), ...) end
      local generator = coroutine.wrap(function(...) show(coroutine.yield(...)) return nil, 2 end)
      show(generator(1, nil)) show(generator("a", "b")) show(pcall(function() generator() end))
      show(pcall(function() coroutine.wrap(function() error("mine") end)() end))
      show(pcall(coroutine.wrap(function()
        local _ <close> = setmetatable({}, { __close = function(_, problem) error(problem + 1) end })
        error(1)
      end)))
      local thread = coroutine.create(function() show(coroutine.resume(coroutine.running())) error(false) end)
      show(coroutine.resume(thread)) show(coroutine.resume(thread)) show(pcall(coroutine.wrap, 1) == false)
    ]]
    assert.same({ run(support.lua .. " -", script) }, { run(COMMAND .. "-", script) })
  end)
end)
