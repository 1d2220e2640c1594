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
    ["it is text, not a .npy"] = "1,2,3\n4,5,6\n",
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

  it("that the released version saved under another format's name still loads", function()
    local folder <close> = support.folder()
    for _, name in ipairs({ "a.csv", "a.npz", "a.png", "a" }) do
      local path = folder.path .. "/" .. name
      support.write_file(path, npy(dict("'<i2'", "(2,)") .. (" "):rep(60), "\1\0\2\0"))
      local loaded = cu.load(path)
      assert.same({ "int16", { 1, 2 } }, { loaded.dtype, loaded:totable() })
      support.raises(function() cu.load_csv(path) end, "it is a .npy file", "cu.load reads it")
    end
  end)
end)

describe("cu.save", function()
  it("goes by the name, in either case, and cu.load by the content", function()
    local folder <close> = support.folder()
    for name, start in pairs({ ["a.CSV"] = "1,0\n", ["a.Npz"] = "PK\3\4", ["a.npy"] = "\x93NUM", csv = "\x93NUM" }) do
      local path = folder.path .. "/" .. name
      cu.save(path, cu.eye(2))
      assert.equal(start, support.read_file(path):sub(1, 4))
      assert(os.rename(path, folder.path .. "/moved"))
      assert.same({ { 1, 0 }, { 0, 1 } }, cu.load(folder.path .. "/moved"):totable())
    end
  end)

  for _, extension in ipairs({ "npy", "npz", "csv" }) do
    it(("leaves a .%s file whole when it fails #process"):format(extension), function()
      local folder <close> = support.folder()
      local path = folder.path .. "/a." .. extension
      cu.save(path, cu.ones(3))
      local output =
        support.run_lua(("print(pcall(cu.save, %q, cu.ones(1e5)))"):format(path), "trap '' XFSZ; ulimit -f 8;")
      assert.matches("false.*cannot write .*too large", output)
      assert.equal(3, cu.load(path):sum())
      assert.equal("a." .. extension .. "\n", (support.shell("unset LD_PRELOAD; ls -A " .. folder.path)))
    end)

    it(("keeps a .%s file's permissions and links"):format(extension), function()
      local folder <close> = support.folder()
      local in_folder, link = "unset LD_PRELOAD; cd " .. folder.path .. " && ", "link." .. extension
      support.shell(in_folder .. "touch real && chmod 640 real && ln -s real " .. link)
      cu.save(folder.path .. "/" .. link, cu.ones(2))
      local modes = support.shell(in_folder .. "stat -c '%a %F' real " .. link)
      assert.equal("640 regular file\n777 symbolic link\n", modes)
      assert.equal(2, cu.load(folder.path .. "/real"):sum())
    end)
  end

  it("puts no archive in the place of a pipe", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.npz"
    support.shell("unset LD_PRELOAD; mkfifo " .. path)
    local _ <close> = assert(io.open(path, "r+")) -- so that opening it does not wait
    support.raises(function() cu.save(path, { a = cu.ones(2) }) end, "needs an ordinary file")
    assert.equal("fifo\n", (support.shell("unset LD_PRELOAD; stat -c %F " .. path)))
  end)
end)

describe("every format", function()
  local function round_trips(a, path)
    local on = { device = a.device, dtype = "uint8" }
    cu.save(path .. ".npz", { a = a + 1 })
    cu.save_csv(path .. ".csv", a + 2)
    cu.imsave(path .. ".png", (a + 3):unsqueeze(3))
    return cu.load(path .. ".npz", on).a + cu.load_csv(path .. ".csv", on) + cu.imread(path .. ".png", on)
  end

  support.each_device(it, pending, function(device, it)
    local function ones() return cu.ones({ 2, 3 }, { dtype = "uint8", device = device }) end

    it("works inside cu.compile, a stream and cu.profile", function()
      local folder <close> = support.folder()
      local path, sums = folder.path .. "/a", {}
      local function work() sums[#sums + 1] = round_trips(ones(), path):sum() end
      assert.equal(54, cu.compile(round_trips)(ones(), path):sum())
      cu.stream(device):run(work)
      cu.profile(work)
      assert.same({ 54, 54 }, { sums[1], sums[#sums] })
    end)

    it("is read once inside cu.capture, and cannot be written there", function()
      local folder <close> = support.folder()
      local path, on = folder.path .. "/a", { device = device }
      round_trips(ones(), path)
      local graph = cu.capture(function()
        return cu.load(path .. ".npz", on).a + cu.load_csv(path .. ".csv", on) + cu.imread(path .. ".png", on)
      end)
      round_trips(ones() * 0, path)
      assert.same({ 54, 54 }, { graph():sum(), graph():sum() })
      for _, extension in ipairs({ ".npz", ".csv" }) do
        local a = ones()
        support.raises(function() cu.capture(cu.save, path .. extension, a) end, "cu.capture is recording")
      end
    end)
  end)
end)
