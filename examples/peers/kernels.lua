-- The Lua kernels that bench.py times. kernels.cu and kernels_numba.py have the same ones, with the same arguments.
local cu = require("luacuda")

local bodies = {}

function bodies.mandelbrot(out, iterations)
  local i, j = cu.index()
  local cx, cy = -2 + (j - 1) / #out * 3, -1.5 + (i - 1) / #out * 3
  local x, y, pixel = 0.0, 0.0, 0
  for step = 0, iterations - 1 do
    if x * x + y * y > 100 then break end
    x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, step
  end
  out[i][j] = pixel
end

function bodies.heat(out, u)
  local i, j = cu.index()
  if i > 1 and i < #u and j > 1 and j < #u[i] then
    out[i][j] = u[i][j] + 0.2 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j])
  end
end

function bodies.convolution(out, image, weights)
  local i, j = cu.index()
  local total = 0
  for down = 1, #weights do
    for across = 1, #weights[down] do
      total = total + weights[down][across] * image[i + down - 1][j + across - 1]
    end
  end
  out[i][j] = total
end

local function normal_cdf(x)
  local k = 1 / (1 + 0.2316419 * math.abs(x))
  local series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
  local tail = 0.3989422804014327 * math.exp(-0.5 * x * x) * series
  return x > 0 and 1 - tail or tail
end

function bodies.black_scholes(out, prices, strikes, years)
  local i = cu.index()
  local price, strike, time = 5 + 25 * prices[i], 1 + 99 * strikes[i], 0.25 + 10 * years[i]
  local rate, volatility = 0.02, 0.3
  local spread = volatility * math.sqrt(time)
  local d = (math.log(price / strike) + (rate + 0.5 * volatility * volatility) * time) / spread
  out[i] = price * normal_cdf(d) - strike * math.exp(-rate * time) * normal_cdf(d - spread)
end

function bodies.interpolation(out, x, curve)
  local i = cu.index()
  local place = x[i] * (#curve - 2)
  local below = math.floor(place)
  out[i] = curve[below + 1] + (place - below) * (curve[below + 2] - curve[below + 1])
end

function bodies.monte_carlo(out, darts)
  local hits = 0
  for _ = 1, darts do
    local x, y = math.random(), math.random()
    if x * x + y * y < 1 then hits = hits + 1 end
  end
  out[cu.index()] = 4 * hits / darts
end

function bodies.histogram(out, x)
  cu.atomic_add(out, math.floor(x[cu.index()] * #out) + 1, 1)
end

function bodies.gravity(out, x, y, mass)
  local i = cu.index()
  local pull = 0
  for j = 1, #x do
    local dx, dy = x[j] - x[i], y[j] - y[i]
    local squared = dx * dx + dy * dy + 0.01
    pull = pull + mass[j] * dx / (squared * math.sqrt(squared))
  end
  out[i] = pull
end

local tile = 32

function bodies.tiled_product(out, a, b)
  local x, y = cu.thread_index()
  local column, row = cu.index()
  local a_tile, b_tile = cu.shared({ tile, tile }, a.dtype), cu.shared({ tile, tile }, b.dtype)
  local total = 0
  for start = 0, #b - 1, tile do
    a_tile[y][x] = row <= #a and start + x <= #b and a[row][start + x] or 0
    b_tile[y][x] = column <= #b[1] and start + y <= #b and b[start + y][column] or 0
    cu.barrier()
    for step = 1, tile do
      total = total + a_tile[y][step] * b_tile[step][x]
    end
    cu.barrier()
  end
  if row <= #out and column <= #out[1] then out[row][column] = total end
end

-- Gives a function that runs a kernel into `out`, and returns that.
return function(name, out, ...)
  local kernel, arguments = cu.jit(bodies[name], { fma = true, name = name }), { ... }
  local config = { threads = name == "histogram" and #arguments[1] or out.shape }
  if name == "tiled_product" then
    config = { grid = { (out.shape[2] + tile - 1) // tile, (#out + tile - 1) // tile }, block = { tile, tile } }
  end
  return function()
    if name == "histogram" then out:fill(0) end
    kernel:launch(config, out, table.unpack(arguments))
    return out
  end, kernel, config
end
