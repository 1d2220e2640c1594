-- Kernels with blocks, shared memory and barriers, in the interpreter; and that a GPU agrees with it.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local it_on_gpu = support.it_on("cuda:0", it, pending)

-- The body starts on line 2, with `t` its thread and `s` an array of four that the block shares.
local function interpret(body, config)
  local head = 'local cu = ... return function(a) local t, s = cu.thread_index(), cu.shared(4, "float64")\n'
  local a = cu.zeros(8)
  cu.jit(assert(load(head .. body .. "\nend", "=mine"))(cu)):interpret(config or { grid = 1, block = 4 }, a)
  return a:totable()
end

local function tiled_product(tile)
  return cu.jit(function(c, a, b)
    local x, y = cu.thread_index()
    local column, row = cu.index()
    local a_tile, b_tile, total = cu.shared(tile, "int64"), cu.shared(tile, "int64"), 0
    local side, inner = cu.block_size(), #b
    for start = 0, inner - 1, side do
      a_tile[(y - 1) * side + x] = row <= #a and start + x <= inner and a[row][start + x] or 0
      b_tile[(y - 1) * side + x] = column <= #b[1] and start + y <= inner and b[start + y][column] or 0
      cu.barrier()
      for step = 1, side do
        total = total + a_tile[(y - 1) * side + step] * b_tile[(step - 1) * side + x]
      end
      cu.barrier()
    end
    if row <= #c and column <= #c[1] then c[row][column] = total end
  end)
end

describe("a kernel with blocks", function()
  local a, b = cu.randint(-99, 99, { 7, 10 }, { seed = 1 }), cu.randint(-99, 99, { 10, 9 }, { seed = 2 })
  local config = { grid = { 3, 2 }, block = { 4, 4 } }

  it("multiplies by tiles when interpreted", function()
    local c = cu.zeros({ 7, 9 }, { dtype = "int64" })
    tiled_product(16):interpret(config, c, a, b)
    assert.is_true(cu.equal(c, cu.matmul(a, b)))
  end)

  it_on_gpu("multiplies by tiles when launched", function()
    local c = cu.zeros({ 7, 9 }, { dtype = "int64", device = "cuda:0" })
    tiled_product(16):launch(config, c, a:to_device(), b:to_device())
    assert.is_true(cu.equal(c, cu.matmul(a, b)))
  end)

  for run, device in pairs({ interpret = "cpu", launch = "cuda:0" }) do
    support.it_on(device, it, pending)("knows its place in three dimensions, by " .. run, function()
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
  end
end)

describe("the interpreter", function()
  for name, case in pairs({
    ["a read after a write"] = { "s[t] = t\na[t] = s[1]", "mine:3: ", "thread 2 of block 1 reads element [1]",
      "thread 1 of block 1 writes at mine:2" },
    ["a write after a read"] = { "a[t] = s[4]\ns[t] = t", "mine:3: ", "thread 4 of block 1 writes element [4]",
      "reads at mine:2" },
    ["two writes"] = { "s[2] = t", "mine:2: ", "thread 2 of block 1 writes element [2]" },
    ["writes that only end alike"] = { "if t == 1 then s[1] = 5 end\ns[1] = 6", "mine:3: ", "writes at mine:2" },
    ["a read beside an addition"] = { "cu.atomic_add(s, 1, 1)\na[t] = s[1]", "mine:2: ", "adds to element [1]",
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
