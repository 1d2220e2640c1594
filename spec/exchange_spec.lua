-- luacuda.h: memory and streams that are shared with a host program.
local hosted = require("spec.support.hosted")
local each_device = require("spec.support").each_device
local it_on = require("spec.support").it_on

local it = hosted.it(it, pending)

describe("a host program's memory", function()
  each_device(it, pending, function(device, it_here)
    local function it_hosted(name, fn)
      it_here(name, function() hosted.run(fn, device) end)
    end

    it_hosted("is computed on in place, and released once, after its last use", function(device)
      local own = require("spec.host.memory")(device, { 1, 2, 3, 4, 5, 6 })
      local before, live = host.releases(), cu.memory().live
      local a = host.lend(own:tensor({ shape = { 2, 3 } }))
      assert.same({ device, "float64", { { 1, 2, 3 }, { 4, 5, 6 } } }, { a.device, a.dtype, a:totable() })
      assert.same({ live, own.address }, { cu.memory().live, host.view(a).data })
      local graph = cu.capture(function() a:mul(2, { out = a }) end)
      a:free()
      graph()
      assert.equal(before, host.releases())
      graph:free()
      assert.same({ before + 1, { 2, 4, 6, 8, 10, 12 } }, { host.releases(), own:read() })
    end)

    it_hosted("has any strides, and is read-only if they repeat an element or the host says so", function(device)
      local own = require("spec.host.memory")(device, { 1, 2, 3, 4, 5, 6 })
      local function lend(fields) return host.lend(own:tensor(fields)) end
      assert.same({ { 6, 4 }, { 5, 3 } }, lend({ shape = { 2, 2 }, strides = { -1, -2 }, offset = 40 }):totable())
      assert.same({ 2, 0 }, { lend({ shape = {}, offset = 8 }):item(), lend({ shape = { 0, 3 }, data = 0 }):sum() })
      lend({ shape = { 1, 2 }, strides = { math.mininteger, 3 } }):fill(0)
      for _, fields in ipairs({
        { shape = { 2 }, read_only = 1 },
        { shape = { 2 }, strides = { 0 } },
        { shape = { 3, 3 }, strides = { 1, 2 }, bits = 32 },
      }) do
        support.raises(function() lend(fields):fill(9) end, "host program's memory", "read-only")
      end
      assert.same({ 0, 2, 3, 0, 5, 6 }, own:read())
    end)

    it_hosted("is known to overlap when it is lent twice", function(device)
      local own = require("spec.host.memory")(device, cu.range(1, 3000):totable())
      local a, b = host.lend(own:tensor({ shape = { 3000 } })), host.lend(own:tensor({ shape = { 2999 }, offset = 8 }))
      b:assign(a:slice(1, 2999, 1, -1))
      assert.is_true(cu.equal(b, cu.range(2999, 1, -1)))
    end)

    it_hosted("is right in a compiled function, lent twice or looked at midway", function(device)
      local own = require("spec.host.memory")(device, { 1, 2, 3 })
      local a, b = host.lend(own:tensor({ shape = { 3 } })), host.lend(own:tensor({ shape = { 2 }, offset = 8 }))
      local old, new, exported = cu.compile(function()
        local before = a * 10
        local doubled = host.import(host.export(a * 2))
        b:assign(b + 5)
        return before + 0, a + 0, doubled
      end)()
      assert.same({ { 10, 20, 30 }, { 1, 7, 8 }, { 2, 4, 6 } }, { old:totable(), new:totable(), exported:totable() })
    end)

    it_hosted("may be any array of ours, of every dtype and view", function(device)
      local types = { bool = 608, int8 = 8, int64 = 64, uint16 = 116, float16 = 216, bfloat16 = 416, float32 = 232,
        complex64 = 564, complex128 = 628 }
      for dtype, code in pairs(types) do
        local a = cu.range(0, 11, { device = device }):astype(dtype):reshape({ 3, 4 }).T:slice(2, 3, 1, -2)
        local seen = host.view(a)
        assert.same({ code, { 4, 2 }, { 1, -8 } }, { 100 * seen.code + seen.bits, seen.shape, seen.strides })
        assert.same({ device == "cpu" and 1 or 2, 0 }, { seen.device_type, seen.device_id })
        local again = host.import(host.export(a))
        assert.same({ seen, dtype, a:totable() }, { host.view(again), again.dtype, again:totable() })
      end
    end)

    it_hosted("outlives the state that it was exported from", function(device)
      local before = support.live_bytes(device)
      local code = "a = cu.range(1, 3, {device = ...}); cu.sync(); return host.export(a)"
      local function export() return math.tointeger(host.run(0, "_G string table math utf8", code, device)) end
      local first, second = export(), export()
      assert.equal(before + 48, cu.memory(device).live)
      host.delete(first)
      local a = host.import(second)
      assert.same({ 1, 2, 3 }, a:totable())
      a:free()
      assert.equal(before, cu.memory(device).live)
    end)

    it_hosted("is handed back by the collector before much of it is held", function(device)
      local own = require("spec.host.memory")(device, cu.zeros(1 << 20):totable())
      local tensor, before, most = own:tensor({ shape = { 1 << 20 } }), host.releases(), 0
      collectgarbage("generational")
      _G.ballast = cu.zeros({ 200000, 1 }):totable() -- makes collecting dear
      for count = 1, 200 do
        host.lend(tensor)
        most = math.max(most, count - (host.releases() - before))
      end
      assert.is_true(most <= 40, most) -- 256 MiB is 32 of them
    end)
  end)

  it("is released when the state closes", function()
    local before = hosted.host.releases()
    hosted.run(function() _G.kept = host.lend({ data = host.address_of("12345678"), shape = { 1 } }) end)
    assert.equal(before + 1, hosted.host.releases())
  end)

  it("builds no chain as it goes back and forth", function()
    hosted.run(function()
      local a, holdings = cu.ones(4), nil
      for hop = 1, 100 do
        local _ <close> = a
        holdings = hop == 50 and host.holdings() or holdings
        assert.equal(holdings, holdings and host.holdings())
        a = hop % 2 == 0 and host.through_versioned(a, 1) or host.import(host.export(a))
      end
      assert.equal(4, a:sum())
    end)
  end)

  it("can be pushed onto a suspended coroutine", function()
    hosted.run(function()
      local thread = coroutine.create(function() return coroutine.yield():sum() end)
      coroutine.resume(thread)
      assert.equal(3, host.resume_with(thread, host.export(cu.ones(3))))
    end)
  end)

  it("is released before a push fails, wherever a hook of the host's raises", function()
    hosted.run(function()
      local tensor, refused = { data = host.address_of("12345678"), shape = { 1 } }, 0
      for nth = 1, 4 do
        local before, events = host.releases(), 0
        debug.sethook(function()
          local is_inside = debug.getinfo(3, "f").func == host.lend
          events = events + (is_inside and 1 or 0)
          assert(not is_inside or events ~= nth, "time is up")
        end, "cr")
        local ok, array = pcall(host.lend, tensor)
        debug.sethook()
        assert.equal(ok and before or before + 1, host.releases())
        refused = refused + (ok and (array:free() or 0) or 1)
      end
      assert.equal(2, refused)
    end)
  end)

  it("is refused, with the cause, and released all the same", function()
    hosted.run(function()
      for cause, fields in pairs({
        ["9 dimensions"] = { shape = { 1, 1, 1, 1, 1, 1, 1, 1, 1 } },
        ["shape is NULL"] = {},
        ["negative extent"] = { shape = { -1 } },
        ["too large"] = { shape = { 1 << 40, 1 << 40 } },
        ["span in bytes overflows"] = { shape = { 3 }, strides = { 1 << 62 } },
        ["lead out of memory"] = { shape = { 3 }, strides = { -1 << 58 } },
        ["pointer is NULL"] = { shape = { 1 }, data = 0, offset = 8 },
        ["aligned to 8 bytes"] = { shape = { 1 }, offset = 4 },
        ["code 5 with 32 bits"] = { shape = { 1 }, code = 5, bits = 32 },
        ["4 lanes"] = { shape = { 1 }, lanes = 4 },
        ["device type 10"] = { shape = { 1 }, device_type = 10 },
        ["'cuda:99' is not available"] = { shape = { 1 }, device_type = 2, device_id = 99 },
      }) do
        local before = host.releases()
        fields.data = fields.data or host.address_of("some bytes")
        support.raises(function() host.lend(fields) end, cause)
        assert.equal(before + 1, host.releases())
      end
      support.raises(function() host.import(0) end, "the tensor is NULL")
    end)
  end)

  it("is not given what is no live array, or what it could not tell is read-only", function()
    hosted.run(function()
      local a = cu.ones(1)
      support.raises(host.view, "must be an array, got nil")
      support.raises(function() host.view(io.stdout) end, "must be an array")
      support.raises(function() host.export(a:broadcast_to(2)) end, "read-only")
      support.raises(function() cu.capture(host.view, a) end, "recording")
      support.raises(function() host.wait_for_stream(-1, 0) end, "not available")
      a:free()
      support.raises(function() host.export(a) end, "freed")
    end)
  end)

  local has_versions = hosted.host and hosted.run(function() return type((host.through_versioned(cu.ones(1), 1))) end)
  local it_versioned = has_versions == "userdata" and it or pending
  it_versioned("keeps its read-only flag in DLPack 1's tensors", function()
    hosted.run(function()
      local live, a = cu.memory().live, cu.ones(1)
      local plain, broadcast = host.through_versioned(a, 1), host.through_versioned(a:broadcast_to(1), 1)
      plain:fill(3)
      assert.same({ 3, 3, 1 }, { a[1], broadcast[1], host.view(broadcast).read_only })
      support.raises(function() host.through_versioned(a, 2) end, "version is not 1")
      for _, array in ipairs({ a, plain, broadcast }) do
        array:free()
      end
      assert.equal(live, cu.memory().live)
    end)
  end)
end)

describe("a host program's stream", function()
  local it_on_gpu = it_on("cuda:0", it, pending)

  it_on_gpu("is waited for by all of Lua's, later ones too, and waits for them", function()
    hosted.run(function()
      local own = require("spec.host.memory")("cuda:0", { 0 })
      local a = host.lend(own:tensor({ shape = { 2 }, code = 0, bits = 32 }))
      local stream = host.driver("cuStreamCreate", true, 1)
      local slow = cu.jit(function(x)
        local t = 0
        for i = 1, 20000000 do
          t = (t * 3 + i) & 0xffff
        end
        x[1] = t >= 0 and 40 or t
      end)
      slow:launch({ threads = 1 }, a) -- compiling and loading would outlast the host's delay
      assert.equal(40, a:sum())
      for value, sum in ipairs({ cu.sum, function(x) return cu.stream():run(cu.sum, x) end }) do
        host.driver("cuLaunchHostFunc", stream, "usleep", 100000)
        host.driver("cuMemsetD32Async", own.address, value, 2, stream)
        host.wait_for_stream(0, stream)
        assert.equal(2 * value, sum(a))
      end

      local copy = host.driver("cuMemAlloc_v2", true, 8)
      cu.stream():run(slow.launch, slow, { threads = 1 }, a)
      host.make_stream_wait(0, stream)
      host.driver("cuMemcpyDtoDAsync_v2", copy, own.address, 8, stream)
      host.driver("cuStreamSynchronize", stream)
      assert.same({ 40, 2 }, host.lend(own:tensor({ data = copy, shape = { 2 }, code = 0, bits = 32 })):totable())
    end)
  end)

  it_on_gpu("is spared a pointer that is not the GPU's, and told of a kernel's error", function()
    hosted.run(function()
      local own = require("spec.host.memory")("cuda:0", { 0 })
      support.raises(function() host.lend(own:tensor({ shape = { 1 << 37 } })) end, "not memory on cuda:0")
      local stray = own:tensor({ shape = { 1 }, data = host.address_of("12345678") })
      support.raises(function() host.lend(stray) end, "not memory on cuda:0")
      local managed = host.driver("cuMemAllocManaged", true, 8, 1)
      assert.equal(7, host.lend(own:tensor({ shape = { 1 }, data = managed, device_type = 13 })):fill(7):sum())
      cu.jit(function(x) x[2] = 1 end):launch({ threads = 1 }, host.lend(own:tensor({ shape = { 1 } })))
      support.raises(host.sync, "index 2 is out of range")
    end)
  end)

  it_on_gpu("is not needed to see a download that is under way", function()
    hosted.run(function()
      local there = cu.ones(1 << 22, { device = "cuda" })
      local here = there:copy_to_host({ async = true, out = cu.zeros(#there, { pinned = true }) })
      assert.equal(1, (string.unpack("d", host.peek(host.view(here).data + here.nbytes - 8, 8))))
    end)
  end)
end)
