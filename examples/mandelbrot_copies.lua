-- A GPU draws the Mandelbrot set into a host array. How much of the time is the drawing?
local cu = require("luacuda")
local time, versus = cu.format.time, cu.format.versus
local quick = arg[1] == "--quick"
if not cu.gpu() then
  return print("This experiment needs a GPU.")
end

local function draw(picture)
  return cu.mandelbrot(400, 100, { method = "plain", out = picture })
end

local host = cu.zeros({ 400, 400 }, { dtype = "int32" })
local resident = host:to_device()

local function with_copies()
  local picture = host:to_device()
  draw(picture)
  return picture:copy_to_host({ out = host })
end

local result = cu.compare({
  { "cpu", function() return draw(host) end },
  { "gpu", function() return draw(resident) end },
  { "gpu with copies", with_copies },
}, { title = "400x400 at 100 steps", budget = quick and 0.05 or 0.5 })
print(result)
print(cu.profile(with_copies, { samples = 9, title = "The GPU's time apart" }))

local cpu = result:find({ label = "cpu" })
local gpu = result:find({ label = "gpu" })
local whole = result:find({ label = "gpu with copies" })
print(("The GPU against the CPU: %s; with both copies, %s."):format(versus(gpu, cpu), versus(whole, cpu)))
print(("With no wait its kernel seems to take %s; it runs for %s."):format(time(gpu.issue), time(gpu.gpu)))
