local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local WHOLE, CUSP, NECK = { -2, 1, -1.5, 1.5 }, { 0.2, 0.3, -0.03, 0.03 }, { -0.8, -0.7, 0.1, -0.1 }

describe("#loops mandelbrot", function()
  support.each_device(it, pending, function(device, it)
    for _, method in ipairs({ "fast", "plain" }) do
      it("gives the known totals by the " .. method .. " method", function()
        local picture = cu.mandelbrot(400, 100, { device = device, method = method })
        assert.same({ "int32", device, { 400, 400 } }, { picture.dtype, picture.device, picture.shape })
        local sum, inside = 0, 0
        for _, pixel in ipairs(layouts.values(picture)) do
          sum, inside = sum + pixel, inside + (pixel == 99 and 1 or 0)
        end
        assert.same({ 3439331, 27567 }, { sum, inside })
      end)

      for _, precision in ipairs({ "float64", "float32" }) do
        it(("matches plain Lua in %s by the %s method"):format(precision, method), function()
          for turn, case in ipairs({
            { 23, 37, 75, WHOLE }, { 9, 11, 300, CUSP }, { 8, 13, 129, NECK }, { 2, 1601, 17, { -2, 1, 0, 1 } },
            { 3, 3, 0, WHOLE }, { 3, 3, 1, WHOLE }, { 5, 5, 40, { -1e30, 1e30, -30, 30 } }, { 0, 4, 5, WHOLE },
          }) do
            local rows, columns, iterations, region = table.unpack(case)
            local out, read = layouts.place(nil, { rows, columns }, "int32", device, layouts.after("inner", turn))
            cu.mandelbrot({ rows, columns }, iterations,
              { out = out, region = region, precision = precision, method = method })
            reference.check(read(), reference.mandelbrot(rows, columns, iterations, region, precision), "case " .. turn)
          end
        end)
      end
    end

    it("gives the same picture by both methods, and as the CPU", function()
      for _, precision in ipairs({ "float64", "float32" }) do
        for _, region in ipairs({ WHOLE, CUSP, NECK, { -1.26, -1.24, -0.01, 0.01 }, { -2, -1.7, -0.1, 0.05 } }) do
          local function draw(where, method)
            return cu.mandelbrot({ 128, 150 }, 1500,
              { device = where, region = region, precision = precision, method = method })
          end
          assert.is_true(cu.equal(draw(device, "fast"), draw("cpu", "plain")))
        end
      end
    end)
  end)
end)
