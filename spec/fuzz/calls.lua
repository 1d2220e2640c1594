-- Calls every public function, method and metamethod with arbitrary values, often a good call's with one changed.
-- None may crash, hang, leak, or fail with an error of the library's own making.
local core = require("luacuda.core")

local clock = 0
function core.functions.now() -- so that each budget is soon spent
  clock = clock + 0.02
  return clock
end

local cu = require("luacuda")
local values = require("spec.fuzz.values")

local pick, array = values.pick, values.array
local ENOUGH, MOST_INSTRUCTIONS = "enough", 2000000

local function nothing() end
local function rows() return { { n = 1, device = "cpu", median = 2 }, { n = 2, device = "cuda:0", median = 1 } } end
local function stepping(a) a[cu.index()] = 1 end

local function new_objects()
  local has_toolkit, kernel = pcall(cu.kernel, "__global__ void f(const double *, int) {}", "f")
  return {
    cu.stream(),
    cu.capture(cu.neg, cu.ones(2)),
    cu.jit(stepping),
    cu.fuse(function(x, y) return x * y end),
    cu.compile(function(x, y) return x * y + x end),
    cu.cfunction("int f(const double *a, int n) { return n; }", "f"),
    cu.timer(),
    cu.report(rows()),
    cu.timeit(nothing),
    cu.info(),
    cu.complex(1, 2),
    has_toolkit and kernel or nil,
  }
end

-- Good calls that chance would take too long to find. `true` stands for the object.
local function first_calls()
  local sweep = { over = { { "n", { 1, 2 } } }, case = function() return nothing end, check = "n" }
  return {
    compare = { { { "a", nothing }, { "b", array } }, { rtol = 1 } },
    sweep = { sweep },
    crossover = { cu.add, { sizes = { 1, 2 }, rank = 1 } },
    report = { rows(), { columns = { "n", { "median", "time" } } } },
    kernel = { "__global__ void f() {}", "f", { defines = { N = 1 } } },
    cfunction = { "void f(void) {}", "f", { options = { "-O0" } } },
    frombytes = { "12345678", 1, { dtype = "int64" } },
    mandelbrot = { { 2, 3 }, 4, { region = { 0, 1, 0, 1 } } },
    slice = { cu.eye(3), { { 1, 2 }, {} } },
    matmul = { cu.eye(3), cu.eye(3), { algorithm = "tiled" } },
    take = { cu.eye(3), { 1, 2 }, { axis = 1 } },
    concat = { { cu.eye(2), cu.eye(2) }, { axis = 2 } },
    stack = { { cu.eye(2), cu.eye(2) }, { axis = 2 } },
    topk = { cu.eye(3), 2, { axis = 1 } },
    quantile = { cu.eye(3), { 0.2, 0.5 }, { axis = 1 } },
    searchsorted = { cu.ones(3), { 0, 1 }, { side = "right" } },
    put = { cu.eye(3), { 1, 1 }, 2, { axis = 1, add = true } },
    take_along_axis = { cu.eye(2), cu.ones({ 2, 1 }, { dtype = "int8" }), { axis = 2 } },
    histogram = { cu.eye(3), { bins = 3, range = { 0, 1 } } },
    convolve = { cu.eye(3), cu.eye(2), { mode = "same", method = "fft" } },
    einsum = { "ij,jk->ik", cu.eye(2), cu.eye(2) },
    pad = { cu.eye(2), 1, { mode = "reflect" } },
    ["fft.irfftn"] = { cu.eye(4), { s = { 3, 5 }, axes = { 2, 1 } } },
    ["linalg.solve"] = { cu.eye(2), cu.ones(2) },
    ["linalg.lstsq"] = { cu.eye(2), cu.ones(2) },
    save_csv = { "a.csv", cu.eye(2), { header = { "x", "y" } } },
    load_csv = { "a.csv", { columns = { 1 } } },
    imread = { "a.png" },
    save = { "a.npy", cu.eye(2) },
    load = { "a.npy", { dtype = "int8" } },
    imsave = { "a.png", cu.eye(2), { scale = "log" } },
    ["luacuda.report:crossover"] = { cu.report(rows()), "n", { by = "device" } },
    ["luacuda.report:save"] = { cu.report(rows()), "r.html" },
    ["luacuda.jit:launch"] = { cu.jit(stepping), { threads = 2 }, cu.ones(2) },
    ["luacuda.jit:interpret"] = { cu.jit(stepping), { grid = 1, block = 2 }, cu.ones(2) },
  }
end

local function list_targets(objects)
  local targets = {}
  local function add(prefix, functions, receiver)
    for name, fn in pairs(functions) do
      targets[#targets + 1] = type(fn) == "function" and { name = prefix .. name, fn = fn, receiver = receiver } or nil
    end
  end
  add("", cu)
  for _, group in ipairs({ "format", "linalg", "fft" }) do
    add(group .. ".", cu[group])
  end
  add("array:", core.metatable)
  add("", { ["any object"] = function(object, ...) return object(...) end })
  for i, object in ipairs(objects) do
    local metatable = getmetatable(object)
    add(metatable and metatable.__name .. ":" or "function " .. i, metatable or { [""] = object }, metatable and i)
    for _, name in ipairs(type(object) == "userdata" and { "run", "sync", "free", "launch", "bind" } or {}) do
      add(metatable.__name .. ":", { [name] = object[name] }, i)
    end
  end
  table.sort(targets, function(a, b) return a.name < b.name end)
  return targets
end

local function choose_arguments(target, objects)
  local arguments = { n = math.random(0, 4) }
  if target.good[1] and math.random(4) > 1 then
    local good = pick(target.good)
    local changed = math.random(good.n + 1)
    arguments = table.pack(table.unpack(good, 1, math.max(good.n, changed)))
    arguments[changed] = changed > good.n and values.options(2) or values.mutate(good[changed])
    return arguments
  end
  for i = 1, arguments.n do
    arguments[i] = values.any(3)
  end
  if target.name == "any object" then
    arguments[1] = pick(values.objects)
  elseif math.random(2) == 1 then
    arguments[1] = target.receiver and objects[target.receiver] or array()
  end
  return arguments
end

-- The call from within a compiled function, on arrays whose work has been put off.
local deferred = cu.compile(function(fn, ...)
  local arguments = table.pack(...)
  for i = 1, arguments.n do
    local ok, copy = pcall(cu.copy, arguments[i])
    arguments[i] = ok and math.random(3) > 1 and copy or arguments[i]
  end
  return fn(table.unpack(arguments, 1, arguments.n))
end)

-- In a coroutine that is then left to die, so that yields and endless loops end too.
local function call(target, arguments)
  local thread = coroutine.create(pcall)
  debug.sethook(thread, function()
    debug.sethook(function() error(ENOUGH, 0) end, "", 100)
  end, "", MOST_INSTRUCTIONS)
  if math.random(8) == 1 then
    return select(2, coroutine.resume(thread, deferred, target.fn, table.unpack(arguments, 1, arguments.n)))
  end
  return select(2, coroutine.resume(thread, target.fn, table.unpack(arguments, 1, arguments.n)))
end

local function describe(value, depth)
  if type(value) ~= "table" then
    return select(2, pcall(tostring, value)):match("[^\n]*"):sub(1, 60)
  elseif depth == 0 then -- its __tostring would change the run
    return "{...}"
  end
  local parts = {}
  for key, entry in next, value do
    parts[#parts + 1] = ("%s = %s"):format(key, describe(entry, depth - 1))
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function is_our_fault(problem)
  if type(problem) ~= "string" then
    return type(problem) ~= "table" or (getmetatable(problem) or {}).__name ~= "mine"
  end
  if problem:find("deferred array") then
    return true
  end
  -- The library's line is right for a function that it was given to call, or an array freed under it.
  local message = problem:match("luacuda/[%w_/]+%.lua:%d+: (.*)")
  return message and not (message:find("^[%w_]+: ") or message:find("kernel '") or message:find("freed"))
end

local function exercise(count)
  local objects, threads = new_objects(), cu.threads()
  local targets, seeds, faults, succeeded = list_targets(objects), first_calls(), {}, 0
  for _, target in ipairs(targets) do
    target.good = { seeds[target.name] and table.pack(table.unpack(seeds[target.name])) }
  end
  table.move(objects, 1, #objects, 1, values.objects)
  for turn = 1, count do
    local target = targets[turn % #targets + 1]
    objects = turn % 5000 == 0 and new_objects() or objects
    local arguments = choose_arguments(target, objects)
    if target.name == "precompile" and not arguments[1] then
      arguments = table.pack("sm_1")
    end
    if os.getenv("VERBOSE") then
      io.stderr:write(turn, " ", target.name, " ", describe(arguments, 3), "\n")
    end
    local ok, result = call(target, arguments)
    if ok == true then
      succeeded, target.good[math.min(#target.good + 1, math.random(2, 6))] = succeeded + 1, arguments
      values.keep(result)
    elseif ok == false and is_our_fault(result) then
      local place = target.name .. tostring(result):gsub(".*(luacuda/[%w_/]+%.lua:%d+:).*", "%1")
      faults[place] = faults[place] or ("%s %s\n  %s"):format(target.name, describe(arguments, 3), result)
    end
    if turn % 50 == 0 then
      collectgarbage()
    end
    cu.threads(threads)
    pcall(cu.sync) -- a GPU reports a stray index at the next wait
  end
  return faults, ("%d calls of %d functions, %d of them good"):format(count, #targets, succeeded)
end

-- An odd seed replays exactly. With an even one, finalizers also run in mid-call, at times that vary.
return function(count, seed)
  _G.print = nothing
  collectgarbage(seed % 2 == 0 and "restart" or "stop")
  local faults, summary = exercise(count)
  for _ = 1, 5 do -- each finalizer may make another array
    values.arrays, values.objects = {}, {}
    collectgarbage()
  end
  faults.leak = cu.memory().live > 0 and cu.memory().live .. " bytes are still live" or nil
  return faults, summary
end
