-- Is a tiny product faster on the GPU?
local cu = require("luacuda")
local time = cu.format.time
local budget = arg[1] == "--quick" and 0.02 or 0.2

local function plain_dot(x, y)
  local sum = 0
  for i = 1, #x do
    sum = sum + x[i] * y[i]
  end
  return sum
end

local function plain_product(a, b)
  local c = {}
  for i, row in ipairs(a) do
    c[i] = {}
    for j = 1, #b[1] do
      c[i][j] = row[1] * b[1][j] + row[2] * b[2][j]
    end
  end
  return c
end

local function compare(title, plain, operation, a, b)
  local cases = {}
  for _, device in ipairs(cu.devices()) do
    local x, y = a:to_device(device), b:to_device(device)
    table.insert(cases, { device, function() return operation(x, y) end })
  end
  local x, y = a:totable(), b:totable()
  table.insert(cases, { "plain Lua", function() return plain(x, y) end })
  return cu.compare(cases, { title = title, budget = budget, rtol = 1e-5 })
end

local function random(shape)
  return cu.rand(shape, { dtype = "float32" })
end

local product = compare("4x2 by 2x2", plain_product, cu.matmul, random({ 4, 2 }), random({ 2, 2 }))
print(product)
print(compare("Dot of two 5-vectors", plain_dot, cu.dot, random(5), random(5)))

local cpu = product:find({ label = "cpu" })
local lua = product:find({ label = "plain Lua" })
print(("At 4x2, plain Lua against the library on the CPU: %s."):format(cu.format.versus(lua, cpu)))
if cu.gpu() then
  local gpu = product:find({ label = cu.gpu() })
  print(("The GPU against the CPU: %s."):format(cu.format.versus(gpu, cpu)))
  print(("Of its %s, only %s is work; the rest is the launch and the wait."):format(time(gpu.median), time(gpu.gpu)))
  print(("A clock with no wait would show %s, and one cold call %s."):format(time(gpu.issue), time(gpu.first)))
end
