-- The Mandelbrot set, from interpreted Lua to the GPU; then where the GPU's time goes.
local cu = require("luacuda")
local time, versus, quick, gpu = cu.format.time, cu.format.versus, arg[1] == "--quick", cu.gpu()
local size, iterations, budget = 400, 100, quick and 0.05 or 0.5

local draw = cu.jit(function(picture)
  local i, j = cu.index()
  local cx, cy, x, y, pixel = -2 + (j - 1) / size * 3, -1.5 + (i - 1) / size * 3, 0.0, 0.0, 0
  for n = 0, iterations - 1 do
    if x * x + y * y > 100 then break end
    x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, n
  end
  picture[i][j] = pixel
end)
local IN_C = [[void draw(int size, int iterations, int *picture) {
  for (int p = 0; p < size * size; p++) {
    double cx = -2 + (double)(p % size) / size * 3, cy = -1.5 + (double)(p / size) / size * 3, x = 0, y = 0, t;
    for (int n = 0; n < iterations && x * x + y * y <= 100; n++)
      t = x * x - y * y + cx, y = 2 * x * y + cy, x = t, picture[p] = n;
  } }]]

local function rung(label, device, fill)
  local picture = cu.zeros({ size, size }, { dtype = "int32", device = device })
  return { label, function() fill(picture) return picture end }
end
local function in_lua(how) return function(picture) draw[how](draw, { threads = picture.shape }, picture) end end
local function in_c(level)
  local fn = cu.cfunction(IN_C, "draw", { options = { level } })
  return function(picture) fn(size, iterations, picture) end
end
local function built_in(how) return function(out) cu.mandelbrot(size, iterations, { method = how, out = out }) end end

local cases = { rung("interpreted Lua", "cpu", in_lua("interpret")), rung("C, -O0, one thread", "cpu", in_c("-O0")),
  rung("C, -O3, one thread", "cpu", in_c("-O3")) }
for _, device in ipairs(cu.devices()) do
  cases[#cases + 1] = rung("compiled Lua, " .. device, device, in_lua("launch"))
  cases[#cases + 1] = rung("built-in, " .. device, device, built_in("plain"))
  cases[#cases + 1] = rung('built-in "fast", ' .. device, device, built_in("fast"))
end
local ladder, host = {}, cases[1][2]()
for i, case in ipairs(cases) do -- not interleaved: behind a slow rung, threads and clocks fall asleep
  assert(cu.equal(case[2](), host), case[1] .. " draws another picture")
  ladder[i] = cu.timeit(case[2], { budget = budget })
  ladder[i].rung, ladder[i].against = case[1], versus(ladder[i], ladder[1])
end
print(cu.report(ladder, { title = "400x400 at 100 steps", columns = { "rung", "median", "against" } }))
print(("With no -O, C is %s."):format(versus(ladder[2], ladder[3])))
local folder = arg[quick and 2 or 1]
if folder then cu.imsave(folder .. "/mandelbrot.png", host, { colormap = "hot", scale = "log" }) end
if not gpu then return print("GPU cases left out: " .. cu.info().no_gpu) end

local function with_copies()
  cu.mandelbrot(size, iterations, { method = "plain", out = host:to_device() }):copy_to_host({ out = host })
end
local whole, on_cpu, on_gpu = cu.timeit(with_copies, { budget = budget }), ladder[5], ladder[8]
local title = "The GPU's time apart, for a kernel that is handed a host array"
print(cu.profile(with_copies, { samples = 9, title = title }))
print(("Against the CPU the GPU is %s, and with both copies %s."):format(
  versus(on_gpu, on_cpu), versus(whole, on_cpu)))
print(("With no wait its kernel seems to take %s; it runs for %s."):format(time(on_gpu.issue), time(on_gpu.gpu)))
