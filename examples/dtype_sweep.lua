-- Square products by size and dtype. BLAS has no integer product: is there a cliff?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local sizes = quick and { 16, 32, 64, 128, 256 } or { 16, 32, 64, 128, 256, 512, 1024 }

local function random(n, dtype, seed)
  if dtype:find("float") then return cu.rand({ n, n }, { dtype = dtype, seed = seed }) end
  return cu.randint(math.mininteger, math.maxinteger, { n, n }, { seed = seed }):astype(dtype) -- the whole range
end

local summary, float32, disturbance = {}, nil, nil
for i, dtype in ipairs({ "float32", "float64", "float16", "int8", "int32", "int64" }) do
  local report = cu.sweep({
    title = dtype, budget = quick and 0.02 or 0.2, check = "device",
    over = { { "device", cu.devices() }, { "n", sizes } },
    case = function(p)
      local a, b = random(p.n, dtype, 1):to_device(p.device), random(p.n, dtype, 2):to_device(p.device)
      return function() return cu.matmul(a, b) end
    end,
    flops = function(p) return 2 * p.n ^ 3 end,
  })
  print(report)
  if dtype == "float32" or dtype == "int64" then report:plot() end
  local size, reason = report:crossover("n")
  float32, summary[i] = float32 or report, { dtype = dtype, ["GPU wins from"] = size or reason:match("^unclear") }
  for d, device in ipairs(cu.devices()) do
    summary[i][device] = cu.format.versus(report.rows[d * #sizes], float32.rows[d * #sizes])
  end
  summary[i].on_cpu, disturbance = report.rows[#sizes].median, disturbance or report.rows[#sizes].disturbed
end

local columns = { "dtype", table.unpack(cu.devices()) }
columns[#columns + 1] = cu.gpu() and "GPU wins from"
print(cu.report({ table.unpack(summary) }, { title = "Against float32 at n = " .. sizes[#sizes], columns = columns }))
table.sort(summary, function(a, b) return a.on_cpu > b.on_cpu end)
print(disturbance and ("The CPU's slowest dtype is unclear: %s."):format(disturbance)
  or ("On the CPU the slowest dtype is %s: against float32 it is %s."):format(summary[1].dtype, summary[1].cpu))
if not cu.gpu() then print("GPU cases left out: " .. cu.info().no_gpu) end
