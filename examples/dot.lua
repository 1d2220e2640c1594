-- A dot product four ways, with the data in place and with transfers counted; then by length.
local cu = require("luacuda")
local versus, quick, gpu = cu.format.versus, arg[1] == "--quick", cu.gpu()

local KERNELS = {}
KERNELS.atomic = cu.jit(function(x, y, sum)
  local i = cu.index()
  if i <= #x then cu.atomic_add(sum, 1, x[i] * y[i]) end
end)
KERNELS.tree = cu.jit(function(x, y, sum)
  local i, t, sums = cu.index(), cu.thread_index(), cu.shared(256, x.dtype)
  sums[t] = i <= #x and x[i] * y[i] or 0
  for level = 7, 0, -1 do
    cu.barrier()
    if t <= 1 << level then sums[t] = sums[t] + sums[t + (1 << level)] end
  end
  if t == 1 then cu.atomic_add(sum, 1, sums[1]) end
end)
local function own(name, x)
  local run, sum = KERNELS[name]:bind({ grid = (#x + 255) // 256, block = 256 }), cu.empty(1, { like = x })
  return function(a, b) run(a, b, sum:fill(0)) return sum[1] end
end
local function case(way, n, dtype)
  local x, y = cu.randn(n, { dtype = dtype, seed = 1 }), cu.randn(n, { dtype = dtype, seed = 2 })
  if way == "cpu" then return function() return cu.dot(x, y) end end
  local name, dx, dy = way:match("%a+"), x:to_device(), y:to_device()
  local dot = name == "library" and cu.dot or own(name, dx)
  if way == name then return function() return dot(dx, dy) end end
  return function() return dot(x:to_device({ out = dx }), y:to_device({ out = dy })) end
end

local WAYS = { "cpu", gpu and "library", "library+copies", "atomic", "atomic+copies", "tree", "tree+copies" }
for _, dtype in ipairs({ "float32", "float64" }) do
  local report = cu.sweep({
    title = "Dot, " .. dtype, budget = quick and 0.02 or 0.1,
    over = { { "n", quick and { 1e3, 1e4, 1e5, 1e6 } or { 1e3, 1e4, 1e5, 1e6, 1e7, 1e8 } },
      { "way", gpu and WAYS or { "cpu" } } },
    case = function(p) return case(p.way, p.n, dtype) end,
    check = "way", rtol = dtype == "float32" and 1e-2 or nil, -- one atomic sum rounds n times
  })
  print(report)
  report:plot()
  for i = 2, gpu and #WAYS or 0 do
    local size, reason = report:crossover("n", { by = "way", to = WAYS[i] })
    print(size and ("%s beats the CPU from n = %d."):format(WAYS[i], size)
      or reason:gsub("^unclear", WAYS[i] .. " is %0") .. ".")
  end
  if gpu then
    local shortest, longest = {}, {}
    for _, row in ipairs(report.rows) do
      shortest[row.way], longest[row.way] = shortest[row.way] or row, row
    end
    print(("At n = 1000, with no transfer at all, the GPU against the CPU: %s."):format(
      versus(shortest.library, shortest.cpu)))
    print(("There, copies make the atomic kernel %s; against the tree it is %s."):format(
      versus(shortest["atomic+copies"], shortest.atomic), versus(shortest.atomic, shortest.tree)))
    print(("At the longest, atomics against the tree: %s."):format(versus(longest.atomic, longest.tree)))
  end
end
if not gpu then print("GPU cases left out: " .. cu.info().no_gpu) end
