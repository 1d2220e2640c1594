-- The Mandelbrot set, from interpreted Lua to the GPU: what does each rung of the ladder gain?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local folder = arg[quick and 2 or 1]
local SIZE, ITERATIONS = 400, 100

local draw = cu.jit(function(picture)
  local i, j = cu.index()
  local cx = -2 + (j - 1) / SIZE * 3
  local cy = -1.5 + (i - 1) / SIZE * 3
  local x, y, pixel = 0.0, 0.0, 0
  for n = 0, ITERATIONS - 1 do
    if x * x + y * y > 100 then break end
    x, y = x * x - y * y + cx, 2 * x * y + cy
    pixel = n
  end
  picture[i][j] = pixel
end)

local IN_C = [[
void draw(int size, int iterations, int *picture) {
  for (int i = 0; i < size; i++) {
    for (int j = 0; j < size; j++) {
      double cx = -2 + (double)j / size * 3;
      double cy = -1.5 + (double)i / size * 3;
      double x = 0, y = 0;
      for (int n = 0; n < iterations && x * x + y * y <= 100; n++) {
        double next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
        picture[i * size + j] = n;
      }
    }
  }
}]]

local expected = cu.mandelbrot(SIZE, ITERATIONS)
local rungs = {}

-- Rungs do not take turns, as in cu.compare: behind a slow one, threads and clocks fall asleep.
local function add_rung(label, device, fill)
  local picture = cu.zeros(expected.shape, { dtype = "int32", device = device })
  local timing = cu.timeit(function() fill(picture) end, { budget = quick and 0.05 or 0.5 })
  assert(cu.equal(picture:copy_to_host(), expected), label .. " draws another picture")
  timing.label = label
  table.insert(rungs, timing)
end

add_rung("interpreted Lua", "cpu", function(picture) draw:interpret({ threads = picture.shape }, picture) end)
for _, level in ipairs({ "-O0", "-O3" }) do
  local draw_in_c = cu.cfunction(IN_C, "draw", { options = { level } })
  add_rung("C on one thread, " .. level, "cpu", function(picture) draw_in_c(SIZE, ITERATIONS, picture) end)
end
for _, device in ipairs(cu.devices()) do
  add_rung("compiled Lua, " .. device, device, draw:bind({ threads = expected.shape }))
  for _, method in ipairs({ "plain", "fast" }) do
    add_rung(("built-in %s, %s"):format(method, device), device, function(picture)
      cu.mandelbrot(SIZE, ITERATIONS, { method = method, out = picture })
    end)
  end
end

local ladder = cu.report(rungs, { title = "400x400 at 100 steps", columns = { "label", "median" } })
print(ladder)
if folder then
  cu.imsave(folder .. "/mandelbrot.png", expected, { colormap = "hot", scale = "log" })
end

local function conclude(label, baseline)
  local ratio = cu.format.versus(ladder:find({ label = label }), ladder:find({ label = baseline }))
  print(("%s against %s: %s."):format(label, baseline, ratio))
end
conclude("C on one thread, -O0", "C on one thread, -O3")
conclude("compiled Lua, cpu", "interpreted Lua")
if cu.gpu() then
  conclude("compiled Lua, " .. cu.gpu(), "compiled Lua, cpu")
end
