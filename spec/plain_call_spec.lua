-- Calls on contiguous arrays of one shape and dtype take a shorter way, which must change nothing.
local cu = require("luacuda")
local core = require("luacuda.core")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

-- What a call gives, or why it is refused.
local function outcome(fn, ...)
  local ok, result = pcall(fn, ...)
  return ok and { result.dtype, result.shape, layouts.values(result) } or result
end

local function assert_alike(general, plain, what)
  if type(general) == "string" then
    return assert.equal(general, plain, what)
  end
  assert.same({ general[1], general[2] }, { plain[1], plain[2] }, what)
  reference.check(plain[3], general[3], what)
end

local function spread(a) return cu.stack({ a, a }, { axis = -1 }):select(-1, 1) end

describe("a plain call", function()
  it("gives what one on strided arrays does, for every function and dtype", function()
    math.randomseed(1)
    for _, dtype in ipairs(reference.dtypes) do
      local a = layouts.random({ 2, 9 }, dtype, "cpu", "contiguous")
      local b = layouts.random({ 2, 9 }, dtype, "cpu", "contiguous")
      for _, entry in ipairs(core.elementwise_functions()) do
        if entry.inputs <= 2 then
          local fn, is_binary = cu[entry.name], entry.inputs == 2
          assert_alike(outcome(fn, spread(a), is_binary and spread(b) or nil), outcome(fn, a, is_binary and b or nil),
            entry.name .. " of " .. dtype)
        end
      end
    end
  end)

  it("treats a number as any other call does", function()
    for _, dtype in ipairs({ "float16", "float32", "float64", "int8" }) do
      local a = cu.array({ 0, 2 ^ -10, 3, -100 }):astype(dtype)
      for _, number in ipairs({ 0, -0.0, 3, 0.1, 1e-42, 1e40, (1 << 53) + 1, true, cu.complex(1, 2) }) do
        for _, name in ipairs({ "add", "sub", "mul", "div", "pow" }) do
          local what = ("%s of %s and %s"):format(name, dtype, number)
          assert_alike(outcome(cu[name], spread(a), number), outcome(cu[name], a, number), what)
          assert_alike(outcome(cu[name], number, spread(a)), outcome(cu[name], number, a), what)
        end
      end
    end
  end)

  support.each_device(it, pending, function(device, it)
    it("takes 0-d and empty arrays, and is recorded", function()
      local array, gives = support.arrays_on(device)
      local one, a = array(1.5), array({ 0.5, 2 })
      gives("float64", 3, one + one)
      assert.same({ 0, 3 }, (cu.zeros({ 0, 3 }, { device = device }) * 2).shape)
      local graph = cu.capture(function() return a * a + 1 end)
      a:fill(3)
      gives("float64", { 10, 10 }, graph())
    end)
  end)
end)
