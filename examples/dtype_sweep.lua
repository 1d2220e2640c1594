-- Square products by size and dtype. BLAS has no integer product: is there a cliff?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local sizes = quick and { 16, 32, 64, 128, 256 } or { 16, 32, 64, 128, 256, 512, 1024 }
local DTYPES = { "float32", "float64", "float16", "int8", "int32", "int64" }

local function random(n, dtype, seed)
  if dtype:find("float") then
    return cu.rand({ n, n }, { dtype = dtype, seed = seed })
  end
  return cu.randint(math.mininteger, math.maxinteger, { n, n }, { seed = seed }):astype(dtype) -- its whole range
end

local report = cu.sweep({
  title = "Square products",
  over = { { "dtype", DTYPES }, { "n", sizes }, { "device", cu.devices() } },
  case = function(p)
    local a = random(p.n, p.dtype, 1):to_device(p.device)
    local b = random(p.n, p.dtype, 2):to_device(p.device)
    return function() return cu.matmul(a, b) end
  end,
  flops = function(p) return 2 * p.n ^ 3 end,
  check = "device",
  budget = quick and 0.02 or 0.2,
})
for _, dtype in ipairs(DTYPES) do
  print(report:pivot({ rows = "n", columns = "device", where = { dtype = dtype }, title = dtype }))
end
report:plot({ by = { "device", "dtype" } })

local largest = sizes[#sizes]
local float32 = report:find({ dtype = "float32", n = largest, device = "cpu" })
for _, dtype in ipairs(DTYPES) do
  local own = report:find({ dtype = dtype, n = largest, device = "cpu" })
  local against = own == float32 and "the baseline" or cu.format.versus(own, float32)
  local text = ("%s on the CPU at n = %d: %s"):format(dtype, largest, against)
  if cu.gpu() then
    local size, reason = report:crossover("n", { where = { dtype = dtype } })
    text = text .. "; " .. (size and ("the GPU wins from n = %d"):format(size) or reason)
  end
  print(text .. ".")
end
