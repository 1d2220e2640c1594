-- cu.compile: what is fused, and that a compiled function means what the plain one does.
local cu = require("luacuda")
local core = require("luacuda.core")
local random_program = require("spec.support.array_programs")
local support = require("spec.support")

local raises = support.raises
local ROWS, COLUMNS = { axis = -1, keepdims = true }, { axis = 1, keepdims = true }
local FIRST_SEED, LAST_SEED = (os.getenv("PROGRAMS") or "1,24"):match("(%d+),(%d+)")

-- NaNs count as one value, whatever their signs.
local function bits(array)
  if array.dtype:find("complex") then
    return bits(array.real) .. bits(array.imag)
  end
  local values = array.dtype:find("float") and cu.where(cu.isnan(array), 7, array) or array
  return ("%s %s %s"):format(array.dtype, table.concat(array.shape, "x"), values:tobytes())
end

-- All that can be seen of a call on copies of the inputs: its results, the copies, and the next random number.
local function outcome(fn, inputs)
  local copies = {}
  for i, input in ipairs(inputs) do
    copies[i] = input:copy()
  end
  cu.seed(1)
  local seen = table.pack(pcall(fn, table.unpack(copies)))
  table.move(copies, 1, #copies, seen.n + 1, seen)
  seen[seen.n + #copies + 1] = cu.rand(1)
  return seen
end

local function check_same(fn, inputs, label)
  local wanted, got = outcome(fn, inputs), outcome(cu.compile(fn), inputs)
  assert.equal(wanted.n, got.n, label)
  for i, value in ipairs(wanted) do
    if cu.is_array(value) then
      assert.is_true(bits(value) == bits(got[i]), ("%s, value %d:\n%s\n%s"):format(label, i, value, got[i]))
    else
      assert.equal(value, got[i], label)
    end
  end
  return wanted[1]
end

local function kernels_of(fn, ...)
  return cu.compile(fn):explain(...).rows
end

describe("a compiled function", function()
  support.each_device(it, pending, function(device, it)
    local array = support.arrays_on(device)
    local function random(shape, dtype)
      return cu.rand(shape, { dtype = dtype or "float32", device = device })
    end
    local function same(fn, ...)
      assert.is_true(check_same(fn, { ... }, "the outcomes differ"))
    end
    local function close(kernels, fn, ...)
      assert.is_true(cu.allclose(cu.compile(fn)(...), fn(...), { rtol = 1e-5, atol = 1e-5 }))
      assert.equal(kernels, #kernels_of(fn, ...))
    end

    for _, scale in ipairs({ "small", "large" }) do
      it(("does what the plain one does, in %s random programs"):format(scale), function()
        for seed = tonumber(FIRST_SEED), tonumber(LAST_SEED), scale == "small" and 1 or 3 do
          local inputs, program = random_program(seed, scale, device)
          check_same(program, inputs, ("%s program %d"):format(scale, seed))
        end
      end)
    end

    it("runs a normalisation as one kernel, with no temporaries", function()
      local normalise = cu.compile(function(x) return x / cu.sqrt((x * x):sum(ROWS)) end)
      local x = random({ 300, 1000 })
      local report = normalise:explain(x)
      assert.same({ { kernel = "fused mul, sum, sqrt, div", device = device, operations = 4, bytes = 2 * x.nbytes,
        why = "its result is returned" } }, report.rows)
      assert.matches("4 operations in 1 kernel", tostring(report))
      assert.is_true(cu.timeit(function() return normalise(x) end, { budget = 0.01 }).peak < 1.5 * x.nbytes)
      assert.near(300, (normalise(x) ^ 2):sum(), 1e-3)
    end)

    it("fuses reductions with the work on both sides, along rows of any length and along columns", function()
      local function softmax(x)
        local weights = cu.exp(x - x:max(ROWS))
        return weights / weights:sum(ROWS) * x.shape[2]
      end
      local shapes = { { 1001, 3 }, { 1001, 10 }, { 70, 1000 }, { 3, 5001 }, { 130, 17001 }, { 129, 70000 } }
      for _, shape in ipairs(shapes) do
        close(1, softmax, random(shape))
      end
      close(3, softmax, random({ 2, 100001 }))
      local function standardise(x) return (x - x:mean(COLUMNS)) / x:std(COLUMNS) end
      close(1, standardise, random({ 50, 300 }))
      close(1, standardise, random({ 50, 300 }, "float64") + 1e6)
      close(2, standardise, random({ 30001, 7 }) + 1000)
      close(4, standardise, random({ 30001, 7 }, "float64"))
      local function scale_in_place(x)
        x:assign(x / x:norm(ROWS) * 100)
        return x:std(ROWS) + x:max(ROWS)
      end
      local wide = random({ 128, 19001 }, "float64") * 1e200
      assert.is_true(cu.allclose(cu.compile(scale_in_place)(wide:copy()), scale_in_place(wide)))
      close(1, function(x) return (x * 2):var({ axis = { 1, 3 } }) + 1 end, random({ 5, 6, 7 }, "complex64"))
      close(1, function(x) return (x + 1):prod(ROWS) / 1000 end, random({ 40, 12 }))
    end)

    it("does a stencil over slices in one kernel", function()
      local function blur(u)
        local function moved(down, right) return u:slice(-2, 2 + down, -2 + down):slice(-1, 2 + right, -2 + right) end
        return moved(-1, 0) + moved(1, 0) * 2 + moved(0, -1) * 3 + moved(0, 1) * 4 + moved(0, 0) * 5
      end
      for _, shape in ipairs({ { 9, 11 }, { 603, 501 }, { 3, 302, 400 }, { 20001, 16 } }) do
        same(blur, random(shape))
        assert.equal(1, #kernels_of(blur, random(shape)))
      end
    end)

    it("gives equal values a spread of exactly 0", function()
      local spread = cu.compile(function(x) return (x / 3):std(ROWS) end)
      assert.same({ { 0 }, { 0 } }, spread(cu.full({ 2, 5000 }, 0.1, { dtype = "float32", device = device })):totable())
    end)

    it("never stores all pairs that it reduces", function()
      local function pull(positions)
        local apart = positions:unsqueeze(1) - positions:unsqueeze(2)
        local squared = (apart * apart):sum(ROWS) + 0.1
        return (apart / (squared * cu.sqrt(squared))):mean({ axis = 2 })
      end
      local positions = random({ 301, 3 })
      close(1, pull, positions)
      assert.equal(2 * positions.nbytes, kernels_of(pull, positions)[1].bytes)
    end)

    it("keeps float64 statistics from overflowing and underflowing", function()
      for _, shape in ipairs({ { 3, 40 }, { 2, 100000 } }) do
        local x = random(shape, "float64")
        for _, scale in ipairs({ 1e307, 1e-300 }) do
          local function spread(values)
            local scaled = values * scale
            return (scaled:std(ROWS) + scaled:mean(ROWS) + (scaled / 1024):norm(ROWS) + (scaled / 1024):norm()) / scale
          end
          assert.is_true(cu.allclose(cu.compile(spread)(x), spread(x), { rtol = 1e-12, atol = 0 }))
        end
      end
    end)

    it("fuses casts, where, gathers, random numbers, writes in place and several results", function()
      local function step(x, values, indexes)
        local noise = cu.randn(x.shape, { like = x })
        local looked_up = values:take(indexes) * 2
        cu.add(x, cu.where(cu.gt(noise, 0), looked_up, noise), { out = x })
        return x:astype("float16"), { twice = x * 2 }
      end
      local inputs = { random(1001), random(50), cu.randint(-50, -1, 1001, { device = device }) }
      same(function(...) return (step(...)) end, table.unpack(inputs))
      local rows = kernels_of(step, table.unpack(inputs))
      assert.same({ 2, "take's check" }, { #rows, rows[1].kernel })
    end)

    it("gives every element of a function the same bits, wherever it lies", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        same(function(x) return cu.tanh(cu.exp(x:slice(2, 2, -1).T) ^ 1.5) + cu.log(x[1]:slice(1, 1, 23)) end,
          random({ 23, 37 }, dtype))
      end
    end)

    it("sees changed upvalues and sizes without compiling again", function()
      local settings = { dt = 0.5 }
      local advance = cu.compile(function(x) return x + settings.dt * x * x end)
      advance(array({ 1, 2 }, "float32"))
      local before = core.counters().compilations
      settings.dt = 2
      assert.same({ 3, 10, 21 }, advance(array({ 1, 2, 3 }, "float32")):totable())
      assert.equal(3, advance(cu.ones({ 70, 90 }, { dtype = "float32", device = device })):mean())
      assert.is_true(core.counters().compilations - before <= 2) -- those of ones and mean, on a GPU
    end)

    it("still reads the old values after a write, when it has run part of its work", function()
      same(function(x, y)
        local old, shifted = x * 2, x:slice(1, 2, -1) + 1
        x:assign(x + y)
        local between = x * 3
        cu.mul(x, 5, { out = x })
        local seen = x[2]
        local later = x - 1
        cu.matmul(y:reshape({ -1, 1 }), y:slice(1, 1, 1), { out = x })
        return old, shifted, between, later, seen
      end, random(20), random(20))
    end)

    it("is right in loops that read a value at each turn, on arrays of any size", function()
      local function settle(u, weights)
        local history, speed = {}, u * 0
        for turn = 1, 12 do
          local inside = 0.5 * (u:slice(1, 1, -3) + u:slice(1, 3, -1))
          speed = speed * 0.5 + u
          history[turn] = inside * cu.abs(inside - u:slice(1, 2, -2)):max()
          u:slice(1, 2, -2):assign(inside)
          u[turn] = weights[turn]
        end
        return speed, history[1], history[7], history[12]
      end
      same(settle, random(20), random(12))
      same(settle, random(5000), random(12))
    end)

    it("runs long loops in bounded memory, with few kernels", function()
      local function relax(u, v)
        for turn = 1, 1500 do
          v = v * 0.5 + u
          u:slice(1, 2, -1):assign(u:slice(1, 1, -2) * 0.25 + v:slice(1, 2, -1) * 0.125)
          if turn % 400 == 0 then
            v = v + u[1]
          end
        end
        return v
      end
      local before = core.counters().compilations
      same(relax, random(3000), random(3000))
      assert.is_true(core.counters().compilations - before < 30)
      local x, live = random({ 1 << 21, 2 }), support.live_bytes(device)
      local most = 0
      cu.compile(function()
        local total = x
        for _ = 1, 150 do
          total = total + cu.matmul(x, cu.eye(2, { like = x }))
          most = math.max(most, cu.memory(device).live - live)
        end
        return total
      end)()
      assert.is_true(most < 75 * x.nbytes, most)
    end)

    it("makes the writes that came before an error, and names the user's line", function()
      local x = array({ 1, 2 })
      local broken = cu.compile(function()
        x:assign(x * 2)
        return x + array({ 1, 2, 3 }), debug.getinfo(1, "l").currentline
      end)
      raises(broken, ("compile_spec.lua:%d:"):format(debug.getinfo(1, "l").currentline - 2), "do not broadcast")
      assert.same({ 2, 4 }, x:totable())
      local _, thrown = pcall(cu.compile(function() error({ x + 1 }) end))
      assert.same({ 3, 5 }, thrown[1]:totable())
      raises(cu.compile(function() return x:take(array({ 1, 2 }) * 2) end), "index 4 is out of range")
    end)

    it("keeps the arrays that it returns, at any depth, and refuses the others", function()
      local x, left = array({ 1, 2 }), nil
      local result = cu.compile(function()
        local cycle = { view = (x * 3):slice(1, 2, 2), [x + 1] = true }
        cycle.again, left = { cycle }, x * 4
        return nil, cycle
      end)
      local nothing, cycle = result()
      collectgarbage()
      assert.same({ nil, { 6 } }, { nothing, cycle.view:totable() })
      for key in pairs(cycle) do
        assert.is_true(type(key) == "string" or cu.equal(key, x + 1))
      end
      local stale = left
      raises(function() return stale + 1 end, "compile_spec.lua", "did not return it")
      raises(cu.compile(function() return x * 2 + stale end), "did not return it")
    end)

    it("takes products, the user's kernels and freed temporaries in its stride", function()
      local double = cu.jit(function(a) a[cu.index()] = a[cu.index()] * 2 end)
      local function mixed(x)
        local sum <close> = x + 1
        local squared = sum * sum
        local before = squared + 0
        double:launch({ threads = 4 }, squared)
        return cu.matmul(squared:reshape({ 2, 2 }), before:reshape({ 2, 2 })) - 1, sum * 2
      end
      same(mixed, array({ 1, 2, 3, 4 }, "float64"))
      local rows = kernels_of(mixed, array({ 1, 2, 3, 4 }, "float64"))
      assert.matches("not fused", rows[1].why)
      raises(cu.compile(function()
        local gone = array({ 1 }) + 1
        gone:free()
        return gone * 2
      end), "has been freed")
    end)

    it("nests, and works inside captures, streams and profiles", function()
      local inner = cu.compile(function(x) return x * 2 + 1 end)
      local outer = cu.compile(function(x) return inner(x) - inner(-x) end)
      local x = array({ 1, 2 }, "float32")
      assert.equal(1, #outer:explain(x).rows)
      local graph = cu.capture(function() return outer(x) + cu.compile(cu.rand)(2, { like = x }) end)
      x:fill(10)
      cu.seed(3)
      local replayed = graph():copy()
      cu.seed(3)
      assert.is_true(cu.equal(40 + cu.rand(2, { like = x }), replayed))
      local stream <close> = cu.stream(device)
      assert.same({ 40, 40 }, stream:run(outer, x):totable())
      assert.matches("fused mul, add", tostring(cu.profile(function() return outer(x) end)))
    end)

    it("shares its temporaries within a capture", function()
      local u = random(1 << 18)
      local shift = cu.compile(function() u:slice(1, 2, -1):assign(u:slice(1, 1, -2) * 0.5 + 1) end)
      local wanted, live = u:copy(), support.live_bytes(device)
      local graph = cu.capture(function()
        for _ = 1, 20 do shift() end
      end)
      assert.is_true(support.live_bytes(device) - live < 2 * u.nbytes)
      graph()
      for _ = 1, 20 do wanted:slice(1, 2, -1):assign(wanted:slice(1, 1, -2) * 0.5 + 1) end
      assert.is_true(cu.equal(wanted, u))
    end)

    it("may itself capture, measure and yield", function()
      local x = array({ 1, 2 })
      same(function(y)
        local before = y + 1
        local graph = cu.capture(function() return before * 2 end)
        return graph() + before
      end, x)
      local measure = cu.compile(function() return cu.profile(function() return x * 2 end) end)
      assert.matches("mul", tostring(measure()))
      local twice = cu.compile(function(y) return y * 2 + 0 end)
      local pausing = cu.compile(function()
        local waiting = x + 1
        x:assign(x * 10)
        return waiting + coroutine.yield()
      end)
      local resume = coroutine.wrap(function() return pausing() end)
      resume()
      assert.same({ 22, 43 }, resume(twice(x)):totable())
    end)

    it("leaves no memory behind", function()
      local live = support.live_bytes(device)
      for _, fails in ipairs({ false, true }) do
        pcall(cu.compile(function()
          local x = random({ 300, 300 })
          return (x - x:sum()):matmul(x) * 2, fails and error("midway")
        end))
      end
      assert.equal(live, support.live_bytes(device))
    end)
  end)

  it("keeps a bounded number of plans", function()
    local triple = cu.compile(function(x) return x * 2 + x end)
    for size = 2, 400 do
      assert.equal(3 * size, triple(cu.ones(size)):sum())
    end
    assert.equal(256, (core.count_plans()))
  end)

  it("gives the same totals at any thread count #threads", function()
    local x, threads = cu.randn({ 3001, 301 }), cu.threads()
    local totals = cu.compile(function() return (x * x):sum(COLUMNS), (x + 1):sum(ROWS), (x / 3):sum() end)
    cu.threads(1)
    local alone = { totals() }
    cu.threads(5)
    local shared = { totals() }
    cu.threads(threads)
    assert.is_true(cu.equal(alone[1], shared[1]) and cu.equal(alone[2], shared[2]) and alone[3] == shared[3])
  end)

  it("is right when finalizers make and free arrays in the middle of its operations", function()
    local function litter()
      setmetatable({}, { __gc = function() (cu.ones(5000) + 1):free() end })
    end
    local function climb(x)
      for _ = 1, 3000 do
        litter()
        x = cu.sqrt(x * x) + x:min() / x:max()
      end
      return x
    end
    assert.same({ 3001, 3001 }, cu.compile(climb)(cu.ones(2)):totable())
  end)

  it("refuses what is not a function", function()
    raises(function() cu.compile(cu.ones(1)) end, "compile_spec.lua", "compile: argument 1 must be a function")
    raises(function() cu.compile(print).explain(1) end, "call its methods with a colon")
  end)

  it("runs unfused with no C compiler, and says so once #process", function()
    local output = support.run_lua([[
      local f = cu.compile(function(x) return x * 2 + 1 end)
      print(f(cu.ones(3)):sum(), f(cu.ones({ 2, 2 })):sum(), #f:explain(cu.ones(3)).rows)]], "LUACUDA_CC=/nowhere/cc")
    assert.matches("^luacuda: cu.compile runs unfused on the cpu: [^\n]*/nowhere/cc[^\n]*\n9.0\t12.0\t2\n$", output)
  end)

  it("raises soundly if its last run fails, even as finalizers move Lua's stack #process", function()
    local output = support.run_lua([[
      local vast, depth = cu.ones(1):broadcast_to({ 1 << 37 }), 0
      local function grow_stack()
        depth = depth + 5000
        select("#", table.unpack({}, 1, depth))
        return depth < 100000 and setmetatable({}, { __gc = grow_stack })
      end
      collectgarbage("stop")
      grow_stack()
      io.write(select(2, pcall(cu.compile(function() return vast * 2 end))))]], "MALLOC_PERTURB_=85")
    assert.matches("^out of memory on cpu", output)
  end)

  local it_with_toolkit = core.facts().toolkit and it or pending
  it_with_toolkit("has kernels that compile for a GPU #build #process", function()
    local output, ok = support.run_lua([[
      local core, random_program = require("luacuda.core"), require("spec.support.array_programs")
      core.rehearse_for_gpu(true)
      for seed = 101, 106 do
        local inputs, program = random_program(seed, seed % 2 == 0 and "small" or "large", "cpu")
        assert(not select(2, pcall(cu.compile(program), table.unpack(inputs))):find("does not compile"))
      end
      local before, x = core.counters().compilations, cu.rand({ 3, 30000 })
      cu.compile(function() return x / (x * x):std({ axis = 2, keepdims = true }) + 1 end)()
      x = cu.rand({ 128, 40000 }, { dtype = "float32" })
      cu.compile(function() return x - x:mean({ axis = 2, keepdims = true }) end)()
      io.write(core.counters().compilations - before)]], "LUACUDA_CACHE_DIR=")
    assert.same({ true, "8" }, { ok, output }) -- four kernels, each for both devices
  end)
end)
