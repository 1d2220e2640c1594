-- Does it matter where a loop makes its arrays, or whether it waits after each product?
local cu = require("luacuda")
local versus = cu.format.versus
local quick, gpu = arg[1] == "--quick", cu.gpu()
local n, count = gpu and (quick and 2000 or 10000) or (quick and 300 or 1500), quick and 20 or 100
local shape, like = { n, n }, { dtype = "float32", device = gpu or "cpu" }

local function random(seed) return cu.rand(shape, { dtype = like.dtype, device = like.device, seed = seed }) end
local a, b, c = random(1), random(2), cu.empty(shape, like)
local held, b_transposed = { a = a, b = b, c = c }, b.T:copy()
local expected = cu.matmul(a, b)
local cases = {
  { "output reused", function() return cu.matmul(a, b, { out = c }) end },
  { "output made in the loop", function() return cu.matmul(a, b) end },
  { "inputs made in the loop too", function() return cu.matmul(random(1), random(2)) end },
  { "in a table made outside", function() return cu.matmul(held.a, held.b, { out = held.c }) end },
  { "in a table made inside", function()
    local t = { a = random(1), b = random(2), c = cu.empty(shape, like) }
    return cu.matmul(t.a, t.b, { out = t.c })
  end },
  { "transposed as a view", function() return cu.matmul(a, b_transposed.T, { out = c }) end },
  { "transposed by a copy", function() return cu.matmul(a, b_transposed.T:copy(), { out = c }) end },
}

-- The products run in five interleaved rounds, so that a drifting clock favours no case.
local ROUNDS, rows = 5, {}
for round = 1, ROUNDS do
  for i, case in ipairs(cases) do
    rows[i] = rows[i] or { case = case[1], ["no waits"] = {}, waiting = {}, peak = 0 }
    assert(round > 1 or cu.allclose(case[2](), expected, { rtol = 1e-3 }), case[1] .. " disagrees")
    for _, mode in ipairs({ "no waits", "waiting" }) do
      collectgarbage()
      local timer = cu.timer()
      for _ = 1, count // ROUNDS do
        case[2]()
        if mode == "waiting" then cu.sync() end
        rows[i].peak = math.max(rows[i].peak, cu.memory(like.device).live)
      end
      rows[i][mode][round] = timer:elapsed() * ROUNDS
    end
  end
end
local noise = 0
for _, row in ipairs(rows) do
  for _, mode in ipairs({ "no waits", "waiting" }) do
    table.sort(row[mode])
    row[mode], noise = row[mode][3], math.max(noise, (row[mode][4] - row[mode][2]) / row[mode][3])
  end
end
local title = ("%d float32 products of %dx%d on %s"):format(count, n, n, like.device)
print(cu.report(rows, { title = title, columns = { "case", { "no waits", "time" }, { "waiting", "time" }, "peak" } }))
if not gpu then print("\nSmaller than 10000x10000, and on the CPU: " .. cu.info().no_gpu) end
local function against(i, j) return versus(rows[i].waiting, rows[j].waiting) end
local numbers = count * cu.timeit(function() return random(1), random(2) end, { budget = 0.1 }).median
print(("\nRounds differ by up to %.1f%%. Against reuse, a new output is %s, and new inputs are %s;"):format(
  100 * noise, against(2, 1), against(3, 1)))
print(("their random numbers alone take %s. Waiting is %s; a transposed copy is %s against a view."):format(
  cu.format.time(numbers), versus(rows[1].waiting, rows[1]["no waits"]), against(7, 6)))
