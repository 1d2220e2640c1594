-- A piece of each kind of work, with its right answer. Each takes {device =} and a folder, and raises if it is wrong.
local cu = require("luacuda")

local function expect(wanted, actual)
  if wanted ~= actual then
    error(("WRONG: wanted %s, got %s"):format(wanted, actual), 2)
  end
end

local workload = {}

function workload.create(on)
  expect(45, cu.array({ { 1, 2 }, { 3, 4 } }, on):sum() + cu.eye(5, on):sum() + cu.range(0, 15, 5.0, on):sum())
  expect(3, cu.frombytes("\1\2", 2, { dtype = "uint8", device = on.device }):sum())
  expect(true, cu.equal(cu.rand(99, { seed = 5, device = on.device }), cu.rand(99, { seed = 5 })))
  expect(3439331, cu.mandelbrot(400, 100, on):sum())
end

function workload.elementwise(on)
  local a = cu.range(1, 70000, on)
  a:add(a:slice(1, -1, 1, -1), { out = a })
  expect(70001.0 * 70000, cu.where(cu.gt(a, 0), a / 2, 0):reshape({ 700, -1 }).T:sum({ axis = 1 }):sum() * 2)
  expect(0, a:std())
end

function workload.rearrange(on)
  local a = cu.range(1, 6, on):reshape({ 2, 3 })
  expect("1 6 2", table.concat(cu.concat({ a, a }).T:take({ 1, -1, 5 }):totable(), " "))
  expect("array {1} int64 on " .. on.device .. "\n{6}", tostring(cu.stack({ a, a })[2][2]:slice(1, 3, 3)))
end

function workload.products(on)
  for _, dtype in ipairs({ "int32", "float16", "float32" }) do
    local a = cu.ones({ 96, 200 }, { dtype = dtype, device = on.device }):slice(2, 1, 200, 2)
    expect(100, cu.matmul(a, a.T):min())
    expect(100, cu.dot(a[1], a[2]))
  end
  local wide = cu.ones({ 420, 420 }, { dtype = "int16", device = on.device })
  expect(420, cu.matmul(wide, wide):min())
end

function workload.transfers(on)
  local there = cu.ones({ 300, 300 }).T:to_device(on.device, { async = true })
  expect(90000, there:copy_to_host({ dtype = "float32", async = true, pinned = on.device ~= "cpu" }):sum())
end

function workload.streams(on)
  local a, stream = cu.zeros(9, on), cu.stream(on.device)
  local graph = cu.capture(function() return cu.add(a, cu.rand(9, on):mul(0) + 1, { out = a }) end)
  stream:run(graph)
  expect(18, graph():sum())
end

local saxpy, hypot

function workload.kernels(on)
  saxpy = saxpy or cu.jit(function(y, x, alpha) y[cu.index()] = y[cu.index()] + alpha * x[cu.index()] end)
  hypot = hypot or cu.fuse(function(x, y) return math.sqrt(x * x + y * y) end)
  local y = cu.ones(5000, on)
  saxpy:launch({ threads = #y }, y, cu.ones(5000, on), 2)
  expect(25000, hypot(y, 4):sum())
  local source, options = "void halve(double *x) { *x *= HALF; }", { defines = { HALF = 0.5 } }
  if on.device == "cpu" then
    cu.cfunction(source, "halve", options)(y)
  else
    cu.kernel("__global__ " .. source, "halve", options):launch({ grid = 1, block = 1 }, y)
  end
  expect(1.5, y[1])
end

function workload.compiled(on)
  local a = cu.ones({ 40, 2000 }, on)
  local results = cu.compile(function()
    local old = a * 2
    a:assign(a + 1)
    local total = a:sum()
    return { (old + a):mean({ axis = 1 }) + total }
  end)()
  expect(160004, results[1]:max())
end

function workload.sorting(on)
  local a = cu.range(40000, 1, -1, on)
  expect(40000, a:argsort()[1])
  expect(20000.5, a:median())
  expect(2, #cu.unique(a:slice(1, 1, 5) % 2))
end

function workload.selecting(on)
  local a = cu.range(1, 9, on)
  a[a:gt(7)] = 0
  cu.put(a, { 1, 1 }, a[a:eq(2)], { add = true })
  expect(32, a:cumsum()[-1])
  expect(9, a:histogram():sum())
end

function workload.solving(on)
  local a = cu.eye(20, on) * 2
  expect(10.0, cu.linalg.solve(a, cu.ones(20, on)):sum())
  expect(40.0, cu.linalg.svdvals(a):sum())
end

function workload.transforms(on)
  local a = cu.ones({ 4, 8 }, on)
  expect(32.0, cu.fft.irfft(cu.fft.rfft(a)):sum())
  expect(1024.0, cu.convolve(a, a):sum())
end

function workload.formats(on, folder)
  local path = ("%s/%p"):format(folder, cu)
  cu.save(path .. ".npz", { a = cu.eye(2, on) })
  cu.save(path .. ".csv", cu.load(path .. ".npz").a)
  expect(2, cu.load_csv(path .. ".csv", on):sum())
end

function workload.measuring(on)
  local a = cu.ones(100, on)
  expect(1, cu.timeit(function() return a:dot(a) end, { loops = 1, samples = 1 }).samples)
  expect(true, #require("luacuda.core").trace(function() return a + a end) > 1)
end

function workload.files(on, folder)
  local path = ("%s/%p.npy"):format(folder, cu)
  cu.save(path, cu.eye(3, on).T)
  expect(3, cu.load(path, on):sum())
  cu.imsave(path .. ".png", cu.eye(3, on))
  expect(3, #cu.imread(path .. ".png", on))
end

return workload
