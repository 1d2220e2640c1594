-- What a kernel in Lua tells of itself, and what the compiler makes of it.
local cu = require("luacuda")
local core = require("luacuda.core")
local random_program = require("spec.support.programs")
local support = require("spec.support")

local raises = support.raises
local it_with_toolkit = core.facts().toolkit and it or pending

local function occurrences(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

describe("a kernel in Lua", function()
  support.each_device(it, pending, function(device, it)
    it("has its name in a profile, or else its file and line", function()
      local a, body = cu.zeros(4, { device = device }), load("\nreturn function(x) x[1] = 1 end", "@folder/mine.lua")()
      local events = core.trace(function()
        cu.jit(body, { name = "first" }):launch({ threads = 1 }, a)
        cu.jit(body):launch({ threads = 1 }, a)
        cu.fuse(function(x) return x end, { name = "same" })(a, { out = a })
      end)
      local names = {}
      for _, event in ipairs(events) do
        names[#names + 1] = event.phase == "kernels" and event.name or nil
      end
      assert.same({ "first", "mine.lua:2", "same" }, names)
    end)

    it("runs where its captured arrays are", function()
      local a = cu.zeros(5, { device = device })
      cu.jit(function() a[cu.index()] = 2 end):launch({ threads = 5 })
      assert.equal(10, a:sum())
    end)
  end)

  it("checks its options", function()
    raises(function() cu.jit(function() end, { name = 3 }) end, "name must be a line of text")
    raises(function() cu.jit(function() end, { lanes = 8 }) end, "lanes must be true or false")
    raises(function() cu.jit(function() end):source({ target = "gpu" }) end, "target must be 'cpu' or 'cuda'")
  end)

  local tile = 16
  local staging = cu.jit(function(a)
    local staged, t = cu.shared({ tile, 4 }, "float32"), cu.thread_index()
    staged[t][1] = a[t]
    cu.barrier()
    a[t] = staged[1][t]
  end)

  it("shows its CUDA and its IR with no GPU", function()
    assert.matches("__shared__.*__syncthreads", staging:source({ grid = 1, block = 4, target = "cuda" }, cu.zeros(4)))
    assert.matches("allocate shared.*barrier", staging:ir({ grid = 1, block = 4 }, cu.zeros(4)))
  end)

  it_with_toolkit("describes what it takes of a GPU, with or without one #gpu", function()
    local config = { grid = 1, block = 128, target = "cuda" }
    local small = staging:describe(config, cu.zeros(4))
    tile = 3000
    local large = staging:describe(config, cu.zeros(4))
    tile = 16
    assert.same({ 256, 48000, 0, 1 }, { small.shared, large.shared, small.spills, small.occupancy })
    assert.is_true(small.registers > 4 and large.occupancy > 0 and large.occupancy <= 0.25)
    local hoarding = cu.jit(function(a)
      local own = cu.private(500)
      own[a[1]] = 1
      a[2] = own[a[3]]
    end)
    assert.is_true(hoarding:describe({ target = "cuda" }, cu.zeros(4)).spills >= 4000)
  end)

  it("describes its lanes on the CPU, or why it has one", function()
    local a = cu.zeros(100000)
    assert.is_true(cu.jit(function(x) x[cu.index()] = x[cu.index()] * 2 + 1 end):describe(a).lanes >= 4)
    assert.same({ lanes = 1, shared = 256, scalar_because = "it has blocks" },
      staging:describe({ grid = 1, block = 4 }, a))
  end)

  for body, checks in pairs({
    ["for k = 1, #a do a[k] = a[k] + 1 end"] = 0,
    ["for k = 2, #a - 1 do a[k] = a[k - 1] + a[k + 1] end"] = 0,
    ["if i > 1 and i <= #a then a[i] = a[i - 1] end"] = 0,
    ["if #a > 0 then a[i % #a + 1] = a[math.min(i, #a)] end"] = 0,
    ["a[i] = a[i] * a[i]"] = 1,
    ["for k = 1, #a do a[k + 1] = a[k] end"] = 1,
  }) do
    it(("keeps %d of the index checks in: %s"):format(checks, body), function()
      local fn = assert(load("local cu = ... return function(a) local i = cu.index() " .. body .. " end"))(cu)
      assert.equal(checks, occurrences(cu.jit(fn):ir(cu.zeros(4)), "\n  index "))
    end)
  end

  it("leaves no integer work in a sum of floats that starts from the integer 0", function()
    local ir = cu.jit(function(a)
      local total = 0
      for k = 1, #a do total = total + a[k] end
      a[1] = total
    end):ir(cu.zeros(4, { dtype = "float32" }))
    assert.same({ 1, 0, 0 }, { occurrences(ir, "f32 = add"), occurrences(ir, "select"), occurrences(ir, "bool = phi") })
  end)

  it("loads an element once, and looks up a table by a float32 in 32 bits", function()
    local ir = cu.jit(function(x, curve)
      local i = cu.index()
      if x[i] > 0 then x[i] = curve[math.floor(x[i]) + 1] end
    end, { lanes = true }):ir(cu.zeros(4, { dtype = "float32" }), cu.zeros(4, { dtype = "float32" }))
    assert.same({ 2, 0 }, { occurrences(ir, "= load"), occurrences(ir, "i64") })
  end)

  for seed = 1, 4 do
    it_with_toolkit("compiles for a GPU, as random program " .. seed, function()
      local program = random_program(seed, { fails = true, inexact = true })
      local kernel = cu.jit(function(a, t)
        local n = cu.index()
        t[1], a[1], a[2] = program(n, t[1], t[2], a[1], a[2], t, t)
      end)
      local config = { target = "cuda", grid = 2, block = 32 }
      assert.is_true(kernel:describe(config, cu.zeros(2), cu.zeros(9, { dtype = "int32" })).registers > 8)
    end)
  end
end)
