local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local support = require("spec.support")

describe("#loops a histogram", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("spans the values, and its edges have a float's dtype", function()
      for dtype in ("int8 uint8 int64 float16 bfloat16 float32 float64"):gmatch("%S+") do
        local counts, edges = array({ 9, 1, 3, 3, 4 }, dtype):histogram({ bins = 4 })
        gives("int64", { 1, 3, 0, 1 }, counts)
        gives(dtype:find("float") and dtype or "float64", { 1, 3, 5, 7, 9 }, edges)
      end
      gives("int64", { 1, 2 }, array({ true, false, true }):histogram({ bins = 2 }))
      assert.equal(10, #array({ 1, 2 }):histogram())
    end)

    it("takes any view, one value, or none", function()
      for _, layout in ipairs(layouts.names) do
        local a = layouts.place({ 1, 2, 3, 4, 5, 7 }, { 2, 3 }, "float32", device, layout)
        gives("int64", { 3, 3 }, a:histogram({ bins = 2 }))
      end
      gives("int64", { 0, 5 }, array(2):broadcast_to(5):histogram({ bins = 2 }))
      gives("float64", { 1.5, 2.5 }, select(2, array(2):histogram({ bins = 1 })))
      local counts, edges = array({}):histogram({ bins = 2 })
      assert.same({ { 0, 0 }, { 0, 0.5, 1 } }, { counts:totable(), edges:totable() })
    end)

    it("leaves out NaN and what is outside its range", function()
      local a = array({ 0 / 0, -math.huge, -1e-300, -0.0, 0, 1, 2, 2.0000001, math.huge })
      gives("int64", { 2, 2 }, a:histogram({ bins = 2, range = { 0, 2 } }))
      gives("int64", { 2, 0, 2 }, a:histogram({ bins = { 0, 1, 1, 2 } }))
      gives("int64", { 2, 6 }, a:histogram({ bins = array({ -math.huge, 0, math.huge }) }))
    end)

    it("agrees with its own edges, at them and between them", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        for _, bins in ipairs({ 7, 1000, 13000 }) do
          local options = { bins = bins, range = { 100.1, 103.3 } }
          local _, edges = array({}, dtype):histogram(options)
          local just_below = edges * (1 - (dtype == "float32" and 2 ^ -23 or 2 ^ -52))
          local a = cu.concat({ edges, just_below, cu.rand(70000, { like = edges, seed = 1 }) * 4 + 100 })
          local below = cu.searchsorted(a:sort(), edges)
          below[-1] = cu.le(a, edges[-1]):count_nonzero() + 1
          assert.is_true(cu.equal(below:diff(), (a:histogram(options))))
          assert.is_true(cu.equal(below:diff(), (a:histogram({ bins = edges }))))
          local _, spanning = a:histogram()
          assert.same({ a:min(), a:max() }, { spanning[1], spanning[-1] })
        end
      end
    end)

    it("compares integers with integer edges exactly", function()
      local base = 1700000000000000000
      local counts, edges = (array({ 0, 1, 1, 2, 3, 4 }) + base):histogram({ bins = { base + 1, base + 2, base + 3 } })
      gives("int64", { 2, 2 }, counts)
      gives("int64", { base + 1, base + 2, base + 3 }, edges)
      gives("int64", { 1, 1 }, array({ -1, 5 }, "uint64"):histogram({ bins = array({ 0, 9, -1 }, "uint64") }))
    end)

    it("adds up weights, and gives densities", function()
      local a = array({ { 0, 1, 4 }, { 0 / 0, -1, 5 } })
      local weights = array({ 0.5, 1.5, 6 }, "float32")
      gives("float32", { 0.5, 7.5 }, a:histogram({ bins = { 0, 1, 4 }, weights = weights }))
      gives("float64", { 0.125, 0.375 }, a:histogram({ bins = 2, range = { 0, 4 }, weights = weights, density = true }))
      gives("float64", { 0.25, 0.1875 }, a:histogram({ bins = { -1, 0, 4 }, density = true }))
    end)

    it("works in a compiled function, and with a range in a graph", function()
      local a = cu.range(1, 10000, { device = device })
      gives("int64", { 5001, 5001 }, cu.compile(function() return (a * 2):histogram({ bins = 2 }) + 1 end)())
      local graph = cu.capture(function() return (a:histogram({ bins = 2, range = { 0, 2 } })) end)
      gives("int64", { 0, 2 }, graph())
      a:fill(0)
      gives("int64", { 10000, 0 }, graph())
      support.raises(function() cu.capture(cu.histogram, a) end, "not known while cu.capture", "give range =")
      support.raises(function() cu.capture(cu.histogram, a, { bins = a }) end, "edges cannot be checked")
    end)

    it("refuses bad arguments", function()
      local a = array({ 1, 2 })
      for message, options in pairs({
        ["bins must be"] = { bins = 0 },
        ["a number, or the edges"] = { bins = "auto" },
        ["rising order"] = { bins = { 1, 3, 2 } },
        ["with no NaN"] = { bins = { 1, 0 / 0 } },
        ["got shape {1}"] = { bins = { 1 } },
        ["not both"] = { bins = { 1, 2 }, range = { 1, 2 } },
        ["range must be {lowest, highest}"] = { range = { 1 } },
        ["start at its lower end"] = { range = { 2, 1 } },
        ["must be finite"] = { range = { 0, math.huge } },
        ["too wide"] = { range = { -1e308, 1e308 } },
        ["too few values"] = { range = { 1, 1 + 2 ^ -51 } },
        ["weights have shape {3}"] = { weights = array({ 1, 2, 3 }) },
      }) do
        support.raises(function() a:histogram(options) end, "histogram_spec.lua", message)
      end
      local long = cu.zeros(100000, { device = device })
      support.raises(function() long:put(77777, 0 / 0):histogram() end, "the values include NaN")
      support.raises(function() array({ 1, math.huge }):histogram() end, "the values include an infinity")
      support.raises(function() cu.complex(a, a):histogram() end, "has no order")
    end)

    it("#large counts past 2^32", function()
      local a <close> = cu.zeros((1 << 31) + 5, { dtype = "int8", device = device })
      a[-1] = 1
      gives("int64", { (1 << 32) + 8, 2 }, a:broadcast_to({ 2, #a }):histogram({ bins = 2 }))
    end)
  end)
end)

describe("cov", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)

    it("pairs the variables of each matrix, along any axis", function()
      local a = array({ { 1, 2, 3 }, { 6, 4, 2 } }, "int8")
      local wanted = { { 1, -2 }, { -2, 4 } }
      gives("float64", wanted, a:cov())
      gives("float32", wanted, a.T:cov({ axis = 1, dtype = "float32" }))
      gives("float64", { wanted, { { 4, -8 }, { -8, 16 } } }, cu.stack({ a.T, a.T * 2 }):cov({ axis = -2 }))
      local out = cu.zeros({ 2, 2 }, { device = device })
      assert.equal(out, a:cov({ ddof = 2, out = out }))
      gives("float64", { { 2, -4 }, { -4, 8 } }, out)
      assert.equal(4, a[2]:cov())
      gives("float64", 4, a[2]:cov({ axis = 1 }))
    end)

    it("conjugates the second variable", function()
      local i = cu.complex(0, 1)
      gives("complex128", { { 2 + 0 * i, 2 * i }, { -2 * i, 2 + 0 * i } }, array({ { i, -i }, { 1, -1 } }):cov())
    end)

    it("is 0 for a constant, and NaN with too few observations", function()
      assert.equal(0, cu.full({ 2, 1001 }, 0.7, { device = device }):cov():count_nonzero())
      assert.is_true(array({ { 1 }, { 2 } }):cov():isnan():all())
      assert.is_true(cu.zeros({ 2, 0 }, { device = device }):cov():isnan():all())
    end)

    it("refuses bad arguments", function()
      local a = array({ 1, 2 })
      support.raises(function() a:cov(a) end, "histogram_spec.lua", "cov: it takes one array")
      support.raises(function() a:cov({ axis = 2 }) end, "axis 2 is out of range for 1 dimension")
      support.raises(function() a:cov({ dtype = "int8" }) end, "dtype must be a float")
      support.raises(function() a:cov({ ddof = "1" }) end, "ddof must be a number")
      support.raises(function() a:cov({ out = a }) end, "histogram_spec.lua", "cov: out has shape {2}")
    end)
  end)
end)
