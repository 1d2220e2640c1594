-- A dot product as our own kernel: is it the atomic additions that make it slow?
local cu = require("luacuda")
local versus = cu.format.versus
local quick = arg[1] == "--quick"
local device = cu.gpu() or "cpu"
local SHORT, LONG, BLOCK = 1e3, quick and 1e5 or 1e7, 256

local kernels = {}

kernels.atomic = cu.jit(function(x, y, total)
  local i = cu.index()
  if i <= #x then cu.atomic_add(total, 1, x[i] * y[i]) end
end)

kernels.tree = cu.jit(function(x, y, total)
  local i, thread = cu.index(), cu.thread_index()
  local sums = cu.shared(BLOCK, x.dtype)
  sums[thread] = i <= #x and x[i] * y[i] or 0
  local half = BLOCK // 2
  while half >= 1 do
    cu.barrier()
    if thread <= half then sums[thread] = sums[thread] + sums[thread + half] end
    half = half // 2
  end
  if thread == 1 then cu.atomic_add(total, 1, sums[1]) end
end)

local function dot_by(way, n)
  if way == "library" then
    return cu.dot
  end
  local launch = kernels[way]:bind({ grid = math.ceil(n / BLOCK), block = BLOCK })
  local total = cu.empty(1, { device = device })
  return function(x, y)
    launch(x, y, total:fill(0))
    return total[1]
  end
end

local function case(p)
  local dot = dot_by(p.way, p.n)
  local x, y = cu.rand(p.n, { seed = 1 }), cu.rand(p.n, { seed = 2 })
  local x_there, y_there = x:to_device(device), y:to_device(device)
  if p.data == "in place" then
    return function() return dot(x_there, y_there) end
  end
  return function() return dot(x:to_device({ out = x_there }), y:to_device({ out = y_there })) end
end

local report = cu.sweep({
  title = "float64 dot products on " .. device,
  over = { { "n", { SHORT, LONG } }, { "data", { "in place", "copied" } }, { "way", { "library", "atomic", "tree" } } },
  case = case,
  check = "way",
  budget = quick and 0.02 or 0.1,
})
print(report:pivot({ rows = { "n", "data" }, columns = "way" }))

for _, n in ipairs({ SHORT, LONG }) do
  local atomic = report:find({ n = n, way = "atomic", data = "in place" })
  local tree = report:find({ n = n, way = "tree", data = "in place" })
  local copied = report:find({ n = n, way = "atomic", data = "copied" })
  print(("At n = %d, atomics against the tree: %s."):format(n, versus(atomic, tree)))
  print(("There, atomics with copies against atomics without: %s."):format(versus(copied, atomic)))
end
