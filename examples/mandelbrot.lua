-- The Mandelbrot set, from interpreted Lua to the GPU; then where the GPU's time goes.
local cu = require("luacuda")
local time, quick, gpu = cu.format.time, arg[1] == "--quick", cu.gpu()
local size, iterations, budget = 400, 100, quick and 0.05 or 0.5

local function in_lua()
  local picture = {}
  for i = 0, size - 1 do
    picture[i + 1] = {}
    for j = 0, size - 1 do
      local cx, cy, x, y, pixel = -2 + j / size * 3, -1.5 + i / size * 3, 0.0, 0.0, 0
      for n = 0, iterations - 1 do
        if x * x + y * y > 100 then break end
        x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, n
      end
      picture[i + 1][j + 1] = pixel
    end
  end
  return picture
end
local function built_in(options) return function() return cu.mandelbrot(size, iterations, options) end end

-- Apart from the rest: between samples this slow, threads and clocks would fall asleep.
local lua, cases = cu.timeit(in_lua, { budget = budget }), {}
for _, method in ipairs({ "plain", "fast" }) do
  for _, device in ipairs(cu.devices()) do
    cases[#cases + 1] = { method .. ", " .. device, built_in({ method = method, device = device }) }
  end
end
local ladder, host = cu.compare(cases, { title = "The built-in, 400x400 at 100 steps", budget = budget }), cases[1][2]()
assert(cu.equal(cu.array(in_lua()), host), "Lua draws another picture")
print(ladder)
print(("Lua takes %s: vectors and threads are %s."):format(time(lua.median),
  cu.format.versus(ladder[1].median, lua.median)))
local folder = arg[quick and 2 or 1]
if folder then cu.imsave(folder .. "/mandelbrot.png", host, { colormap = "hot", scale = "log" }) end
if not gpu then return print("GPU cases left out: " .. cu.info().no_gpu) end

local function with_copies() -- as a kernel that is handed a host array needs
  local there <close> = host:to_device()
  built_in({ method = "plain", out = there })():copy_to_host({ out = host })
end
local whole = cu.timeit(with_copies, { budget = budget })
print(cu.profile(with_copies, { title = "The GPU's time apart" }))
print(("The GPU is %s than the CPU, and %s with both copies."):format(
  cu.format.versus(ladder[2].median, ladder[1].median), cu.format.versus(whole.median, ladder[1].median)))
print(("Timed with no wait the kernel seems to take %s: that is its launch. It runs for %s."):format(
  time(ladder[2].issue), time(ladder[2].gpu)))
