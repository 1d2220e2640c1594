-- Does it matter where a loop makes its arrays, or whether it waits after each product?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local device = cu.gpu() or "cpu"
local n = quick and 300 or 1500 -- a CPU would take an hour over the GPU's size
if cu.gpu() then
  n = quick and 2000 or 10000
end
local ROUNDS, IN_A_ROUND = 10, quick and 2 or 10

local function random(seed)
  return cu.rand({ n, n }, { dtype = "float32", device = device, seed = seed })
end
local a, b, c = random(1), random(2), random(3)
local held = { a = a, b = b, c = c }

local cases = {}
local function add_loop(label, product)
  for _, waits in ipairs({ false, true }) do
    table.insert(cases, { waits and label .. ", waiting" or label, function()
      for _ = 1, IN_A_ROUND - 1 do
        product()
        if waits then cu.sync() end
      end
      return product()
    end })
  end
end

add_loop("output reused", function() return cu.matmul(a, b, { out = c }) end)
add_loop("new output", function() return cu.matmul(a, b) end)
add_loop("new inputs too", function() return cu.matmul(random(1), random(2)) end)
add_loop("table made outside", function() return cu.matmul(held.a, held.b, { out = held.c }) end)
add_loop("table made inside", function()
  local made = { a = random(1), b = random(2), c = cu.empty(c.shape, { like = c }) }
  return cu.matmul(made.a, made.b, { out = made.c })
end)

local title = ("%d float32 products of %dx%d on %s"):format(IN_A_ROUND, n, n, device)
local result = cu.compare(cases, { title = title, samples = ROUNDS, loops = 1, budget = 0.01 })
print(cu.report(result.rows, { title = title, columns = { "label", "median", "peak", "verdict" } }))

for _, label in ipairs({ "output reused, waiting", "new output", "new inputs too" }) do
  print(("%s against output reused: %s."):format(label, result:find({ label = label }).verdict))
end
local numbers = cu.timeit(function() return random(1), random(2) end, { budget = 0.1 })
if not numbers.disturbed then
  print(("The new inputs' random numbers alone take %s."):format(cu.format.time(IN_A_ROUND * numbers.median)))
end
