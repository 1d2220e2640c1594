--- The IR's operations. An operation gives its first operand's type, unless its row or its maker says otherwise.
--- Integers wrap, and nothing but a check can fail.

---@class luacuda.Op
---@field type luacuda.IrType?
---@field commutes boolean?
---@field stays boolean? it runs even if nothing uses its value
---@field varies boolean? two of them with the same operands may give different values
---@field writes boolean? to memory
---@field checks boolean? it may stop the thread with an error
---@field waits boolean? for the other threads of the block

local PURE, COMMUTING = {}, { commutes = true }
local TEST, COMMUTING_TEST = { type = "bool" }, { type = "bool", commutes = true }
local EFFECT = { type = "none", stays = true, varies = true, writes = true }
local CHECK = { type = "none", stays = true, checks = true }

---@type table<string, luacuda.Op>
return {
  -- Leaves, which stand in no block.
  constant = PURE,
  word = PURE, -- number `detail` of those that a launch passes, from 0
  position = PURE, -- along axis `detail` of the index space, from 0
  thread = PURE, -- along axis `detail` of its block, from 0
  block = PURE, -- along axis `detail` of the grid, from 0
  extent = PURE, -- of the index space or the grid, along axis `detail`

  phi = { varies = true }, -- an operand for each block that leads to its own
  keep = PURE, -- its operand as each lane last computed it, for use after a loop

  add = COMMUTING,
  sub = PURE,
  mul = COMMUTING,
  select = PURE, -- (condition, if true, if false)
  convert = PURE, -- a float that is out of an integer's range gives any value
  eq = COMMUTING_TEST,
  ne = COMMUTING_TEST,
  lt = TEST,
  le = TEST,

  -- Of integers; the first three of booleans too.
  band = COMMUTING,
  bor = COMMUTING,
  bxor = COMMUTING,
  shl = PURE, -- these three take a count from 0 to 63
  shr = PURE,
  sar = PURE,
  idiv = PURE, -- as Lua's // and %, by anything but zero
  mod = PURE,
  quotient = PURE, -- the same for operands that are not negative
  remainder = PURE,
  min = COMMUTING,
  max = COMMUTING,
  ult = TEST,
  known = TEST, -- (x, low, high): whether the compiler can prove that x is within those constants

  -- Of floats.
  div = PURE,
  neg = PURE,
  abs = PURE,
  sqrt = PURE,
  floor = PURE,
  ceil = PURE,
  trunc = PURE,
  rint = PURE,
  from_half = { type = "f32" }, -- from the bits of dtype `detail`
  to_half = PURE,
  map = PURE, -- row `detail` of the elementwise table
  complex_map = { varies = true }, -- the same, of parts. It gives the real part, and `imaginary` of it the other
  imaginary = PURE,

  -- An element is named by a base and an offset, and its dtype is `detail`.
  offset = PURE, -- (offset, position, stride)
  allocate = { type = "ptr", varies = true }, -- (extents...), in `space`
  clear = EFFECT, -- (an allocation)
  load = PURE, -- but only until something writes or waits
  store = EFFECT, -- (base, offset, value)
  atomic = { stays = true, varies = true, writes = true }, -- (base, offset, value, expected), as `how` says

  index = CHECK, -- (position, extent [, a boolean that says it cannot fail])
  far_index = CHECK, -- (whether it is near, extent, a whole float) for a position of that float plus `detail`
  require = CHECK, -- (condition), or else `detail` is the problem
  assume = { type = "none", stays = true }, -- (a loop's counter, its least, its greatest)

  random = { type = "i64", stays = true, varies = true }, -- (span): below it, or any bits for 0
  barrier = { type = "none", stays = true, varies = true, waits = true },
  reduce = { varies = true, waits = true }, -- (value), over the block, as `detail` says
}
