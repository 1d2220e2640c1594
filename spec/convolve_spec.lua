local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

-- The full convolution, as a sum of shifted copies. It is made on the CPU.
local function by_definition(a, kernel)
  local rows, columns = table.unpack(a.shape)
  a, kernel = a:copy_to_host(), kernel:copy_to_host()
  local full = cu.zeros({ rows + kernel.shape[1] - 1, columns + kernel.shape[2] - 1 }, { like = a })
  for i = 1, kernel.shape[1] do
    for j = 1, kernel.shape[2] do
      local window = full:slice({ { i, i + rows - 1 }, { j, j + columns - 1 } })
      window:add(a * kernel:select(1, i):select(1, j), { out = window })
    end
  end
  return full
end

local function jobs_of(fn)
  local names = {}
  for _, event in ipairs((require("luacuda.core").trace(fn))) do
    names[event.name] = true
  end
  return names
end

describe("#loops convolve", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)
    local function random(shape, dtype)
      return cu.randn(shape, { dtype = dtype }):to_device(device)
    end

    it("has NumPy's modes for vectors, whichever is longer", function()
      local long, short = array({ 1, 2, 3, 4 }, "int32"), array({ 1, 10 }, "int32")
      for mode, wanted in pairs({ full = { 1, 12, 23, 34, 40 }, same = { 1, 12, 23, 34 }, valid = { 12, 23, 34 } }) do
        gives("int32", wanted, cu.convolve(long, short, { mode = mode }))
        gives("int32", wanted, short:convolve(long, { mode = mode }))
      end
      gives("int32", { 3, 30 }, cu.convolve(short, array(3, "int32")))
    end)

    it("has SciPy's modes for matrices", function()
      local a, kernel = array({ { 1, 2, 3 }, { 4, 5, 6 } }, "int32"), array({ { 1, 10 }, { 100, 0 } }, "int32")
      gives("int32", { { 1, 12, 23, 30 }, { 104, 245, 356, 60 }, { 400, 500, 600, 0 } }, a:convolve(kernel))
      gives("int32", { { 1, 12, 23 }, { 104, 245, 356 } }, a:convolve(kernel, { mode = "same" }))
      gives("int32", { { 12, 23 }, { 245, 356 } }, kernel:convolve(a, { mode = "same" }))
      gives("int32", { { 245, 356 } }, kernel:convolve(a, { mode = "valid" }))
    end)

    it("is exact for every integer dtype, from and to any view", function()
      for i, dtype in ipairs({ "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64" }) do
        local layout = layouts.names[i % 5 + 1]
        local a = layouts.random({ 4, 150 }, dtype, device, layout)
        local kernel = layouts.random({ 2, 5 }, dtype, device, layouts.after(layout, 1))
        local out, read = layouts.place(nil, { 5, 154 }, dtype, device, layouts.after(layout, 2))
        cu.convolve(a, kernel, { out = out })
        reference.check(read(), layouts.values(by_definition(a, kernel)), dtype)
      end
    end)

    it("adds floats in the kernel's order, at the edges too", function()
      for _, shapes in ipairs({ { 1, 4500, 1, 7 }, { 40, 300, 3, 4 }, { 300, 3, 9, 5 }, { 2, 330, 1, 320 } }) do
        for _, dtype in ipairs({ "float32", "float64" }) do
          local a, kernel = random({ shapes[1], shapes[2] }, dtype), random({ shapes[3], shapes[4] }, dtype)
          assert.is_true(cu.equal(by_definition(a, kernel), a:convolve(kernel, { method = "direct" })))
        end
      end
    end)

    it("promotes, sums 16-bit floats wider, and multiplies complex numbers", function()
      gives("float32", { 127.5, 255, 127.5 }, array({ 255, 255 }, "uint8"):convolve(array({ 0.5, 0.5 }, "float32")))
      local half = array({ 1, 1, 2048 }, "float16")
      gives("float16", { 2050 }, half:convolve(cu.ones(3, { like = half }), { mode = "valid" }))
      local z = array({ cu.complex(1, 2), cu.complex(0, 1) }, "complex64")
      assert.same({ { -3, -4, -1 }, { 4, 2, 0 } }, { z:convolve(z).real:totable(), z:convolve(z).imag:totable() })
      gives("float64", { 2, 7, 3 }, array({ 1, 3 }, "float64"):convolve(z).imag)
    end)

    it("gets the same values from transforms", function()
      for i, shapes in ipairs({ { 3000, 40 }, { { 300, 290 }, { 4, 6 } }, { { 600, 3 }, { 9, 1 } }, { 5, 1 } }) do
        local dtype = i % 2 == 0 and "float32" or "float64"
        local a, kernel = random(shapes[1], dtype), random(shapes[2], dtype)
        for _, mode in ipairs({ "full", "same", "valid" }) do
          local wanted = a:convolve(kernel, { mode = mode, method = "direct" })
          local actual = a:convolve(kernel, { mode = mode, method = "fft" })
          assert.same(wanted.shape, actual.shape)
          assert.is_true((actual - wanted):norm() < (dtype == "float32" and 1e-6 or 2e-15) * wanted:norm())
        end
      end
    end)

    it("takes transforms by itself only for long floats", function()
      local a, long = random(20000, "float64"), random(2000, "float64")
      assert.is_true(jobs_of(function() a:convolve(long) end).rfft)
      assert.is_nil(jobs_of(function() a:convolve(long:slice(1, 1, 9)) end).rfft)
      assert.is_nil(jobs_of(function() a:astype("int32"):convolve(long:astype("int32")) end).rfft)
    end)

    it("lets a NaN or an infinity reach only its own results, in a graph too", function()
      local a, kernel = cu.ones(5000, { device = device }), cu.ones(300, { device = device })
      local graph = cu.capture(cu.convolve, a, kernel, { method = "fft" })
      a[1000], a[4000] = 0 / 0, math.huge
      for _, result in ipairs({ a:convolve(kernel, { method = "fft" }), graph() }) do
        assert.same({ 300, 300 }, { result:isnan():sum(), result:eq(math.huge):sum() })
        assert.same({ true, true }, { result:isnan()[1000], result:isnan()[1299] })
        assert.near(300, result[1300], 1e-9)
      end
      graph:free()
      gives("float64", { math.huge, math.huge, 1 }, array({ 1.0, 1.0 }):convolve(array({ math.huge, 1 })))
    end)

    it("writes over its input, and runs in a compiled function", function()
      local a, kernel = array({ 1, 2, 3 }, "float32"), array({ 1, 1, 1 }, "float32")
      local smooth = cu.compile(function(x) return (x * 2):convolve(kernel, { mode = "same" }) + 1 end)
      gives("float32", { 7, 13, 11 }, smooth(a))
      gives("float32", { 3, 6, 5 }, a:convolve(kernel, { mode = "same", out = a }))
    end)

    it("of more than 2^31 #large elements reaches the end", function()
      local a <close> = cu.ones((1 << 31) + 5, { dtype = "int32", device = device })
      a[-2] = 5
      local sums <close> = a:convolve(array({ 1, 10 }, "int32"))
      assert.same({ 11, 15, 51, 10 }, sums:slice(1, -4, -1):totable())
    end)
  end)

  it("names the cause of a mistake", function()
    local vector, whole = cu.ones(3), cu.range(1, 3)
    for cause, mistake in pairs({
      ["two vectors or two matrices, got shapes {3} and {2, 2}"] = function() vector:convolve(cu.eye(2)) end,
      ["channels one at a time"] = function() cu.ones({ 4, 4, 3 }):convolve(cu.eye(2)) end,
      ["neither operand may be empty"] = function() vector:convolve(cu.ones(0)) end,
      ["fit inside the other"] = function() cu.ones({ 1, 3 }):convolve(cu.eye(2), { mode = "valid" }) end,
      ["wants floats, got int64"] = function() whole:convolve(whole, { method = "fft" }) end,
      ["the kernel must be an array"] = function() vector:convolve({ 1, 2 }) end,
      ["valid"] = function() vector:convolve(vector, { mode = "wrap" }) end,
      ["out has shape {3}"] = function() vector:convolve(vector, { out = vector }) end,
    }) do
      support.raises(mistake, cause, "convolve_spec.lua")
    end
  end)
end)
