-- Arbitrary values for calls.lua. A number is small, or so large that no work of that size can start.
local cu = require("luacuda")

local values = {}

local function pick(list) return list[math.random(#list)] end
values.pick = pick

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local SMALL = { 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, -1, -1, -2, 2.0 }
local NUMBERS = { 0.5, -0.0, 9, 17, 64, -129, 1e-320, 0 / 0, 1 / 0, -1 / 0, 1e308, 1 << 40, -1 << 40, 1 << 62, 2 ^ 63 }
table.move({ math.maxinteger, math.mininteger }, 1, 2, #NUMBERS + 1, NUMBERS)
local COMPLEX = { cu.complex(0, 0), cu.complex(2, 0), cu.complex(-1, 0.5), cu.complex(1e308, 0 / 0) }
local DTYPES = require("spec.support.reference").dtypes
local STRINGS = words([[cpu cuda cuda:0 cuda:99 cuda:-1 split tf32 plain gray log n median time device shape T sum
  launch a.npy a.png r.csv r.json r.md r.svg r.html r.trace.json . no/such/a.npy %s%n 12345678 sm_1 f real imag
  dots direct blas packed tiled digits]])
table.move({ "", "\0", "a\0b", "\xff\xfe", ("long"):rep(3000) }, 1, 5, #STRINGS + 1, STRINGS)
local KEYS = words([[out out dtype dtype device like pinned async seed precision region method axis axis keepdims ddof
  rtol atol grid block threads shared defines options check fma budget loops samples cold flops bytes title over case
  stop rank transfers operands sizes columns by from to where colormap scale n median low high algorithm]])

-- What earlier calls returned.
values.arrays, values.objects = {}, {}

function values.array()
  if #values.arrays > 0 and math.random(5) > 1 then
    return pick(values.arrays)
  end
  local shape = {}
  for axis = 1, pick({ 0, 1, 1, 2, 2, 2, 3, 8 }) do
    shape[axis] = pick({ 0, 1, 2, 2, 2, 2, 3, 3 })
  end
  local array = cu.randint(-3, 3, shape, { device = pick(cu.devices()) }):astype(pick(DTYPES))
  if array.dtype:find("complex") then
    array.imag = cu.randint(-3, 3, shape, { device = array.device })
  end
  values.keep(array)
  return array
end

function values.keep(value)
  if cu.is_array(value) then
    local is_live, size = pcall(function() return value.size end)
    values.arrays[math.min(#values.arrays + 1, math.random(24))] = is_live and size <= 2000 and value or cu.ones(2)
  elseif type(value) == "function" or type(value) ~= "string" and getmetatable(value) then
    values.objects[math.min(#values.objects + 1, math.random(24))] = value
  end
end

local function free_one() values.array():free() end

local FUNCTIONS = {
  function() end,
  function() return values.array() + 1 end,
  function(a) a[cu.index()] = 1 end,
  function(x, y) return x + y end,
  function(x) return x // 0 end,
  function() return function() return 1 end end,
  function() error("mine") end,
  function() error(setmetatable({}, { __name = "mine" })) end,
  function() coroutine.yield() end,
  free_one,
  function() collectgarbage() end,
  cu.add,
  cu.sum,
}

local any

-- A table whose every metamethod frees an array.
local function treacherous(contents)
  local function after_freeing(result)
    return function()
      free_one()
      return result
    end
  end
  return setmetatable(contents, {
    __index = after_freeing(nil),
    __len = after_freeing(2),
    __call = after_freeing(1),
    __eq = after_freeing(true),
    __tostring = after_freeing("text"),
    __gc = after_freeing(nil),
  })
end

local function list_of(make, depth)
  local list = {}
  for i = 1, pick({ 0, 1, 1, 2, 2, 2, 3, 4, 9 }) do
    list[i] = make(depth - 1)
  end
  return list
end

function values.options(depth)
  local options = {}
  for _ = 1, math.random(2) do
    options[pick(KEYS)] = any(depth - 1)
  end
  return options
end

local LEAVES = {
  values.array,
  values.array,
  values.array,
  function() return pick(SMALL) end,
  function() return pick(SMALL) end,
  function() return pick(NUMBERS) end,
  function() return pick(COMPLEX) end,
  function() return pick(DTYPES) end,
  function() return pick(STRINGS) end,
  function() return pick(FUNCTIONS) end,
  function() return values.objects[math.random(24)] end,
  function() return pick({ true, false, io.stdout, coroutine.create(print), debug.upvalueid(pick, 1) }) end,
}

local TABLES = {
  values.options,
  function(depth) return list_of(LEAVES[4], depth) end,
  function(depth) return list_of(any, depth) end,
  function(depth) return list_of(pick({ values.array, values.options }), depth) end,
  function(depth) return treacherous(list_of(LEAVES[4], depth)) end,
  function() return { 0, pick(NUMBERS) } end,
  function()
    local cycle = {}
    cycle[1], cycle.n = cycle, cycle
    return cycle
  end,
}

function any(depth) return pick(depth > 0 and math.random(3) == 1 and TABLES or LEAVES)(depth) end
values.any = any

-- A copy of `value` with one part changed.
function values.mutate(value)
  if type(value) ~= "table" or getmetatable(value) or math.random(6) == 1 then
    return cu.is_array(value) and math.random(4) > 1 and values.array() or any(2)
  end
  local copy, keys = {}, { pick(KEYS), #value + 1 }
  for key, entry in pairs(value) do
    copy[key], keys[#keys + 1] = entry, key
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end) -- the same for each seed
  local key = pick(keys)
  copy[key] = values.mutate(copy[key])
  return copy
end

return values
