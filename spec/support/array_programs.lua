-- Seeded random programs of array operations, with views, aliases, writes in place, reads into Lua and errors.
--
-- A program makes its choices as it runs, from its seed and the shapes that it meets, so it is the same program
-- compiled or not. Floats are rounded to small integers before they are added up, which makes every order exact.
local cu = require("luacuda")

local DTYPES = {
  "float32", "float32", "float32", "float64", "float64", "int32", "int64", "uint8", "bool", "float16", "bfloat16",
  "int8", "int16", "uint16", "uint32", "uint64", "complex64", "complex128",
}
local UNARY = { "neg", "abs", "sqrt", "exp", "log", "sin", "tanh", "floor", "round", "isnan", "bnot", "conj", "angle" }
local BINARY = { "add", "add", "sub", "mul", "mul", "div", "maximum", "minimum", "lt", "ge", "eq", "mod", "idiv", "pow",
  "band", "bxor", "shl", "complex" }
local REDUCTIONS = { "sum", "sum", "mean", "max", "min", "argmax", "argmin", "any", "all", "norm" }
local NUMBERS = { 0, 1, 2, -1, 3, 0.5, -2.25, 1e-3, 300, true }
local EXTENTS = {
  small = { 1, 2, 3, 4, 5, 7, 8, 16, 33, 40 },
  large = { 3, 12, 64, 130, 257, 600, 1024, 20000, 70001 },
}
local MOST_ELEMENTS = { small = 4000, large = 1500000 }

local Run = {}
Run.__index = Run

function Run:number(most)
  self.state = self.state * 6364136223846793005 + 1442695040888963407
  return (self.state >> 33) % most + 1
end

function Run:pick(list) return list[self:number(#list)] end

function Run:shape()
  local shape, size = {}, 1
  for axis = 1, self:pick({ 0, 1, 1, 2, 2, 2, 2, 3, 3 }) do
    local extent = self:pick(self.extents)
    shape[axis] = size * extent <= self.most and extent or 2
    size = size * shape[axis]
  end
  return shape
end

-- Mostly one of the latest, so that chains grow.
function Run:array()
  local count = #self.arrays
  return self.arrays[count + 1 - self:number(self:number(3) == 1 and count or math.min(count, 3))]
end

local function broadcast_size(a, b)
  local size, one, other = 1, a.shape, b.shape
  for back = 0, math.max(#one, #other) - 1 do
    local m, n = one[#one - back] or 1, other[#other - back] or 1
    if m ~= n and m ~= 1 and n ~= 1 then
      return math.huge
    end
    size = size * (m == 1 and n or m)
  end
  return size
end

-- An array that broadcasts with `a`, or with `fits` to it; else a number.
function Run:partner(a, fits)
  for _ = 1, self:number(5) == 1 and 0 or 6 do
    local other = self:array()
    local size = broadcast_size(a, other)
    if size <= self.most and (not fits or size == a.size and other.ndim <= a.ndim) then
      return other
    end
  end
  return self:pick(NUMBERS)
end

function Run:axis(a) return self:number(math.max(a.ndim, 1)) end

local function exact(a)
  if a.dtype:find("complex") then
    return cu.complex(exact(a.real), exact(a.imag))
  end
  return a.dtype:find("float") and cu.round(cu.where(cu.lt(cu.abs(a), 50), a, 1)) + 0 or cu.clip(a, 0, 1000)
end

local STEPS = {}
local function step(weight, fn)
  for _ = 1, weight do
    STEPS[#STEPS + 1] = fn
  end
end

step(4, function(run, a) return cu[run:pick(UNARY)](a) end)
step(10, function(run, a) return cu[run:pick(BINARY)](a, run:partner(a)) end)
step(1, function(run, a) return cu.where(cu.ne(a, 1), run:partner(a, true), run:partner(a, true)) end)
step(2, function(run, a) return a:astype(run:pick(DTYPES)) end)
step(1, function(_, a) return a:copy() end)
step(1, function(_, a) return a.T end)
step(1, function(run, a) return a[run:pick({ "real", "imag" })] end)
step(1, function(run, a) return a:unsqueeze(run:number(a.ndim + 1)) end)
step(1, function(run, a) return a:select(run:axis(a), run:pick({ 1, -1, 2 })) end)
step(1, function(run, a) return a:reshape(run:pick({ { -1 }, { 2, -1 }, { -1, 4 } })) end)
step(1, function(run, a)
  local axis = run:axis(a)
  return a:slice(axis, table.unpack(run:pick({ { -1, 1, -1 }, { 1, -1, 2 }, { 2, 1 } })))
end)
step(2, function(run, a)
  local axis = run:axis(a)
  return a:slice(axis, 2, -1) - a:slice(axis, 1, -2)
end)
step(1, function(run, a)
  local row = a:reshape({ -1 })
  row = row:slice(1, 1, math.min(#row, math.floor(run.most ^ 0.5)))
  return row:unsqueeze(2) * row
end)
step(3, function(run, a)
  local name, terms = run:pick(REDUCTIONS), exact(a)
  local axis = run:pick({ run:axis(a), run:axis(a), -1, { 1, -1 }, false }) or nil
  return terms[name](terms, { axis = axis, keepdims = not axis or run:number(2) == 1 })
end)
step(3, function(run, a)
  local terms, options = exact(a), { axis = run:axis(a), keepdims = true }
  return cu.sub(terms, cu.abs(terms[run:pick(REDUCTIONS)](terms, options)) * 2)
end)
step(1, function(_, a) return cu.vecdot(exact(a), exact(a * 2), { axis = -1 }) end)
step(1, function(run, a)
  local options = { device = a.device, dtype = run:pick({ "float32", "float64", "float16", "complex64" }) }
  return run:pick({ cu.rand, cu.randn, cu.ones })(a.shape, options)
end)
step(1, function(run, a)
  local axis = run:axis(a)
  local extent = a.shape[axis] or 1
  return a:take(cu.randint(1, extent, run:pick({ 1, 5, extent }), { device = a.device }), { axis = axis })
end)
step(1, function(run, a) return a.size < run.most // 2 and cu.concat({ a, a * 2 }, { axis = run:axis(a) }) or nil end)
step(1, function(_, a)
  return a.ndim == 2 and a.size < 3000 and cu.matmul(cu.ne(a, 0) * 1, cu.ne(a.T, 1) * 1) or nil
end)
step(4, function(run, a)
  local other = run:partner(a)
  return run:pick({ a + other, other - a, a * other, other / a })
end)
step(3, function(run, a) return a:assign(run:partner(a, true)) end)
step(2, function(run, a) return cu.add(a, run:partner(a, true), { out = a }) end)
step(2, function(run, a)
  local axis = run:axis(a)
  a:slice(axis, 2, -1):assign(a:slice(axis, 1, -2) * run:pick({ 1, 2 }))
end)
step(1, function(run, a) a[run:pick({ 1, -1 })] = run:pick(NUMBERS) end)
step(1, function(run, a) run.log[#run.log + 1] = tostring(exact(a):sum()) end)
step(1, function(run, a) run.log[#run.log + 1] = tostring(cu.ne(a:reshape({ -1 }), 1)[1]) end)

-- Returns the arrays that a program starts from, and the program, which takes copies of them.
return function(seed, scale, device)
  local function start()
    return setmetatable({ state = seed, most = MOST_ELEMENTS[scale], extents = {}, log = {} }, Run)
  end
  local function choose_extents(run)
    for i = 1, 3 do
      run.extents[i] = run:pick(EXTENTS[scale])
    end
    return run
  end
  local maker, inputs = choose_extents(start()), {}
  local shape = maker:shape()
  for i = 1, 3 do
    local values = cu.randn(i == 1 and maker:shape() or shape, { seed = seed + i }) * 4
    inputs[i] = values:astype(maker:pick(DTYPES)):to_device(device)
  end
  return inputs, function(...)
    local run = choose_extents(start())
    run.arrays = { ... }
    for _ = 1, run:pick({ 4, 8, 16, 30 }) do
      local ok, result = pcall(run:pick(STEPS), run, run:array())
      run.arrays[#run.arrays + 1] = ok and result or nil
      run.log[#run.log + 1] = not ok and result or nil
    end
    if run:number(10) == 1 then
      error(table.concat(run.log, "\n"), 0)
    end
    return table.concat(run.log, "\n"), run.arrays[#run.arrays], run:array(), run:array()
  end
end
