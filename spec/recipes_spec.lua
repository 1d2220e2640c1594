-- The programs of docs/recipes.md, on inputs whose answers are known.
local cu = require("luacuda")
local support = require("spec.support")

local recipes = {}
for code, name in support.read_file("docs/recipes.md"):gmatch("```lua\n(local function ([%w_]+).-)```") do
  recipes[name] = assert(load(code .. "return " .. name, "=" .. name, "t", { cu = cu }))()
end

describe("a program of the recipes", function()
  support.each_device(it, pending, function(device, it)
    local array, on = support.arrays_on(device), { device = device }
    local function near(wanted, actual, atol)
      assert.equal(device, actual.device)
      assert.is_true(cu.allclose(actual, array(wanted), { rtol = 0, atol = atol }), tostring(actual))
    end

    it("finds the centres of three clusters", function()
      local truth = { { 0, 0 }, { 6, 0 }, { 0, 6 } }
      local members = cu.range(0, 2999, on) % 3 + 1
      local points = array(truth)[members] + cu.randn({ 3000, 2 }, { seed = 1, device = device }) / 2
      local centres, labels = recipes.kmeans(points, array({ { 2, 2 }, { 3, 1 }, { 1, 3 } }, "float64"), 6)
      near(truth, centres, 0.06)
      assert.is_true(cu.equal(members, labels))
    end)

    it("fits a polynomial whose normal equations would lose every digit", function()
      local x = cu.linspace(0, 1, 200, on)
      near({ 1, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3 }, recipes.fit_polynomial(x, 1 - 2 * x + 3 * x ^ 12, 12), 1e-5)
    end)

    it("finds the principal components, and their variances", function()
      local turns = cu.range(1, 400, on) * (math.pi / 200)
      local sources = cu.stack({ 4 * cu.cos(turns), cu.sin(turns) }, { axis = 2 })
      local scores, directions, variances = recipes.pca(sources:matmul(array({ { 0.6, 0.8, 0 }, { 0, 0, 1 } })) + 7, 2)
      near({ { 0.6, 0.8, 0 }, { 0, 0, 1 } }, directions:abs(), 1e-12)
      near({ 16 * 200 / 399, 200 / 399 }, variances, 1e-12)
      near(sources:abs():totable(), scores:abs(), 1e-12)
    end)

    it("finds the tones of a signal", function()
      local phase = cu.range(0, 1999, on) / 1000 * 2 * math.pi
      local tones, amplitudes = recipes.loudest_tones(cu.sin(50 * phase) / 2 + 2 * cu.cos(120.5 * phase), 1000, 2)
      near({ 120.5, 50 }, tones, 1e-9)
      near({ 2, 0.5 }, amplitudes, 1e-9)
    end)

    it("gives the percentiles of a column with gaps", function()
      local folder <close> = support.folder()
      local lines = { "host,latency", "gone," }
      for i = 0, 100 do
        lines[#lines + 1] = ("h%d,%d.5"):format(i, i * 37 % 101)
      end
      support.write_file(folder.path .. "/log.csv", table.concat(lines, "\r\n"))
      near({ 50.5, 90.5, 99.5 }, recipes.percentiles(folder.path .. "/log.csv", "latency", device), 1e-9)
    end)

    it("spreads a point of light, in its own colour", function()
      local folder <close> = support.folder()
      local picture = cu.zeros({ 7, 9, 3 }, { dtype = "uint8" }):set(4, 5, 2, 255)
      cu.imsave(folder.path .. "/point.png", picture)
      recipes.blur(folder.path .. "/point.png", folder.path .. "/blurred.png", device)
      local blurred = cu.imread(folder.path .. "/blurred.png")
      assert.same({ 0, 0, 6, 25, 41, 25, 6, 0, 0 }, blurred[4]:select(2, 2):totable())
      assert.equal(blurred:sum(), blurred:select(3, 2):sum())
    end)
  end)
end)
