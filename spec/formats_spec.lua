-- Archives and pictures. csv_spec.lua has the family's tables.
local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local packing = require("spec.support.packing")
local reference = require("spec.support.reference")
local support = require("spec.support")

local folder, path
setup(function()
  folder = support.folder()
  path = folder.path .. "/ü file"
end)
teardown(function() local _ <close> = folder end)

local function read_with(read, bytes, options)
  support.write_file(path, bytes)
  return read(path, options)
end

local function with_bit_changed(bytes, place)
  return bytes:sub(1, place - 1) .. string.char(bytes:byte(place) ~ 4) .. bytes:sub(place + 1)
end

local function is_refused_cleanly(read, bytes, cause)
  local before = support.live_bytes()
  support.raises(function() read_with(read, bytes) end, path, cause)
  assert.equal(before, support.live_bytes())
end

describe("a .npz archive", function()
  local PAIR = packing.npy("<i2", "2,", "\1\0\2\0")

  support.each_device(it, pending, function(device, it)
    it("keeps every dtype, shape, view and name", function()
      local arrays, values = {}, {}
      for turn, dtype in ipairs(reference.dtypes) do
        for i, shape in ipairs(dtype == "bfloat16" and {} or { {}, { 0, 2 }, { 4, 5, 2 } }) do
          local name = ("größe %d/%s.npy"):format(i, dtype)
          arrays[name], values[name] = layouts.random(shape, dtype, device, layouts.after("inner", turn))
        end
      end
      for _, compress in ipairs({ false, true }) do
        cu.save(path .. ".npz", arrays, { compress = compress })
        local loaded = cu.load(path .. ".npz", { device = device })
        for name, a in pairs(arrays) do
          assert.same({ a.dtype, a.shape, device }, { loaded[name].dtype, loaded[name].shape, loaded[name].device })
          reference.check(layouts.values(loaded[name]), values[name], a.dtype)
          loaded[name] = nil
        end
        assert.is_nil(next(loaded))
      end
    end)
  end)

  it("is one that unzip reads, compressed on request, and the same each time", function()
    local arrays = { b = cu.zeros(600000), a = cu.range(1, 3) }
    local function saved(options)
      cu.save(path .. ".npz", arrays, options)
      local quoted = support.quote(path .. ".npz")
      local names, ok = support.shell(("unset LD_PRELOAD; unzip -tqq %s && unzip -Z1 %s"):format(quoted, quoted))
      assert.same({ "a.npy\nb.npy\n", true }, { names, ok })
      assert.is_true(cu.equal(cu.load(path .. ".npz").b, arrays.b))
      return support.read_file(path .. ".npz")
    end
    assert.is_true(#saved() > 4800000)
    local small = saved({ compress = true })
    assert.is_true(#small < 10000)
    assert.equal(0x210000, (string.unpack("<I4", small, 11))) -- its time is the start of 1980
  end)

  it("may be empty", function()
    cu.save(path .. ".npz", {})
    assert.same({}, cu.load(path .. ".npz"))
  end)

  it("of an array with no name gives that array back, and NumPy's arr_0 stays in a table", function()
    cu.save(path .. ".npz", cu.range(1, 2))
    assert.same({ 1, 2 }, cu.load(path .. ".npz", { out = cu.zeros(2, { dtype = "int64" }) }):totable())
    assert.same({ 1, 2 }, read_with(cu.load, packing.zip({ { "arr_0.npy", PAIR } })).arr_0:totable())
  end)

  it("is read as archivers make it", function()
    local members = { { "run/", "" }, { "run/a.npy", PAIR, deflate = true }, { "__MACOSX/._a", "x" }, { "b", PAIR } }
    local loaded = read_with(cu.load, packing.zip(members), { dtype = "float32" })
    assert.same({ "float32", { 1, 2 }, { 1, 2 } }, { loaded.b.dtype, loaded.b:totable(), loaded["run/a"]:totable() })
    assert.is_nil(loaded["run/"] or loaded["__MACOSX/._a"])
  end)

  it("gives the arrays that are named, whatever else it holds", function()
    support.write_file(path, packing.zip({ { "x.npy", PAIR }, { "labels.npy", packing.npy("<U1", "0,", "") } }))
    support.raises(function() cu.load(path) end, "'labels.npy'", "text", "names = ")
    assert.same({ 1, 2 }, cu.load(path, { names = { "x" } }).x:totable())
    support.raises(function() cu.load(path, { names = { "y" } }) end, "no array 'y'; it has 'x', 'labels'")
    support.raises(function() cu.load(path, { out = cu.zeros(2) }) end, "archive of arrays")
  end)

  for cause, members in pairs({
    ["more than the memory"] = { { "a.npy", PAIR, deflate = true, size = 1 << 50 } },
    ["claims 8000000000000000 bytes"] = { { "a.npy", packing.npy("<f8", "1000000000000000,", "") } },
    ["cut short"] = { { "a.npy", packing.npy("|u1", "999999,", "abc"), deflate = true, size = 1 << 20 } },
    ["more than its header claims"] = { { "a.npy", PAIR .. "\0" } },
    ["password"] = { { "a.npy", PAIR, flags = 1 } },
    ["'xl/book.xml': it is not a .npy file"] = { { "xl/book.xml", "<workbook/>" } },
  }) do
    it("is refused when: " .. cause, function()
      support.write_file(path, packing.zip(members))
      local message = support.raises(function() cu.load(path) end, path)
      -- Later versions of libzip find a false size themselves.
      assert.is_truthy(message:find(cause, 1, true) or cause == "cut short" and message:find("damaged"), message)
    end)
  end

  it("is refused wherever it is cut, and when a value has changed", function()
    local whole = packing.zip({ { "a.npy", PAIR } })
    for length = 3, #whole - 1 do
      support.raises(function() read_with(cu.load, whole:sub(1, length)) end, "cut short")
    end
    is_refused_cleanly(cu.load, with_bit_changed(whole, whole:find("\1\0\2\0PK")), "CRC error")
  end)
end)

describe("a PNG", function()
  local GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
  local CHANNELS = { [GREY] = 1, [RGB] = 3, [PALETTE] = 1, [GREY_ALPHA] = 2, [RGBA] = 4 }

  -- Random pixels, and what `meaning` makes of each.
  local function random_pixels(form, meaning)
    local pixels, meant = {}, {}
    for row = 1, 9 do
      pixels[row], meant[row] = {}, {}
      for column = 1, 11 do
        local samples = {}
        for channel = 1, CHANNELS[form.colour] do
          samples[channel] = math.random(0, (1 << form.depth) - 1)
        end
        pixels[row][column], meant[row][column] = samples, meaning(samples)
      end
    end
    return pixels, meant
  end

  local function reads_as(form, meaning)
    for _, interlaced in ipairs({ false, true }) do
      form.interlaced = interlaced
      local pixels, meant = random_pixels(form, meaning)
      local read = read_with(cu.imread, packing.png(pixels, form))
      assert.same({ form.depth == 16 and "uint16" or "uint8", meant }, { read.dtype, read:totable() })
    end
  end

  it("gives its stored values, whatever its gamma and alpha", function()
    for _, colour in ipairs({ GREY, RGB, GREY_ALPHA, RGBA }) do
      for _, depth in ipairs({ 8, 16 }) do
        local form = { colour = colour, depth = depth, { "gAMA", string.pack(">I4", 30000) } }
        reads_as(form, function(samples) return samples[2] and samples or samples[1] end)
      end
    end
    reads_as({ colour = RGB, depth = 8, { "tRNS", "\0\1\0\2\0\3" } }, function(samples) return samples end)
  end)

  it("of few greys runs from 0 to 255", function()
    for depth, step in pairs({ [1] = 255, [2] = 85, [4] = 17 }) do
      reads_as({ colour = GREY, depth = depth }, function(samples) return samples[1] * step end)
    end
  end)

  it("with a palette gives its colours, and its alpha if it has any", function()
    for _, depth in ipairs({ 1, 2, 4, 8 }) do
      local colours = {}
      for i = 0, (1 << depth) - 1 do
        colours[i + 1] = string.char(i, 255 - i, 7)
      end
      local form = { colour = PALETTE, depth = depth, { "PLTE", table.concat(colours) } }
      reads_as(form, function(index) return { index[1], 255 - index[1], 7 } end)
      form[2] = { "tRNS", "\9" }
      reads_as(form, function(index) return { index[1], 255 - index[1], 7, index[1] == 0 and 9 or 255 } end)
    end
  end)

  it("is refused wherever it is cut or changed", function()
    local whole = packing.png({ { { 1 }, { 2 } } }, { colour = GREY, depth = 8, { "tEXt", "a\0b" } })
    assert.same({ { 1, 2 } }, read_with(cu.load, whole):totable())
    for place = 5, #whole do
      support.raises(function() read_with(cu.imread, whole:sub(1, place - 1)) end, "damaged PNG", "cut short")
      support.raises(function() read_with(cu.imread, with_bit_changed(whole, place)) end, "damaged PNG")
    end
  end)

  it("is refused if it claims more than it can hold, or is none", function()
    local chunks = packing.png_chunks({ { { 1 } } }, { colour = GREY, depth = 8 })
    chunks[1][2] = string.pack(">I4I4BBxxx", 1000000, 1000000, 16, RGBA)
    is_refused_cleanly(cu.imread, packing.png_of_chunks(chunks), "claims 1000000 by 1000000 pixels")
    chunks[1][2] = string.pack(">I4I4BBxxx", 1, 2, 8, GREY)
    is_refused_cleanly(cu.imread, packing.png_of_chunks(chunks), "Not enough image data")
    is_refused_cleanly(cu.imread, "\xff\xd8\xff\xe0\0\16JFIF", "it is a JPEG, not a PNG")
  end)

  support.each_device(it, pending, function(device, it)
    it("is read back as it was saved, in any dtype", function()
      for channels = 1, 4 do
        local pixels = layouts.random({ 5, 7, channels }, "uint8", device, "transposed")
        cu.imsave(path, pixels)
        local read = cu.imread(path, { device = device, dtype = "float32" })
        assert.same({ "float32", device, channels == 1 and 2 or 3 }, { read.dtype, read.device, read.ndim })
        assert.same(pixels:totable(), read:reshape(pixels.shape):totable())
      end
    end)
  end)
end)

describe("a picture", function()
  support.each_device(it, pending, function(device, it)
    it("is saved as a PNG of its size", function()
      cu.imsave(path, cu.mandelbrot({ 30, 40 }, 20, { device = device }), { scale = "log" })
      local bytes = support.read_file(path)
      assert.same({ "\x89PNG\r\n\26\n", "IHDR", 40, 30, 8, 2, 27 }, { string.unpack(">c8xxxxc4I4I4BB", bytes) })
      assert.equal("IEND", bytes:sub(-8, -5))
    end)
  end)

  it("is drawn in letters off a terminal #process", function()
    local output = support.run_lua("cu.imshow(cu.array({{0, 1, 2}, {0 / 0, math.huge, 0}}), {colormap = 'gray'})")
    assert.equal(("    ++++@@@@\n"):rep(2) .. ("    @@@@    \n"):rep(2), output)
    output = support.run_lua("cu.imshow(cu.array({{{0, 255}, {255, 255}}}, {dtype = 'uint8'}))")
    assert.equal(("    @@@@\n"):rep(2), output)
  end)
end)
