-- Whole programs of array operations, for cu.compile. programs.py has the same for the peers.
local cu = require("luacuda")

local programs = {}
local ROWS, COLUMNS = { axis = -1, keepdims = true }, { axis = 1, keepdims = true }

function programs.unit_rows(x)
  return x / cu.sqrt((x * x):sum(ROWS))
end

function programs.layer_norm(x, gain, bias)
  local centred = x - x:mean(ROWS)
  local variance = (centred * centred):mean(ROWS)
  return centred / cu.sqrt(variance + 1e-5) * gain + bias
end

function programs.softmax(x)
  local weights = cu.exp(x - x:max(ROWS))
  return weights / weights:sum(ROWS)
end

function programs.standardise(x)
  return (x - x:mean(COLUMNS)) / x:std(COLUMNS)
end

local function normal_share(x)
  return 0.5 * (1 + cu.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
end

function programs.call_option(a, b, c)
  local price, strike, years = 20 + 80 * a, 20 + 80 * b, 0.25 + 2 * c
  local spread = 0.3 * cu.sqrt(years)
  local upper = (cu.log(price / strike) + 0.065 * years) / spread
  return price * normal_share(upper) - strike * cu.exp(-0.02 * years) * normal_share(upper - spread)
end

function programs.adam(weights, gradient, mean, square)
  mean = 0.9 * mean + 0.1 * gradient
  square = 0.999 * square + 0.001 * gradient * gradient
  return weights - 0.01 * mean / (cu.sqrt(square) + 1e-8), mean, square
end

-- The inside of a picture, moved by up to one row and one column.
local function shifted(picture, down, right)
  return picture:slice({ { 2 + down, -2 + down }, { 2 + right, -2 + right } })
end

function programs.heat(u)
  local around = shifted(u, -1, 0) + shifted(u, 1, 0) + shifted(u, 0, -1) + shifted(u, 0, 1)
  local centre = shifted(u, 0, 0)
  return centre + 0.2 * (around - 4 * centre)
end

function programs.edges(p)
  local across = shifted(p, -1, 1) + 2 * shifted(p, 0, 1) + shifted(p, 1, 1)
    - shifted(p, -1, -1) - 2 * shifted(p, 0, -1) - shifted(p, 1, -1)
  local down = shifted(p, 1, -1) + 2 * shifted(p, 1, 0) + shifted(p, 1, 1)
    - shifted(p, -1, -1) - 2 * shifted(p, -1, 0) - shifted(p, -1, 1)
  return cu.sqrt(across * across + down * down)
end

function programs.gravity(positions, masses)
  local apart = positions:unsqueeze(1) - positions:unsqueeze(2)
  local squared = (apart * apart):sum({ axis = -1 }) + 0.01
  local pull = masses / (squared * cu.sqrt(squared))
  return (apart * pull:unsqueeze(3)):sum({ axis = 2 })
end

function programs.nearest_centre(points, centres)
  local apart = points:unsqueeze(2) - centres
  return (apart * apart):sum({ axis = -1 }):min({ axis = -1 })
end

function programs.density(places, samples)
  local apart = (places:unsqueeze(2) - samples) * 20
  return cu.exp(-0.5 * apart * apart):mean({ axis = -1 })
end

function programs.pendulums(angle, speed)
  for _ = 1, 40 do
    speed = speed - 0.01 * (cu.sin(angle) + 0.1 * speed)
    angle = angle + 0.01 * speed
  end
  return angle, speed
end

function programs.diffusion(u)
  for _ = 1, 30 do
    local middle = u:slice(1, 2, -2)
    u = middle + 0.25 * (u:slice(1, 1, -3) - 2 * middle + u:slice(1, 3, -1))
  end
  return u
end

function programs.perceptron(x, first, bias, second)
  local hidden = cu.tanh(cu.matmul(x - 0.5, first) * 0.2 + bias)
  return programs.softmax(cu.matmul(hidden, second) * 0.1)
end

function programs.recurrent(state, weights, bias)
  for _ = 1, 12 do
    state = 0.5 * state + 0.5 * cu.tanh(cu.matmul(state, weights) * 0.02 - bias)
  end
  return state
end

return programs
