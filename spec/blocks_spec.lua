-- Kernels with blocks, shared memory and barriers, interpreted and on each device.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises

-- The body starts on line 2, with `t` its thread and `s` an array of four that the block shares.
local function interpret(body, config)
  local head = 'local cu = ... return function(a) local t, s = cu.thread_index(), cu.shared(4, "float64")\n'
  local a = cu.zeros(8)
  cu.jit(assert(load(head .. body .. "\nend", "=mine"))(cu)):interpret(config or { grid = 1, block = 4 }, a)
  return a:totable()
end

local tile

local tiled_product = cu.jit(function(c, a, b)
  local x, y = cu.thread_index()
  local column, row = cu.index()
  local a_tile, b_tile = cu.shared({ tile, tile }, a.dtype), cu.shared({ tile, tile }, b.dtype)
  local total = 0
  for start = 0, #b - 1, tile do
    a_tile[y][x] = row <= #a and start + x <= #b and a[row][start + x] or 0
    b_tile[y][x] = column <= #b[1] and start + y <= #b and b[start + y][column] or 0
    cu.barrier()
    for step = 1, tile do
      total = total + a_tile[y][step] * b_tile[step][x]
    end
    cu.barrier()
  end
  if row <= #c and column <= #c[1] then c[row][column] = total end
end)

-- With each sum's terms in order.
local function plain_product(a, b)
  local c = cu.zeros({ #a, #b[1] }, { dtype = a.dtype })
  for k = 1, #b do
    c = c + a:select(2, k):reshape({ -1, 1 }) * b[k]
  end
  return c
end

for _, way in ipairs({ { "interpret", "cpu" }, { "launch", "cpu" }, { "launch", "cuda:0" } }) do
  local run, device = table.unpack(way)
  local it = support.it_on(device, it, pending)

  describe("a kernel with blocks, by " .. run .. ",", function()
    it("multiplies by tiles of a captured size, to the same bits", function()
      for size, dtype in pairs({ [3] = "int64", [4] = "float64", [8] = "float64" }) do
        tile = size
        local a, b = cu.randn({ 7, 10 }, { seed = 1 }) * 99, cu.randn({ 10, 9 }, { seed = 2 }) * 99
        a, b = a:astype(dtype), b:astype(dtype)
        local c = cu.zeros({ 7, 9 }, { dtype = dtype, device = device })
        local config = { grid = { math.ceil(9 / tile), math.ceil(7 / tile) }, block = { tile, tile } }
        tiled_product[run](tiled_product, config, c, a:to_device(device), b:to_device(device))
        assert.same(plain_product(a, b):totable(), c:totable())
      end
    end)

    it("knows its place in three dimensions", function()
      local kernel = cu.jit(function(out)
        local i, j, k = cu.index()
        local _, thread_y = cu.thread_index()
        local _, _, block_z = cu.block_index()
        local _, height = cu.block_size()
        out[k][j][i] = 1000 * cu.grid_size() + 100 * height + 10 * block_z + thread_y
      end)
      local out = cu.zeros({ 2, 3, 4 }, { device = device })
      kernel[run](kernel, { grid = { 4, 1, 2 }, block = { 1, 3 } }, out)
      assert.same({ { 4311, 4312, 4313 }, { 4321, 4322, 4323 } }, out:select(3, 4):totable())
    end)

    it("reduces over a block of any size, to every thread and in one order", function()
      local kernel = cu.jit(function(out, x)
        local column, row = cu.index()
        local own, t = x[row][column], cu.thread_index()
        out[1][row][column] = cu.block_sum(own)
        out[2][row][column] = cu.block_max(own) - cu.block_min(own)
        out[3][row][column] = cu.block_sum(t + (1 << 60)) % 1000 + math.random(0, 1) * 0
      end)
      for _, block in ipairs({ { 1, 1 }, { 7, 3 }, { 32, 3 }, { 100, 1 } }) do
        local width, height = table.unpack(block)
        local config, shape = { grid = 2, block = block }, { 3, height, 2 * width }
        local x, interpreted = cu.randn({ height, 2 * width }, { seed = width }), cu.zeros(shape)
        local out, last = cu.zeros(shape, { device = device }), x:slice(2, width + 1, 2 * width)
        kernel[run](kernel, config, out, x:to_device(device))
        kernel:interpret(config, interpreted, x)
        assert.same(interpreted:totable(), out:totable())
        assert.near(last:sum(), out[1][height][-1], 1e-13)
        assert.equal(last:max() - last:min(), out[2][1][width + 1])
        assert.equal((height * width * (width + 1) // 2 + height * width * (1 << 60)) % 1000, out[3][1][1])
      end
    end)

    it("counts in shared memory with atomics, and keeps private arrays across barriers", function()
      local kernel = cu.jit(function(bins, most)
        local t, counts, own = cu.thread_index(), cu.shared(4, "int32"), cu.private(2, "int8")
        if t <= 4 then counts[t] = 0 end
        own[t % 2 + 1] = t
        cu.barrier()
        cu.atomic_add(counts, math.random(4), 1)
        cu.barrier()
        if t <= 4 then cu.atomic_add(bins, t, counts[t]) end
        cu.atomic_max(most, 1, own[2])
      end)
      local results = {}
      for i, each in ipairs({ way, { "interpret", "cpu" } }) do
        local bins, most = cu.zeros(4, { device = each[2] }), cu.zeros(1, { device = each[2] })
        cu.seed(2)
        kernel[each[1]](kernel, { grid = { 3, 2 }, block = 40 }, bins, most)
        results[i] = bins:totable()
        assert.same({ 240, 39 }, { bins:sum(), most[1] })
      end
      assert.same(results[2], results[1])
    end)
  end)
end

describe("a kernel with blocks", function()
  it("names a barrier that some threads miss on the CPU", function()
    local source = "local cu = ... return function(a)\nif cu.index() > #a then cu.barrier() end end"
    local kernel = cu.jit(load(source, "=k")(cu))
    raises(function() kernel:launch({ grid = 1, block = 4 }, cu.zeros(2)) end, "k:2: not all threads reach")
  end)

  support.it_on("cuda:0", it, pending)("ends a block that an error has struck before a barrier", function()
    local a = cu.zeros(70, { device = "cuda" })
    cu.jit(function(x) x[1] = cu.block_sum(x[cu.index()]) end):launch({ grid = 1, block = 96 }, a)
    raises(cu.sync, "out of range (1 to 70)")
    assert.equal(70, a:fill(1):sum())
  end)
end)

describe("the interpreter", function()
  for name, case in pairs({
    ["a read after a write"] = { "s[t] = t\na[t] = s[1]", "mine:3: ", "thread 2 of block 1 reads element [1]",
      "thread 1 of block 1 writes at mine:2" },
    ["a write after a read"] = { "a[t] = s[4]\ns[t] = t", "mine:3: ", "thread 4 of block 1 writes element [4]",
      "reads at mine:2" },
    ["two writes"] = { "s[2] = t", "mine:2: ", "thread 2 of block 1 writes element [2]" },
    ["writes that only end alike"] = { "if t == 1 then s[1] = 5 end\ns[1] = 6", "mine:3: ", "writes at mine:2" },
    ["a read beside an addition"] = { "cu.atomic_add(s, 1, 1)\na[t] = s[1]", "mine:2: ", "updates element [1]",
      "reads at mine:3" },
    ["a missing second barrier"] = { "for _ = 1, 2 do s[t] = t\ncu.barrier()\na[t] = s[5 - t] end", "mine:4: ",
      "writes at mine:2" },
  }) do
    it("names both lines of a race: " .. name, function()
      raises(function() interpret(case[1]) end, "a race in shared memory", table.unpack(case, 2))
    end)
  end

  it("sees no race in what a barrier parts, in additions, or in writes of one value", function()
    assert.same({ 4, 3, 2, 1, 4, 3, 2, 1 },
      interpret("s[t] = t cu.barrier() a[cu.index()] = s[5 - t]", { grid = 2, block = 4 }))
    assert.equal(17, interpret("s[1] = 7 cu.barrier() cu.atomic_add(s, 1, t) cu.barrier() a[t] = s[1]")[4])
  end)

  it("gives each block shared memory of its own, with nothing useful in it", function()
    local values = interpret("a[cu.index()] = s[t] s[t] = 1", { grid = 2, block = 4 })
    assert.is_true(cu.isnan(cu.array(values)):all())
  end)

  it("names a barrier that some threads miss", function()
    raises(function() interpret("if t == 3 then return end\ncu.barrier()") end,
      "mine:3: not all threads reach", "thread 1 of block 1 waits here, and thread 3 of block 1 has ended")
    raises(function() interpret("if t > 1 then\ncu.barrier() end") end, "mine:3: ", "thread 1 of block 1 has ended")
    local tall = { grid = { 1, 2 }, block = 2 }
    raises(function() interpret("if t > 1 then cu.barrier() else\ncu.barrier() end", tall) end,
      "mine:3: ", "thread 2 of block {1, 1} at mine:2")
  end)

  it("raises the kernel's own errors at their lines, and refuses what a GPU would", function()
    raises(function() interpret("cu.barrier()\ns[t + 1] = 0") end, "mine:3: index 5 is out of range")
    raises(function() interpret("cu.shared(2, 'float')") end, "mine:2: shared: ", "unknown dtype")
    raises(function() interpret("cu.shared(0, 'int8')") end, "mine:2: shared: ", "positive")
    raises(function() interpret("", { threads = 1 }) end, "mine:1: thread_index: ", "{grid = ..., block = ...}")
    raises(function() interpret("", { grid = 1, block = { 64, 64 } }) end, "interpret: ", "1024 threads")
    raises(function() interpret("", { grid = 0, block = 1 }) end, "interpret: ", "grid {0} is out of range")
    raises(function() interpret("", { grid = 1 }) end, "interpret: ", "either")
  end)

  it("passes a kernel's own yields to its caller", function()
    local turn = coroutine.wrap(interpret)
    assert.equal(1, turn("a[t] = coroutine.yield(t) cu.barrier()", { grid = 1, block = 2 }))
    assert.equal(2, turn(10))
    assert.same({ 10, 20 }, { table.unpack(turn(20), 1, 2) })
  end)
end)
