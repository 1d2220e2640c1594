-- A GPU's elementwise work on views large enough to be cut into parts and bands, against the CPU's.
local cu = require("luacuda")
local support = require("spec.support")

local it_on_gpu = support.it_on("cuda:0", it, pending)

local function check(work, ...)
  local moved = {}
  for i, array in ipairs({ ... }) do
    moved[i] = array:to_device()
  end
  assert.is_true(cu.equal(work(table.unpack(moved)), work(...)))
end

local function whole(shape, dtype)
  return cu.randint(0, 100, shape):astype(dtype)
end

describe("a large strided map", function()
  before_each(function()
    cu.seed(3)
  end)

  for _, dtype in ipairs({ "uint8", "float32", "int64", "complex128" }) do
    it_on_gpu("reads a transposed input with any remainder of a band in " .. dtype, function()
      for _, columns in ipairs({ 1024, 1025, 1039 }) do
        local a, b = whole({ 1031, columns }, dtype), whole({ columns, 1031 }, dtype)
        check(function(x, y) return x + y.T end, a, b)
        check(function(_, y) return y.T * 2 end, a, b)
        check(function(x, y) return cu.add(x, y.T, { out = x }) end, a, b) -- each is added once
      end
      check(function(x) return x:transpose({ 3, 1, 2 }) + 1 end, whole({ 7, 301, 523 }, dtype))
    end)

    it_on_gpu("covers each place once, whichever axis is cut, in " .. dtype, function()
      for _, shape in ipairs({ { 2, 1001 }, { 1001, 3 }, { 5, 9 }, { 67, 2, 5 }, { 3, 65, 7 }, { 9 } }) do
        check(function(x, y) return cu.add(x, y:flip(), { out = x }) end, whole(shape, dtype), whole(shape, dtype))
      end
    end)

    it_on_gpu("converts inputs of each size to " .. dtype, function()
      for _, other in ipairs({ "bool", "int8", "float16", "int32", "float64", "complex64" }) do
        check(function(x, y) return x + y end, whole({ 37, 41 }, dtype), whole({ 37, 1 }, other))
      end
    end)
  end
end)
