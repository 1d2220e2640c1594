-- Does it matter where a loop makes its arrays, or whether it waits after each product?
local cu = require("luacuda")
local quick, gpu = arg[1] == "--quick", cu.gpu()
local n, device = gpu and (quick and 2000 or 10000) or (quick and 300 or 1500), gpu or "cpu"
local ROUNDS, IN_A_ROUND = 10, quick and 2 or 10

local function random(seed) return cu.rand({ n, n }, { dtype = "float32", device = device, seed = seed }) end
local a, b, c = random(1), random(2), random(3)
local held, b_transposed = { a = a, b = b, c = c }, b.T:copy()
local cases = {}
for _, way in ipairs({
  { "output reused", function() return cu.matmul(a, b, { out = c }) end },
  { "output made in the loop", function() return cu.matmul(a, b) end },
  { "inputs made in the loop too", function() return cu.matmul(random(1), random(2)) end },
  { "in a table made outside", function() return cu.matmul(held.a, held.b, { out = held.c }) end },
  { "in a table made inside", function()
    local t = { a = random(1), b = random(2), c = cu.empty(c.shape, { like = c }) }
    return cu.matmul(t.a, t.b, { out = t.c })
  end },
  { "transposed as a view", function() return cu.matmul(a, b_transposed.T, { out = c }) end },
  { "transposed by a copy", function() return cu.matmul(a, b_transposed.T:copy(), { out = c }) end },
}) do
  for _, wait in ipairs({ false, true }) do
    cases[#cases + 1] = { way[1] .. (wait and ", waiting" or ""), function()
      for _ = 2, IN_A_ROUND do
        way[2]()
        if wait then cu.sync() end
      end
      return way[2]()
    end }
  end
end

local result = cu.compare(cases, { samples = ROUNDS, loops = 1, budget = 0.01 })
for _, row in ipairs(result) do row.time = row.median * ROUNDS end
local title = ("%d float32 products of %dx%d on %s, in interleaved rounds"):format(ROUNDS * IN_A_ROUND, n, n, device)
print(cu.report(result.rows, { title = title, columns = { "label", "time", "peak", "verdict" } }))
if not gpu then print("Smaller than 10000x10000, and on the CPU: " .. cu.info().no_gpu) end
print(("Against reuse, waiting is %s, a new output %s, and new inputs %s."):format(
  result[2].verdict, result[3].verdict, result[5].verdict))
local numbers = cu.timeit(function() return random(1), random(2) end, { budget = 0.1 })
if not numbers.disturbed then
  print(("The new inputs' random numbers alone take %s."):format(cu.format.time(ROUNDS * IN_A_ROUND * numbers.median)))
end
print(("A transposed copy against a view: %s."):format(cu.format.versus(result[13], result[11])))
