local cu = require("luacuda")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local function npy(text, data, major)
  return "\x93NUMPY" .. string.pack(major and "<BBs4" or "<BBs2", major or 1, 0, text .. "\n") .. (data or "")
end

local function dict(descr, shape, fortran)
  return ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }"):format(descr, fortran and "True" or "False", shape)
end

local function load_bytes(bytes, options)
  local folder <close> = support.folder()
  support.write_file(folder.path .. "/a.npy", bytes)
  local array = cu.load(folder.path .. "/a.npy", options)
  return array
end

describe("a .npy file", function()
  support.each_device(it, pending, function(device, it)
    it("keeps every dtype, shape and view", function()
      local folder <close> = support.folder()
      local path = folder.path .. "/ü a.npy"
      for turn, dtype in ipairs(reference.dtypes) do
        for _, shape in ipairs(dtype == "bfloat16" and {} or { {}, { 0, 2 }, { 3 }, { 4, 5, 2 } }) do
          local a, values = layouts.random(shape, dtype, device, layouts.after("inner", turn))
          cu.save(path, a)
          local loaded = cu.load(path, { device = device })
          assert.same({ dtype, shape, device }, { loaded.dtype, loaded.shape, loaded.device })
          reference.check(layouts.values(loaded), values, dtype)
        end
      end
    end)
  end)

  it("is written as NumPy writes it", function()
    local folder <close> = support.folder()
    cu.save(folder.path .. "/a.npy", cu.array({ 1, 2 }, { dtype = "int16" }))
    assert.equal(npy(dict("'<i2'", "(2,)") .. (" "):rep(60), "\1\0\2\0"), support.read_file(folder.path .. "/a.npy"))
  end)

  it("is read in its other forms", function()
    local six = string.pack(">i2i2i2i2i2i2", 1, 2, 3, 4, 5, 6)
    assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, load_bytes(npy(dict("'>i2'", "(2, 3)", true), six)):totable())
    assert.same({ 1, 2 }, load_bytes(npy(dict("'>i2'", "(2L,)"), six, 2)):totable())
    assert.equal(0.5,
      load_bytes(npy('{"shape":(),"fortran_order":False,"descr":"=f8"}', string.pack("d", 0.5), 3)):item())
    assert.same({ false, true }, load_bytes(npy(dict("'|b1'", "(2,)"), "\0\7")):totable())
    assert.same({ cu.complex(1, 2), cu.complex(3, 4) },
      load_bytes(npy(dict("'>c8'", "(2,)"), string.pack(">ffff", 1, 2, 3, 4))):totable())
    local long = cu.range(1, 1100000)
    local big_endian = long:slice(1, -1, 1, -1):tobytes():reverse()
    assert.is_true(cu.equal(load_bytes(npy(dict("'>i8'", "(1100000,)"), big_endian)), long))
  end)

  for cause, bytes in pairs({
    ["extended-precision complex"] = npy(dict("'<c32'", "(1,)"), ("\0"):rep(32)),
    ["structured"] = npy(dict("[('a', '<i4')]", "(1,)"), "1234"),
    ["text"] = npy(dict("'<U5'", "(0,)")),
    ["pickled"] = npy(dict("'|O'", "(1,)"), "\x80\4."),
    ["extended"] = npy(dict("'<f16'", "(0,)")),
    ["Python pickle"] = "\x80\4\x95 and so on",
    [".npz"] = "PK\3\4 and so on",
    ["not a .npy"] = "1,2,3\n4,5,6\n",
    ["empty"] = "",
    ["version, 9.0"] = npy("", "", 9),
    ["claims 4294967295 bytes"] = "\x93NUMPY\2\0\xff\xff\xff\xff",
    ["claims 8000000000000 bytes of data, and it holds 3"] = npy(dict("'<f8'", "(1000000000000,)"), "abc"),
    ["too large"] = npy(dict("'<f8'", "(99999999999999999999,)")),
    ["overflows"] = npy(dict("'<f8'", "(0, 4611686018427387904, 4)")),
    ["at most 8"] = npy(dict("'|u1'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"), "x"),
    ["not a list of extents"] = npy(dict("'<f8'", "(-1,)")),
    ["'descr' cannot be read"] = npy(dict("os.exit(1)", "(1,)")),
    ["no valid 'shape'"] = npy("{'descr': '<f8', 'fortran_order': False}"),
  }) do
    it("is refused, before it takes memory, when: " .. cause, function()
      local before = support.live_bytes()
      support.raises(function() load_bytes(bytes) end, "a.npy", cause)
      assert.equal(before, cu.memory().live)
    end)
  end

  it("is refused wherever it is cut, and never crashes when a byte is changed", function()
    local folder <close> = support.folder()
    local whole, path = npy(dict("'<i2'", "(2, 1)"), "\1\0\2\0"), folder.path .. "/a.npy"
    math.randomseed(1)
    for length = 1, #whole - 1 do
      support.write_file(path, whole:sub(1, length))
      support.raises(function() cu.load(path) end, "cut short")
      for _ = 1, 8 do
        support.write_file(path, whole:sub(1, length - 1) .. string.char(math.random(0, 127)) .. whole:sub(length + 1))
        local ok, result = pcall(cu.load, path)
        assert.is_true(ok or result:find("load: " .. path, 1, true) == 1, result)
      end
    end
  end)

  it("stays whole when a save over it fails #process", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.npy"
    cu.save(path, cu.ones(3))
    local output =
      support.run_lua(("print(pcall(cu.save, %q, cu.ones(1e5)))"):format(path), "trap '' XFSZ; ulimit -f 8;")
    assert.matches("false.*too large", output)
    assert.same({ 3, "a.npy\n" }, { cu.load(path):sum(), (support.shell("unset LD_PRELOAD; ls -A " .. folder.path)) })
  end)

  it("keeps its permissions and links when saved over", function()
    local folder <close> = support.folder()
    local in_folder = "unset LD_PRELOAD; cd " .. folder.path .. " && "
    support.shell(in_folder .. "touch real && chmod 640 real && ln -s real link")
    cu.save(folder.path .. "/link", cu.ones(2))
    assert.equal("640 regular file\n777 symbolic link\n", (support.shell(in_folder .. "stat -c '%a %F' real link")))
    assert.equal(2, cu.load(folder.path .. "/real"):sum())
  end)
end)

describe("a picture", function()
  support.each_device(it, pending, function(device, it)
    it("is saved as a PNG of its size", function()
      local folder <close> = support.folder()
      cu.imsave(folder.path .. "/a.png", cu.mandelbrot({ 30, 40 }, 20, { device = device }), { scale = "log" })
      local bytes = support.read_file(folder.path .. "/a.png")
      assert.same({ "\x89PNG\r\n\26\n", "IHDR", 40, 30, 8, 2, 27 }, { string.unpack(">c8xxxxc4I4I4BB", bytes) })
      assert.equal("IEND", bytes:sub(-8, -5))
    end)
  end)

  it("is drawn in letters off a terminal #process", function()
    local output = support.run_lua("cu.imshow(cu.array({{0, 1, 2}, {0 / 0, math.huge, 0}}), {colormap = 'gray'})")
    assert.equal(("    ++++@@@@\n"):rep(2) .. ("    @@@@    \n"):rep(2), output)
  end)
end)
