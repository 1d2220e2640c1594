-- How much work must a byte carry before moving it to the GPU pays?
local cu = require("luacuda")
if not cu.gpu() then
  return print("This experiment needs a GPU.")
end

local cpu, gpu = cu.ceilings("cpu"), cu.ceilings(cu.gpu())
local columns = { "device", { "matmul", "rate" }, { "memory", "bandwidth" }, { "link", "bandwidth" } }
print(cu.report({ cpu, gpu }, { title = "The best that each device does", columns = columns }))

local seconds_to_move_a_byte = 1 / gpu.link
local seconds_saved_an_operation = 1 / cpu.matmul - 1 / gpu.matmul
local disturbance = cpu.warning or gpu.warning
if disturbance then
  print(("The work that repays a byte's move is unclear: %s."):format(disturbance))
elseif seconds_saved_an_operation <= 0 then
  print("This GPU multiplies no faster than the CPU, so no move pays.")
else
  local operations = seconds_to_move_a_byte / seconds_saved_an_operation
  print(("At a float32 product's rates, a byte must carry %.0f operations to repay its move."):format(operations))
end
