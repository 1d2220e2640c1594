local cu = require("luacuda")
local support = require("spec.support")

local MIB = 1 << 20
local pooled = os.getenv("LUACUDA_POOL") ~= "0" and not os.getenv("ASAN_OPTIONS")

describe("memory", function()
  support.each_device(it, pending, function(device, it)
    it("is counted, kept for reuse, and trimmed", function()
      local before = support.live_bytes(device)
      cu.trim()
      local a = cu.empty(MIB, { dtype = "int8", device = device })
      assert.equal(before + MIB, cu.memory(device).live)
      assert.is_true(cu.memory(device).peak >= before + MIB)
      a:free()
      assert.equal(pooled and MIB or 0, cu.memory(device).cached)
      local _ <close> = cu.empty(MIB - 9, { dtype = "int8", device = device })
      assert.equal(0, cu.memory(device).cached)
      cu.empty(MIB, { device = device }):free()
      cu.trim()
      assert.equal(0, cu.memory(device).cached)
    end)

    for _, mode in ipairs({ "generational", "incremental" }) do
      it("stays bounded when arrays outlive a few steps of the " .. mode .. " collector #process", function()
        local output = support.run_lua(([[
          collectgarbage(%q)
          local kept = {}
          for i = 1, 200 do kept[i %% 8] = cu.empty(8 << 20, { device = %q }) end
          print(cu.memory().peak)
        ]]):format(mode, device))
        assert.is_true(tonumber(output) < 1400 * MIB, output)
      end)
    end

    it("is collected before running out is an error", function()
      local info = cu.info()
      local most = (device == "cpu" and info.memory or info.gpus[1].memory) * 6 // 10
      collectgarbage("stop")
      finally(function()
        collectgarbage("restart")
      end)
      local function allocate()
        return cu.empty(most, { dtype = "int8", device = device })
      end
      for _ = 1, 3 do
        assert.equal(most, allocate().size)
      end
      local _ <close> = allocate()
      support.raises(allocate, "out of memory on " .. device)
    end)
  end)

  support.it_on("cuda:0", it, pending)("that the driver refuses is an error, and no more #allocation", function()
    support.live_bytes()
    local nearly_all = cu.info().gpus[1].memory - cu.memory("cuda").live - 8 * MIB
    support.raises(function() cu.empty(nearly_all, { dtype = "int8", device = "cuda" }) end, "out of memory on cuda:0")
    assert.equal(3, cu.ones(3, { device = "cuda" }):sum())
  end)

  support.it_on("cuda:0", it, pending)("is page-locked as the script says", function()
    cu.trim()
    local plain, never, at_once = cu.ones(MIB), cu.ones(MIB, { pinned = false }), cu.ones(3, { pinned = true })
    assert.same({ false, false, true }, { plain.pinned, never.pinned, at_once.pinned })
    for _, array in ipairs({ plain, never, at_once }) do
      assert.is_true(cu.equal(array:to_device(), array))
    end
    assert.same({ true, false }, { plain.pinned, never.pinned })
    plain:free()
    assert.is_false(cu.ones(MIB, { pinned = false }).pinned)
  end)
end)
