-- What a kernel in Lua can say, run in each way that a kernel can be.
local cu = require("luacuda")
local core = require("luacuda.core")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local raises = support.raises

local WAYS = {
  { name = "interpreted", device = "cpu", run = "interpret" },
  { name = "alone", device = "cpu", run = "launch", lanes = false },
  { name = "in lanes #lanes", device = "cpu", run = "launch", lanes = true },
  { name = "launched", device = "cuda:0", run = "launch" },
}

for _, way in ipairs(WAYS) do
  local it, on = support.it_on(way.device, it, pending), { device = way.device }
  local array = support.arrays_on(way.device)

  local function run(body, threads, ...)
    local kernel = cu.jit(body, { lanes = way.lanes })
    kernel[way.run](kernel, { threads = threads }, ...)
    cu.sync()
  end

  local function zeros(shape, dtype)
    return cu.zeros(shape, { dtype = dtype, device = way.device })
  end

  describe("a kernel, " .. way.name .. ",", function()
    it("keeps an integer that shares a local with a float", function()
      local stamps, out = array({ 1700000000000000003, 1700000000000000001, (1 << 53) + 1 }, "int64"), zeros(3, "int64")
      run(function(o, a)
        local best, total = math.huge, 0
        for i = 1, 2 do
          if a[i] < best then best = a[i] end
          total = total + (a[i] < 0 and 0.5 or a[i])
        end
        o[1], o[2], o[3] = best, math.max(a[3], 0.5) % 2, total
      end, 1, out, stamps)
      assert.same({ 1700000000000000001, 1, 3400000000000000004 }, out:totable())
    end)

    for _, dtype in ipairs({ "float64", "int64", "complex128" }) do
      it("has every elementwise function that arrays of " .. dtype .. " have", function()
        local inputs = cu.randn({ 3, 37 }, { dtype = dtype == "int64" and "float64" or dtype, seed = 3 }) * 3
        inputs = inputs:astype(dtype):to_device(way.device)
        local lines, wanted = {}, {}
        for _, about in ipairs(core.elementwise_functions()) do
          local ok, result = pcall(cu[about.name], table.unpack({ inputs[1], inputs[2], inputs[3] }, 1, about.inputs))
          local is_int_power = about.name == "pow" and dtype == "int64" -- which is a float in Lua
          if ok and not is_int_power then
            wanted[#wanted + 1] = { name = about.name, values = result:astype("complex128") }
            local arguments = table.concat({ "x", "y", "z" }, ", ", 1, about.inputs)
            lines[#wanted] = ("out[%d][i] = cu.%s(%s)"):format(#wanted, about.name, arguments)
          end
        end
        assert.is_true(#wanted > 20)
        local source = "local cu = ... return function(out, a) local i = cu.index() local x, y, z = a[1][i], a[2][i], "
          .. "a[3][i]\n" .. table.concat(lines, "\n") .. " end"
        local out = zeros({ #wanted, 37 }, "complex128")
        run(assert(load(source))(cu), 37, out, inputs)
        for row, case in ipairs(wanted) do
          local bounds = cu.where(cu.isfinite(case.values), case.values:abs() * 1e-14, 0):totable()
          reference.check(out[row]:totable(), layouts.values(case.values), case.name, bounds)
        end
      end)
    end

    it("iterates z = z * z + c as the built-in Mandelbrot does", function()
      local out = zeros({ 33, 33 }, "int32")
      run(function(o)
        local i, j = cu.index()
        local c, z = cu.complex(-2 + (j - 1) / #o * 3, -1.5 + (i - 1) / #o * 3), 0
        for step = 0, 49 do
          if cu.abs(z) > 10 then break end
          z, o[i][j] = z * z + c, step
        end
      end, out.shape, out)
      assert.same(cu.mandelbrot(33, 50):totable(), out:totable())
    end)

    it("takes complex arrays, arguments and captures", function()
      local turn, a = cu.complex(0, 1), array({ cu.complex(1, 2), cu.complex(-3, 0.5) }, "complex64")
      run(function(values, shift)
        local z = values[cu.index()]
        values[cu.index()] = (z * turn + shift + z.imag) / 2
      end, 2, a, cu.complex(1, -1))
      assert.same({ cu.complex(0.5, 0), cu.complex(0.5, -2) }, a:totable())
      raises(function() run(function(o) o[1] = turn end, 1, a.real) end, "language_spec.lua", "complex")
    end)

    it("draws numbers that follow the seed and the index, and are fresh at each launch", function()
      local random = math.random
      local function draw(o)
        local i, j = cu.index()
        o[1][i][j], o[2][i][j], o[3][i][j] = math.random(), random(6), math.random(-i, j)
      end
      local first, second, interpreted = zeros({ 3, 20, 50 }), zeros({ 3, 20, 50 }), cu.zeros({ 3, 20, 50 })
      cu.seed(7)
      run(draw, { 20, 50 }, first)
      run(draw, { 20, 50 }, second)
      cu.seed(7)
      cu.jit(draw):interpret({ threads = { 20, 50 } }, interpreted)
      assert.same(interpreted:totable(), first:totable())
      assert.is_false(cu.eq(first[1], second[1]):any())
      assert.near(0.5, first[1]:mean(), 0.04)
      assert.same({ 1, 6, -20 }, { first[2]:min(), first[2]:max(), first[3]:min() })
      assert.is_true(random == math.random and math.type(math.random(5)) == "integer")
      raises(function() run(function(o) o[1] = math.random(2, #o) end, 1, zeros(1)) end, "interval is empty")
    end)

    it("has private arrays of several dimensions, which start as zeros", function()
      local rows, out = 3, zeros(40, "int64")
      local function body(o)
        local n = cu.index()
        for _ = 1, 2 do
          local counts = cu.private({ rows, rows + 1 }, "int16")
          for turn = 1, n do
            counts[turn % rows + 1][rows + 1] = counts[turn % rows + 1][rows + 1] + 1
          end
          o[n] = counts[1][rows + 1] + 100 * counts.size
        end
      end
      local kernel = cu.jit(body, { lanes = way.lanes })
      for count = 3, 4 do
        rows = count
        kernel[way.run](kernel, { threads = 40 }, out)
        assert.same((cu.range(1, 40) // count + 100 * count * (count + 1)):totable(), out:totable())
      end
      raises(function() run(function() cu.private(2)[cu.index()] = 1 end, 3) end, "index 3 is out of range (1 to 2)")
    end)

    for _, dtype in ipairs({ "int8", "uint16", "int32", "uint64", "float16", "float32", "float64" }) do
      it("has every atomic in " .. dtype .. ", each giving the old value", function()
        local cells, olds = array({ { 0, 90, 0 }, { 0, 0, 0 } }, dtype), zeros({ 3, 80 })
        run(function(a, old)
          local n = cu.index()
          old[1][n] = cu.atomic_add(a, 1, 1, 1)
          cu.atomic_min(a, 1, 2, n + 4)
          cu.atomic_max(a[1], 3, n)
          old[2][n] = cu.atomic_exchange(a, 2, 1, n)
          old[3][n] = cu.atomic_compare_exchange(a, 2, 2, 0, n)
        end, 80, cells, olds)
        local tickets, swapped = olds[1]:totable(), olds[2]:sum() + cells[2][1]
        table.sort(tickets)
        assert.same(cu.range(0, 79):totable(), tickets)
        assert.same({ { 80, 5, 80 }, 80 * 81 / 2 }, { cells[1]:totable(), swapped })
        assert.same({ 1, 79 }, { cu.eq(olds[3], 0):sum(), cu.eq(olds[3], cells[2][2]):sum() })
      end)
    end

    it("adds to a small array from many indexes", function()
      local count, bins = way.run == "launch" and 300000 or 300, cu.ones({ 2, 3 }, on)
      run(function(b) cu.atomic_add(b, 2, cu.index() % 3 + 1, 0.5) end, count, bins)
      assert.same({ { 1, 1, 1 }, { 1 + count / 6, 1 + count / 6, 1 + count / 6 } }, bins:totable())
    end)

    it("names an index that comes from a float, however far out it is", function()
      local x, out = cu.full(70, 1.5, { dtype = "float32", device = way.device }), zeros(70)
      local function look_up(o, places)
        local i = cu.index()
        o[i] = places[math.floor(places[i]) + 2] + math.floor(places[i])
      end
      run(look_up, 70, out, x)
      assert.equal(70 * 2.5, out:sum())
      for far, wanted in pairs({ [69] = "index 71 is", [1 << 30] = "index 1073741826 is",
        [-(1 << 40)] = "index -1099511627774 is" }) do
        x[40] = far
        raises(function() run(look_up, 70, out, x) end, wanted)
      end
    end)

    it("reads an element anew after a write through another name", function()
      local a, out = cu.ones(70, on), zeros(70)
      run(function(o, first, second)
        local i = cu.index()
        local before = first[i]
        if i > 2 then second[i] = 5 end
        local between = first[i]
        cu.atomic_add(second, i, 1)
        o[i] = before + 10 * between + 100 * first[i]
      end, 70, out, a, a)
      assert.same({ 211, 651 }, { out[2], out[70] })
    end)

    it("raises at a loop's turn that goes astray, after the turns before it", function()
      local a = zeros(10)
      raises(function() run(function(o) for i = 1, 12 do o[i] = i end end, 1, a) end, "index 11 is out of range")
      assert.equal(55, a:sum())
    end)
  end)
end

describe("a kernel's language", function()
  for body, wanted in pairs({
    ["cu.private(#a)[1] = 1"] = "constants and captured integers",
    ["cu.private({ 2, n - 1 })[1][1] = 1"] = "must be positive, got 0",
    ["cu.private(2, 'float')[1] = 1"] = "unknown dtype",
    ["a[1] = cu.block_sum(1)"] = "{grid = ..., block = ...}",
    ["a[1] = cu.tanh(1, 2)"] = "cu.tanh takes 1 argument, got 2",
    ["a[1] = cu.floor(cu.complex(1, 2))"] = "cu.floor",
    ["a[1] = cu.complex(1, 2) < 1 and 1 or 0"] = "want a real number",
    ["cu.atomic_min(a, 1)"] = "an index for each dimension",
    ["a[1] = math.random(1, 2, 3)"] = "at most two",
  }) do
    it("refuses " .. body, function()
      local kernel = cu.jit(assert(load("local cu, n = ..., 1 return function(a)\n" .. body .. " end", "=mine"))(cu))
      raises(function() kernel:launch({ threads = 1 }, cu.zeros(1)) end, "language_spec.lua", "mine:2: ", wanted)
    end)
  end
end)
