-- Square products by size and dtype. BLAS has no integer product: is there a cliff?
local cu = require("luacuda")
local quick, gpu = arg[1] == "--quick", cu.gpu()

local function random(n, dtype)
  if dtype:find("float") then return cu.rand({ n, n }, { dtype = dtype }) end
  return cu.randint(math.mininteger, math.maxinteger, { n, n }):astype(dtype) -- the whole range
end

local largest, summary = quick and 256 or 1024, {}
for _, dtype in ipairs({ "float32", "float64", "float16", "int8", "int32", "int64" }) do
  local rows, timings, columns = {}, {}, { "n" }
  for power = 4, math.log(largest, 2) + 0.5 do
    local row = { n = 1 << power }
    local a, b = random(row.n, dtype), random(row.n, dtype)
    for i, device in ipairs(cu.devices()) do
      local x, y = a:to_device(device), b:to_device(device)
      local c, expected = cu.matmul(x, y), cu.matmul(a, b)
      assert(dtype:find("float") and cu.allclose(c, expected, { rtol = 2e-3 }) or cu.equal(c, expected),
        "the devices disagree")
      local timing = cu.timeit(function() return cu.matmul(x, y) end, { budget = quick and 0.02 or 0.2 })
      timing.n, timing.device, timings[#timings + 1] = row.n, device, timing
      row[device], row[device .. " rate"] = timing.median, 2 * row.n ^ 3 / timing.median
      columns[2 * i], columns[2 * i + 1] = { device, "time" }, { device .. " rate", "rate" }
    end
    rows[#rows + 1] = row
  end
  print(cu.report(rows, { title = dtype, columns = columns }), "\n")
  local line = { dtype = dtype, last = rows[#rows], ["GPU wins from"] = cu.report(timings):crossover("n") }
  summary[#summary + 1] = line
  for _, device in ipairs(cu.devices()) do
    line[device] = cu.format.versus(line.last[device], summary[1].last[device])
  end
end

local columns = { "dtype", table.unpack(cu.devices()) }
columns[#columns + 1] = gpu and "GPU wins from"
print(cu.report(summary, { title = ("Against float32 at n = %d"):format(largest), columns = columns }))
table.sort(summary, function(a, b) return a.last.cpu > b.last.cpu end)
print(("\nOn the CPU the slowest dtype is %s, %s than float32."):format(summary[1].dtype, summary[1].cpu))
if not gpu then print("GPU cases left out: " .. cu.info().no_gpu) end
