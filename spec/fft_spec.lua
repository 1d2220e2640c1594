local complex = require("spec.support.complex")
local cu = require("luacuda")
local hosted = require("spec.support.hosted")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local fft = cu.fft

-- The definition, along one axis of row-major values.
local function transform(values, shape, axis, sign)
  local length, results = shape[axis], {}
  local stride = reference.size({ table.unpack(shape, axis + 1) })
  for i = 0, #values - 1 do
    local k, sum = i // stride % length, complex.new(0, 0)
    for j = 0, length - 1 do
      local root = complex.exp(complex.new(0, sign * 2 * math.pi * (j * k % length) / length))
      sum = sum + values[i + (j - k) * stride + 1] * root
    end
    results[i + 1] = sum
  end
  return results
end

local function check_values(actual, wanted, bound, label)
  local bounds = setmetatable({}, { __index = function() return bound end })
  reference.check(actual, wanted, label, bounds)
end

local function assert_near(wanted, actual)
  assert.same(wanted.shape, actual.shape)
  local is_single = actual.dtype == "float32" or actual.dtype == "complex64"
  local difference = (actual:copy_to_host() - wanted:copy_to_host()):norm()
  assert.is_true(difference <= (is_single and 1e-6 or 2e-15) * wanted:norm(), difference / wanted:norm())
end

describe("#loops cu.fft", function()
  support.each_device(it, pending, function(device, it)
    local array, gives = support.arrays_on(device)
    local function random(shape, dtype)
      local wide = cu.randn(shape)
      return (dtype:find("complex") and cu.complex(wide, cu.randn(shape)) or wide):astype(dtype):to_device(device)
    end

    it("follows the definition along any axes of any view, and leaves its input", function()
      local shape = { 3, 2, 5, 4 }
      for i, axes in ipairs({ { 1 }, { 3 }, { 4 }, { 2, 3 }, { 4, 1 }, { 1, 2, 3 }, { 1, 2, 3, 4 } }) do
        local dtype, layout = i % 2 == 0 and "complex64" or "complex128", layouts.names[i % 5 + 1]
        local values = reference.random_values(120, dtype)
        local a, read_input = layouts.place(values, shape, dtype, device, layout)
        for name, sign in pairs({ fftn = -1, ifftn = 1 }) do
          local wanted = values
          for _, axis in ipairs(axes) do
            wanted = transform(wanted, shape, axis, sign)
          end
          local out, read = layouts.place(nil, shape, dtype, device, layouts.after(layout, 2))
          assert.equal(out, fft[name](a, { axes = axes, out = out, norm = sign > 0 and "forward" or nil }))
          check_values(read(), wanted, dtype == "complex64" and 1e-5 or 1e-13, name .. " " .. layout)
        end
        reference.check(read_input(), values, "the input")
      end
    end)

    it("keeps half of a real array's spectrum, and gets the array back", function()
      for i, axes in ipairs({ { 4 }, { 1 }, { 2 }, { 3, 4 }, { 2, 3 }, { 4, 2 }, { 2, 3, 4 }, { 1, 2, 3, 4 } }) do
        local a = random({ 4, 6, 3, 7 + i % 2 }, i % 3 == 0 and "float64" or "float32")
        local s, last = {}, axes[#axes]
        for j, axis in ipairs(axes) do
          s[j] = a.shape[axis]
        end
        local signal_bytes, half = a:tobytes(), fft.rfftn(a, { axes = axes })
        assert_near(fft.fftn(a, { axes = axes }):slice(last, 1, a.shape[last] // 2 + 1), half)
        local spectrum_bytes = half:tobytes()
        assert_near(a, fft.irfftn(half, { axes = axes, s = s }))
        assert.same({ signal_bytes, spectrum_bytes }, { a:tobytes(), half:tobytes() })
      end
    end)

    it("ignores what a real signal's spectrum cannot have", function()
      for _, s in ipairs({ { 8192 }, { 1 << 17 }, { 9 }, { 6, 8 }, { 5, 4, 7 } }) do
        local shape = { 2, table.unpack(s) }
        shape[#shape] = shape[#shape] // 2 + 1
        local half = random(shape, "complex64")
        local rows = half:copy_to_host()
        for axis = 2, #s do
          rows = fft.ifft(rows, { axis = axis })
        end
        rows.imag:select(-1, 1):fill(0)
        if s[#s] % 2 == 0 then
          rows.imag:select(-1, -1):fill(0)
        end
        assert_near(fft.irfft(rows, { n = s[#s] }), fft.irfftn(half, { s = s }))
      end
      gives("float64", { 2, 1 }, fft.irfft(array({ cu.complex(3, 0 / 0), cu.complex(1, math.huge) })))
    end)

    it("scales by `norm`, and hfft and ihfft go the other way", function()
      local a = array({ 4, 0, 0, 0 }, "float64")
      for norm, forward in pairs({ backward = 4, ortho = 2, forward = 1 }) do
        for name, is_forward in pairs({ fft = true, rfft = true, hfft = true, ifft = false, irfft = false }) do
          assert.equal(is_forward and forward or 4 / forward, fft[name](a, { norm = norm, n = 4 }).real[2], name)
        end
        assert.equal(4 / forward, fft.ihfft(a, { norm = norm }).real[2])
      end
      local half = array({ 1, cu.complex(0, 1), 0 })
      gives("float64", { 1, 3, 1, -1 }, fft.hfft(half))
      assert_near(half, fft.ihfft(fft.hfft(half)))
    end)

    it("cuts and pads, down to one value and up from none", function()
      local a = random({ 3, 4 }, "float64")
      local fitted = cu.zeros({ 2, 7 }, { device = device })
      a:slice(1, 1, 2):copy({ out = fitted:slice(2, 1, 4) })
      assert_near(fft.fft2(fitted), fft.fft2(a, { s = { 2, 7 } }))
      assert_near(fft.fft(a), fft.fftn(a, { s = -1 }))
      for _, name in ipairs({ "fft", "ifft", "rfft", "irfft" }) do
        assert_near(a:slice(2, 1, 1), fft[name](a, { n = 1 }).real)
        assert.same({ 0, name == "rfft" and 3 or 4 }, fft[name](a:slice(1, 1, 0), { n = 4 }).shape)
        assert.equal(0, fft[name](a:slice(2, 1, 0), { n = 4 }):norm())
      end
      assert_near(fft.fft(a:slice(2, 1, 1), { axis = 1 }), fft.rfft2(a, { s = { 3, 1 } }))
      gives("float64", 5, fft.fftn(array(5)).real)
    end)

    it("computes in the precision of each dtype", function()
      for _, dtype in ipairs(reference.dtypes) do
        local is_single = dtype:find("float[13]") or dtype == "complex64"
        local a = cu.ones(1, { dtype = dtype }):broadcast_to({ 2 }):to_device(device)
        gives(is_single and "float32" or "float64", { 2, 0 }, fft.fft(a).real)
        gives(is_single and "float32" or "float64", { 1, 0 }, fft.irfft(a))
      end
    end)

    it("spoils only the transform that holds a NaN", function()
      local spectra = fft.fft(array({ { 1, 0 / 0, 3, 4 }, { 1, 2, 3, 4 } }))
      assert.same({ 4, 0 }, spectra:isnan():sum({ axis = 2 }):totable())
    end)

    it("reads and writes at any alignment, and over its input", function()
      local a = random({ 17 }, "float32")
      local shifted = a:slice(1, 2, -1)
      local spectrum = fft.rfft(shifted)
      assert.is_true(cu.equal(fft.rfft(shifted:copy()), spectrum))
      assert.is_true(cu.equal(fft.irfft(spectrum), fft.irfft(spectrum, { out = shifted })))
      assert.is_true(cu.equal(fft.fft(spectrum), fft.fft(spectrum, { out = spectrum })))
    end)

    it("gives each of many short lines what it gives alone", function()
      for i, name in ipairs({ "fft", "ifft", "rfft", "irfft" }) do
        local a = random({ 71, 7 }, name == "rfft" and "float32" or "complex64"):slice(1, i % 2 + 1, -1)
        local alone = {}
        for row = 1, #a do
          alone[row] = fft[name](a[row])
        end
        assert_near(cu.stack(alone), fft[name](a))
        assert_near(cu.stack(alone).T, fft[name](a.T, { axis = 1 }))
      end
    end)

    it("finds the tones in long lines", function()
      for i, length in ipairs({ 1 << 17, 2 * 17 * 4001, 177147, 65537 }) do
        local turns = cu.range(0, length - 1) * 12345 % length * (2 * math.pi / length)
        local tone = cu.sin(turns):astype(i % 2 == 0 and "float64" or "float32"):to_device(device)
        local wanted = cu.zeros(length, { dtype = "complex128" })
        wanted[12346], wanted[-12345] = cu.complex(0, -length / 2), cu.complex(0, length / 2)
        assert_near(wanted, fft.fft(tone))
        assert_near(wanted:slice(1, 1, length // 2 + 1), fft.rfft(tone))
        local noise = random({ 2, length }, tone.dtype)
        assert_near(noise, fft.irfft(fft.rfft(noise), { n = length }))
        assert_near(noise.T, fft.ifft2(fft.fft2(noise.T)).real)
        assert_near(fft.fft(noise).T, fft.fft(noise.T, { axis = 1 }))
        assert_near(noise, fft.ifftn(fft.fftn(noise), { axes = { 2, 1 } }).real)
      end
    end)

    it("runs in streams, compiled functions and profiles", function()
      local a, results = random({ 64, 1009 }, "float32"), {}
      local function filter(x) return fft.irfft(fft.rfft(x * 2) / 2, { n = 1009 }) + 1 end
      for i, stream in ipairs({ cu.stream(device), cu.stream(device), cu.stream(device) }) do
        results[i] = stream:run(filter, a * i)
      end
      for i, result in ipairs(results) do
        assert.is_true(cu.equal(filter(a * i), result))
      end
      assert_near(a + 1, cu.compile(filter)(a))
      assert.matches("irfft", tostring(cu.profile(function() filter(a) end)))
    end)

    it("replays a graph that has more plans than the cache, after others have come and gone", function()
      local a = random({ 2, 3, 40 }, "complex64")
      local function sum_over(first, last)
        local total = fft.irfft(a, { axis = 2, n = 3 })
        for n = first, last do
          total = total + fft.irfft(a, { n = n }):slice(3, 1, 40)
        end
        return total
      end
      local graph = cu.capture(sum_over, 40, device == "cpu" and 110 or 75)
      sum_over(111, device == "cpu" and 180 or 145)
      cu.trim()
      a:mul(3, { out = a })
      assert_near(sum_over(40, device == "cpu" and 110 or 75), graph())
      graph:free()
    end)

    it("gives frequencies, and shifts them", function()
      gives("float32", { 0, 2, 4, -4, -2 }, fft.fftfreq(5, { d = 0.1, dtype = "float32", device = device }))
      gives("float64", { 0, 0.25, 0.5 }, fft.rfftfreq(4, { device = device }))
      gives("float64", { 0 }, fft.fftfreq(1, { device = device }))
      local a = array({ { 1, 2, 3 }, { 4, 5, 6 } }, "int16")
      gives("int16", { { 6, 4, 5 }, { 3, 1, 2 } }, fft.fftshift(a))
      gives("int16", { { 2, 3, 1 }, { 5, 6, 4 } }, fft.ifftshift(a, { axes = -1, out = a }))
      gives("int16", 7, fft.fftshift(array(7, "int16")))
      assert.same({ 0, 3 }, fft.fftshift(a:slice(1, 1, 0)).shape)
    end)

    it("of more than 2^31 #large elements transforms the last row too", function()
      local a <close> = cu.ones({ (1 << 21) + 1, 1024 }, { dtype = "float32", device = device })
      a[-1][513] = 3
      local spectra <close> = fft.rfft(a)
      assert.same({ 1024, 1026, -2 }, { spectra.real[-2][1], spectra.real[-1][1], spectra.real[-1][2] })
    end)
  end)

  it("gives the same bits on any number of threads", function()
    local before, a, results = cu.threads(), cu.randn({ 3, 1 << 17 }, { dtype = "float32" }), {}
    finally(function() cu.threads(before) end)
    for i, threads in ipairs({ 1, 5 }) do
      cu.threads(threads)
      results[i] = fft.irfft2(fft.rfft2(a)):tobytes() .. fft.fft2(a:reshape({ 768, 512 })):tobytes()
    end
    assert.is_true(results[1] == results[2])
  end)

  it("names the cause of a mistake, and writes nothing", function()
    local a, out = cu.ones({ 2, 3 }), cu.zeros({ 2, 3 }, { dtype = "complex64" })
    for cause, mistake in pairs({
      ["fft.fft: n must be"] = function() fft.fft(a, { n = 0 }) end,
      ["axis 3 is out of range"] = function() fft.ifft(a, { axis = 3 }) end,
      ["axis 2 is named twice"] = function() fft.fftn(a, { axes = { 2, -1 } }) end,
      ["a length for each axis"] = function() fft.fft2(a, { s = { 4 } }) end,
      ["1 or more, got -2 along axis 2"] = function() fft.fftn(a, { s = { 2, -2 } }) end,
      ["1 or more, got 0 along axis 1 of shape {1}"] = function() fft.irfft(cu.ones(1)) end,
      ["2 or more dimensions, got one of 1"] = function() fft.fft2(cu.ones(4)) end,
      ["at least one axis"] = function() fft.rfftn(a, { axes = {} }) end,
      ["want real numbers, got complex64"] = function() fft.rfft(out) end,
      ["ortho"] = function() fft.fft(a, { norm = "unitary" }) end,
      ["did you mean 'axes'"] = function() fft.fftn(a, { axis = 1 }) end,
      ["too large"] = function() fft.fft(a, { n = math.maxinteger }) end,
      ["out has dtype complex64"] = function() fft.fft(a, { out = out }) end,
      ["d must be finite and not 0"] = function() fft.fftfreq(4, { d = 0 }) end,
      ["{d = ...}"] = function() fft.rfftfreq(4, 0.1) end,
      ["a float dtype"] = function() fft.fftfreq(4, { dtype = "int32" }) end,
    }) do
      support.raises(mistake, cause, "fft_spec.lua")
    end
    assert.equal(0, out:norm())
  end)
end)

describe("cu.fft in a host program #process", function()
  support.each_device(hosted.it(it, pending), pending, function(device, it)
    it("names the package of a missing library", function()
      local library = device == "cpu" and "fftw" or "cufft"
      local output, ok = hosted.run_apart("SPEC_HIDDEN_LIBRARY=" .. library, function(place, name)
        local a = _G.cu.ones(4, { device = place })
        _G.support.raises(function() _G.cu.fft.fft(a) end, "lib" .. name, "install")
        assert.equal(16, a:convolve(_G.cu.fft.fftshift(a)):sum())
      end, device, library)
      assert.is_true(ok, output)
    end)

    it("serves four states at once while they evict plans #threads", function()
      local code = [[
        local right = 0
        for n = 2, 41 do
          local a = cu.ones({ 3, n }, { device = ... })
          right = right + (cu.allclose(cu.fft.irfft(cu.fft.rfft(a), { n = n }), a) and 1 or 0)
        end
        return right]]
      assert.equal("40 40 40 40", table.concat({ hosted.host.run(4, hosted.ALL, code, device) }, " "))
    end)
  end)
end)
