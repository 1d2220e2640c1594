local cu = require("luacuda")
local core = require("luacuda.core")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local raises = support.raises
local it_on_gpu = support.it_on("cuda:0", it, pending)

local function kernel_of(body)
  return cu.jit(assert(load("local cu, n = ..., 1 local function again(x) return again(x) end return function(a)\n"
    .. body .. "\nend", "=mine"))(cu))
end

describe("a kernel written in Lua", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("runs once an index over any views, wrapping what it stores", function()
      local kernel = cu.jit(function(out, a)
        local i, j = cu.index()
        out[i][j] = a[j][i] * 3 + a.shape[2] + #a + a.size
      end)
      for _, layout in ipairs(layouts.names) do
        local a = layouts.random({ 7, 301 }, "int16", device, layout)
        local out, read = layouts.place(nil, { 301, 7 }, "int8", device, layouts.after(layout, 1))
        kernel:launch({ threads = out.shape }, out, a)
        reference.check(read(), layouts.values((a.T * 3 + (308 + 2107)):astype("int8")), layout)
      end
    end)

    it("keeps float32 float32, and widens a local to the widest it is given", function()
      local out, single = cu.zeros(3, on), cu.ones(1, { dtype = "float32", device = device })
      cu.jit(function(o, x)
        local wide = x[1]
        o[1], o[2] = x[1] + 1e-9, wide + 1e-9
        wide = o[3]
        local _, fraction = math.modf(2.5)
        o[3] = wide + math.atan(1) * 4 + math.log(8, 2) + fraction
      end):launch({ threads = 1 }, out, single)
      reference.check(out:totable(), { 1.0, 1 + 1e-9, math.pi + 3.5 }, "widths", { 0, 0, 1e-15 })
    end)

    it("follows what it captures, compiling only for a new type or helper", function()
      local scale, helper, out = 2, math.abs, cu.zeros(1, on)
      local run = cu.jit(function(o) o[1] = helper(-7) // scale end):bind({ threads = 1 })
      local function result()
        run(out)
        return out[1]
      end
      assert.equal(3, result())
      local before = core.counters().compilations
      scale = 3
      assert.same({ 2, before }, { result(), core.counters().compilations })
      scale = 0.5
      assert.equal(14, result())
      helper = function(x) return x * x end
      assert.equal(98, result())
    end)

    it("adds atomically in every real dtype", function()
      local kernel = cu.jit(function(bins) cu.atomic_add(bins, cu.index() % 4 + 1, 1) end)
      for _, dtype in ipairs(reference.real_dtypes) do
        local each = dtype == "bfloat16" and 256 or 2000 -- as far as it can count
        local bins = cu.zeros(4, { dtype = dtype, device = device })
        kernel:launch({ threads = 4 * each }, bins)
        local total = reference.convert(each, dtype)
        reference.check(layouts.values(bins), { total, total, total, total }, dtype)
      end
    end)

    it("reads and converts every real dtype as astype does", function()
      local copy = cu.jit(function(to, from) to[cu.index()] = from[cu.index()] end)
      for turn, dtype in ipairs(reference.real_dtypes) do
        local from = layouts.random({ 50 }, dtype, device, "strided")
        local wide = cu.empty(50, { dtype = reference.traits[dtype].float and "float64" or dtype, device = device })
        local back, read = layouts.place(nil, { 50 }, dtype, device, layouts.after("inner", turn))
        copy:launch({ threads = 50 }, wide, from)
        copy:launch({ threads = 50 }, back, wide)
        assert.is_true(cu.equal(wide, from), dtype)
        reference.check(read(), layouts.values(from), dtype)
      end
    end)

    it("turns a stray index or a bad operand into an error, and goes on working", function()
      local a = cu.zeros(300, on)
      for body, wanted in pairs({
        ["local i = cu.index()\na[i + 1] = 1"] = "mine:3: index 301 is out of range (1 to 300)",
        ["a[0] = 1"] = "mine:2: index 0 is out of range",
        ["a[1] = 1 // (#a - 300)"] = "mine:2: integer division by zero",
        ["a[1.5] = 1"] = "mine:2: number has no integer representation",
      }) do
        raises(function()
          kernel_of(body):launch({ threads = #a }, a)
          cu.sync()
        end, wanted)
        assert.equal(300, a:fill(1):sum())
      end
    end)

    it("is fused over broadcast operands, in one launch", function()
      local hypot = cu.fuse(function(x, y) return math.sqrt(x * x + y * y) end)
      local a, b = cu.rand({ 33, 129 }, { dtype = "float32", device = device }),
        cu.rand(129, { dtype = "float32", device = device })
      for _, pair in ipairs({ { a, a:copy() }, { a, b }, { 0.5, a.T }, { a:astype("float16"), 0 } }) do
        local x, y = table.unpack(pair)
        local before = core.counters()[device]
        local result = hypot(x, y)
        assert.equal(before + 1, core.counters()[device])
        local expected = y == 0 and x or cu.sqrt(x * x + y * y)
        assert.is_true(result.dtype == expected.dtype and cu.equal(result, expected))
      end
      local expected = hypot(a, a[1])
      assert.is_true(hypot(a, a[1], { out = a }) == a and cu.equal(a, expected))
      assert.same({ true, false }, cu.fuse(function(x) return x % 2 == 1 end)(cu.range(1, 2, on)):totable())
      raises(function() hypot(a, b, { out = b }) end, "out has shape")
      raises(function() hypot(a, a.T) end, "broadcast")
      raises(function() cu.fuse(function(x) if x > 0 then return x end end)(a) end, "every path")
    end)

    it("is fused over any length, with loops, complex numbers and captures", function()
      local scale = 3
      local light = cu.fuse(function(x, z) return x * scale + z end)
      local looping = cu.fuse(function(n)
        local total = 0
        for k = 1, n % 7 do total = total + k end
        return total
      end)
      for _, length in ipairs({ 0, 1, 255, 1024, 1025, 3000 }) do
        local n = cu.range(1, length, on)
        assert.is_true(cu.equal(light(n, cu.complex(0, 1)), n * scale + cu.complex(0, 1)))
        assert.is_true(cu.equal(looping(n), n % 7 * (n % 7 + 1) // 2))
      end
    end)

    it("draws afresh at each replay of a graph, as its launches would", function()
      local a, kernel = cu.zeros(9, on), kernel_of("a[cu.index()] = a[cu.index()] + math.random()")
      local function twice(step)
        a:fill(0)
        cu.seed(4)
        step()
        step()
        return a:totable()
      end
      local function launch() kernel:launch({ threads = 9 }, a) end
      assert.same(twice(launch), twice(cu.capture(launch)))
    end)

    it("can be captured in a graph", function()
      local a, kernel = cu.zeros(9, on), kernel_of("a[cu.index()] = a[cu.index()] + 1")
      local graph = cu.capture(function()
        kernel:launch({ threads = 9 }, a)
        kernel:launch({ threads = 9 }, a)
      end)
      graph()
      graph()
      assert.equal(36, a:sum())
    end)
  end)

  it_on_gpu("keeps its error for the user's wait, whatever waits first", function()
    local stray, kept = kernel_of("a[0] = 1"), cu.zeros(2, { device = "cuda" })
    local function twice()
      stray:launch({ threads = 1 }, kept)
      stray:launch({ threads = 1 }, kept)
    end
    for _, work in ipairs({
      function()
        local a = cu.zeros(2, { device = "cuda" })
        stray:launch({ threads = 1 }, a)
        a:free()
        cu.trim()
      end,
      function()
        local graph <close> = cu.capture(twice)
        graph()
      end,
      function() cu.stream():run(cu.capture(twice)) end,
    }) do
      work()
      raises(cu.sync, "index 0 is out of range")
      cu.sync()
    end
  end)

  for body, wanted in pairs({
    ["a[1] = {}"] = "cannot make a table",
    ["a[1] = 'x' .. n"] = "no strings",
    ["a[1] = 'x'"] = "want a number, got a string",
    ["a[1] = again(1)"] = "recursion",
    ["a[1] = nowhere"] = "unknown global 'nowhere'",
    ["total = 1"] = "declare it local",
    ["n = 2"] = "captured variable",
    ["print(1)"] = "k:interpret",
    ["for _ in ipairs(a) do end"] = "numeric for",
    ["a:fill(1)"] = "methods",
    ["local function f() end"] = "outside it",
    ["cu.barrier()"] = "grid",
    ["local x = true if n > 0 then x = 1 end a[1] = x + 1"] = "different kinds",
  }) do
    it("refuses " .. body, function()
      local a = cu.zeros(1)
      raises(function() kernel_of("a[1] = 5 " .. body):launch({ threads = 1 }, a) end, "jit_spec.lua", "mine:2: ",
        wanted)
      assert.equal(0, a[1])
    end)
  end

  it("is interpreted in coroutines that take turns", function()
    local kernel = cu.jit(function(a)
      coroutine.yield()
      a[cu.index()] = cu.index()
    end)
    local a, b = cu.zeros(2), cu.zeros(2)
    local turns = { coroutine.wrap(kernel.interpret), coroutine.wrap(kernel.interpret) }
    for _, which in ipairs({ 1, 1, 2, 1, 2, 2 }) do
      turns[which](kernel, { threads = 2 }, which == 1 and a or b)
    end
    assert.same({ { 1, 2 }, { 1, 2 } }, { a:totable(), b:totable() })
  end)

  it("does not swallow an error that a hook raises while it is translated", function()
    for count = 500, 20000, 173 do
      local kernel = kernel_of("local x = 0 for i = 1, 3 do x = x + a[i] end")
      local thread, raised = coroutine.create(pcall), false
      debug.sethook(thread, function()
        debug.sethook()
        raised = true
        error("time is up")
      end, "", count)
      local _, ok = coroutine.resume(thread, kernel.source, kernel, cu.ones(3))
      assert.equal(not raised, ok)
    end
  end)

  it("checks its launch, and shows its text", function()
    local kernel, a = kernel_of("a[1] = 1"), cu.zeros(2)
    raises(function() kernel:launch({ thread = 1 }, a) end, "did you mean 'threads'")
    raises(function() kernel:launch({ threads = -1 }, a) end, "negative")
    raises(function() kernel_of("a[0] = 1"):launch({ threads = math.maxinteger }, a) end, "index 0")
    raises(function() kernel:launch({ threads = 1 }) end, "takes 1 argument, got 0")
    raises(function() kernel:launch({ threads = 1 }, "a") end, "argument 1")
    local freed = cu.zeros(1)
    freed:free()
    kernel:launch({ threads = 1 }, a)
    raises(function() kernel:launch({ threads = 1 }, freed) end, "jit_spec.lua", "argument 1 has been freed")
    raises(function() cu.jit(function() freed[1] = 1 end):launch({ threads = 1 }) end, "captured array has been freed")
    raises(function() kernel:launch({ threads = 1 }, a:broadcast_to(2)) end, "jit_spec.lua", "read-only")
    raises(function() kernel_of("a[0] = 1"):interpret({ threads = 1 }, a) end, "mine:2: index 0")
    assert.matches("LC_CHECK", kernel:source(a))
    assert.is_nil(cu.jit(function(x) x[1] = 1 end, { check = false }):source({ threads = 1 }, a):find("LC_CHECK"))
  end)
end)

describe("a C function", function()
  local SOURCE = [[
    typedef float real; // scale(not this one) {
    static double twice(double x) { return 2 * x; }
    double scale(int n, real values[], const double *restrict by, bool twofold) {
        for (int i = 0; i < n; i++) values[i] *= *by + EXTRA;
        return twofold ? twice(values[0]) : values[0];
    }
    void time(void) {}]]

  it("is called with checked arguments, and returns its number", function()
    local scale = cu.cfunction(SOURCE, "scale", { defines = { EXTRA = 1 } })
    local values, by = cu.ones(3, { dtype = "float32" }), cu.full(1, 2)
    assert.same({ 6, { 3, 3, 1 } }, { scale(2.0, values, by:broadcast_to(1), true), values:totable() })
    assert.equal(0, select("#", cu.cfunction(SOURCE, "time", { defines = { EXTRA = 1 }, options = { "-O0" } })()))
    raises(function() scale(2, by, by, true) end, "argument 2", "float32")
    raises(function() scale(1 << 40, values, by, true) end, "out of range for int32")
    raises(function() scale(2, values:slice(1, 1, 3, 2), by, true) end, "contiguous")
    raises(function() scale(2) end, "takes 4 arguments")
  end)

  it("shows the compiler's message with the user's own line", function()
    raises(function() cu.cfunction(SOURCE, "scale") end, "function.c:4:", "EXTRA")
    raises(function() cu.cfunction(SOURCE, "absent") end, "no definition of a function 'absent'")
    raises(function() cu.cfunction("void f(int (*g)(void)) {}", "f") end, "parameter 1")
  end)

  it("shows it too in a host that ignores its children #process", function()
    local output = support.run_lua('cu.cfunction("int f(void) { return wrong; }", "f")', "env --ignore-signal=CHLD")
    assert.matches("does not compile.*wrong", output)
  end)

  it("is compiled with no shell, cached privately, and names a missing compiler #process", function()
    local folder <close> = support.folder()
    local cache, marker = "LUACUDA_CACHE_DIR=" .. folder.path .. "/cache", folder.path .. "/marker"
    local script = ([[print(cu.cfunction("int f(void) { return 4; }", "f", { options = { "-DX=; touch %s" } })(),
      require("luacuda.core").counters().compilations)]]):format(marker)
    assert.same({ "4\t1\n", "4\t0\n" }, { support.run_lua(script, cache), (support.run_lua(script, cache)) })
    assert.equal("700 cache\n", (support.shell("unset LD_PRELOAD; cd " .. folder.path .. " && stat -c '%a %n' *")))
    assert.matches("install gcc", (support.run_lua(script, cache .. " LUACUDA_CC=no-such-compiler")))
  end)
end)
