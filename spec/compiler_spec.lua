-- Seeded random programs on every back end. PROGRAMS=first,last runs others.
local cu = require("luacuda")
local random_program = require("spec.support.programs")
local reference = require("spec.support.reference")
local support = require("spec.support")

local COUNT = 75 -- indexes: no whole number of vectors
local first, last = (os.getenv("PROGRAMS") or "1,9"):match("(%d+),(%d+)")

local SPACE, BLOCKS = { threads = COUNT }, { grid = 3, block = COUNT // 3 }
local INTERPRETED = { run = "interpret", config = SPACE }
local SCALAR, LANES = { config = SPACE, lanes = false }, { config = SPACE, lanes = true }

local function inputs_for(seed, float_dtype)
  local shifts = cu.range(0, COUNT - 1) % 64
  local integers = cu.randint(math.mininteger, math.maxinteger, { 2, COUNT }, { seed = seed }) // (1 << shifts)
  local floats = cu.randn({ 2, COUNT }, { seed = seed }) * 10
  floats[1]:slice(1, 1, 6):assign({ 0, -0.0, math.huge, 0 / 0, 2 ^ 63, 3 })
  return { integers, floats:astype(float_dtype), cu.randint(-50, 50, { 40 }, { seed = seed, dtype = "int32" }) }
end

-- An error's line, and any index that it names. Lua words a division by zero in its own way, and before 5.4.5 gives it
-- an earlier line.
local function essence(message)
  if message:find("division by zero") or message:find("attempt to perform 'n") then
    return "division by zero"
  end
  return ("%s %s"):format(message:match("program %d+:%d+") or message, message:match("index .*"))
end

-- What a back end makes of a program: its outputs, or its error.
local function outcome(program, inputs, way)
  local kernel = cu.jit(function(integers, floats, t, rows, i_out, x_out)
    local n = cu.index()
    local i, x, m = program(n, integers[1][n], integers[2][n], floats[1][n], floats[2][n], t, rows[n])
    i_out[1][n], i_out[2][n], x_out[1][n], x_out[2][n] = i, m * 3, x, m
  end, { lanes = way.lanes })
  local arguments = { table.unpack(inputs) }
  arguments[4], arguments[5] = cu.zeros({ COUNT, 8 }, { dtype = "int16" }), cu.zeros({ 2, COUNT }, { dtype = "int64" })
  arguments[6] = cu.zeros({ 2, COUNT })
  for i, array in ipairs(arguments) do
    arguments[i] = array:to_device(way.device or "cpu")
  end
  if way.lanes then
    assert.is_nil(kernel:describe(way.config, table.unpack(arguments)).scalar_because)
  end
  cu.seed(5)
  local ok, message = pcall(function()
    kernel[way.run or "launch"](kernel, way.config, table.unpack(arguments))
    cu.sync()
  end)
  if not ok then
    return essence(message)
  end
  return { arguments[4]:totable(), arguments[5]:totable(), arguments[6]:totable() }
end

local function check_same(got, wanted, source)
  if type(got) == "string" or type(wanted) == "string" then
    return assert.equal(wanted, got, source)
  end
  for output, rows in ipairs(wanted) do
    for row, values in ipairs(rows) do
      reference.check(got[output][row], values, ("output %d, row %d of\n%s"):format(output, row, source))
    end
  end
end

describe("random program", function()
  for seed = tonumber(first), tonumber(last) do
    local traits = { fails = seed % 3 == 0 }

    it(seed .. " gives the interpreter's bits, or its error, alone, in #lanes and in blocks", function()
      local program, source = random_program(seed, traits)
      local inputs = inputs_for(seed, "float64")
      local wanted = outcome(program, inputs, INTERPRETED)
      assert.is_true(traits.fails or type(wanted) == "table", wanted)
      for _, way in ipairs({ SCALAR, LANES, { config = BLOCKS } }) do
        check_same(outcome(program, inputs, way), wanted, source)
      end
    end)

    it(seed .. " gives the same bits in #lanes as alone, with float32 and elementary functions", function()
      local program, source = random_program(-seed, { fails = traits.fails, inexact = true })
      local inputs = inputs_for(seed, seed % 2 == 0 and "float32" or "float64")
      check_same(outcome(program, inputs, LANES), outcome(program, inputs, SCALAR), source)
    end)

    it(seed .. ", a short one, gives the interpreter's bits or its error in #lanes", function()
      local program, source = random_program(seed, { fails = seed % 2 == 0, short = true })
      local inputs = inputs_for(seed, "float64")
      check_same(outcome(program, inputs, LANES), outcome(program, inputs, INTERPRETED), source)
    end)

    support.it_on("cuda:0", it, pending)(seed .. " gives the CPU's bits, or fails if that does", function()
      local program, source = random_program(seed, traits)
      local is_single = seed % 2 == 0
      local inputs = inputs_for(seed, is_single and "float32" or "float64")
      local wanted = outcome(program, inputs, is_single and SCALAR or INTERPRETED)
      local got = outcome(program, inputs, { config = seed % 4 < 2 and SPACE or BLOCKS, device = "cuda:0" })
      if type(wanted) == "string" then -- any index may be the first to fail
        return assert.is_truthy(got:find("^program %d+:%d+ ") or got == "division by zero")
      end
      check_same(got, wanted, source)
    end)
  end
end)
