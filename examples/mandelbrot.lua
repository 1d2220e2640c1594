-- The Mandelbrot set, from interpreted Lua to the GPU; then where the GPU's time goes.
local cu = require("luacuda")
local time, versus = cu.format.time, cu.format.versus
local quick, gpu = arg[1] == "--quick", cu.gpu()
local size, iterations = 400, 100

local function in_lua()
  local picture = {}
  for i = 0, size - 1 do
    for j = 0, size - 1 do
      local cx, cy, x, y, pixel = -2 + j / size * 3, -1.5 + i / size * 3, 0.0, 0.0, 0
      for n = 0, iterations - 1 do
        if x * x + y * y > 100 then break end
        x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, n
      end
      picture[i * size + j + 1] = pixel
    end
  end
  return picture
end
local function built_in(options) return function() return cu.mandelbrot(size, iterations, options) end end

local expected, rows = cu.array(in_lua()):reshape({ size, size }), {}
local function measure(case, fn)
  assert(cu.equal(cu.array(fn()):reshape({ size, size }), expected), case .. " draws another picture")
  local row = cu.timeit(fn, { budget = quick and 0.05 or 0.5 })
  rows[#rows + 1], row.case = row, case
  row["against Lua"] = versus(row.median, rows[1].median)
  return row
end

measure("interpreted Lua", in_lua)
local on_cpu = measure("built-in, cpu", built_in({ method = "plain" }))
local on_gpu = gpu and measure("built-in, " .. gpu, built_in({ method = "plain", device = gpu }))
for _, device in ipairs(cu.devices()) do measure('"fast" method, ' .. device, built_in({ device = device })) end
print(cu.report(rows,
  { title = "Mandelbrot, 400x400 at 100 iterations", columns = { "case", "median", "against Lua" } }))
local path = (arg[quick and 2 or 1] or ".") .. "/mandelbrot.png"
cu.imsave(path, expected, { colormap = "hot", scale = "log" })
print("The picture is in " .. path)
if not gpu then
  return print(
    ("\nVectors and threads are %s than Lua. GPU cases left out: %s"):format(on_cpu["against Lua"], cu.info().no_gpu))
end

-- A kernel that is handed a host array needs it copied there and back.
local host = expected:astype("int32")
local there = host:to_device()
local draw = built_in({ method = "plain", out = there })
rows = {}
local upload = measure("upload", function() return host:to_device({ out = there }) end)
local kernel = measure("kernel", draw)
local download = measure("download", function() return there:copy_to_host({ out = host }) end)
local whole =
  measure("all three", function() host:to_device({ out = there }) return draw():copy_to_host({ out = host }) end)
print(cu.report(rows,
  { title = "\nThe GPU's time apart (issue: no wait)", columns = { "case", "issue", "median", "gpu" } }))
print(("\nThe GPU is %s than the CPU, and %s with both copies, which take %.0f%% of that time."):format(
  versus(on_gpu.median, on_cpu.median), versus(whole.median, on_cpu.median),
  100 * (upload.median + download.median) / (upload.median + kernel.median + download.median)))
print(("Timed with no wait the kernel seems to take %s: that is its launch. It runs for %s."):format(
  time(kernel.issue), time(kernel.gpu)))
