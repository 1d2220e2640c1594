-- A product in tiles of shared memory. Which tile is the fastest on this machine?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local device = cu.gpu() or "cpu"
local n = quick and 128 or 512
if cu.gpu() then
  n = quick and 1024 or 4096
end

-- A block makes one tile of c, and each of its threads `rows` elements of one column.
local function tiled_product(tile, rows)
  return cu.jit(function(a, b, c)
    local x, y = cu.thread_index()
    local block_x, block_y = cu.block_index()
    local top, column = (block_y - 1) * tile, (block_x - 1) * tile + x
    local a_tile = cu.shared({ tile, tile }, a.dtype)
    local b_tile = cu.shared({ tile, tile }, a.dtype)
    local sums = cu.private(rows, a.dtype)
    local above = (y - 1) * rows
    for start = 0, n - 1, tile do
      for r = 1, rows do
        a_tile[above + r][x] = a[top + above + r][start + x]
        b_tile[above + r][x] = b[start + above + r][column]
      end
      cu.barrier()
      for k = 1, tile do
        for r = 1, rows do
          sums[r] = sums[r] + a_tile[above + r][k] * b_tile[k][x]
        end
      end
      cu.barrier()
    end
    for r = 1, rows do
      c[top + above + r][column] = sums[r]
    end
  end, { fma = true })
end

local a = cu.rand({ n, n }, { dtype = "float32", device = device })
local b = cu.rand({ n, n }, { dtype = "float32", device = device })
local c = cu.empty({ n, n }, { like = a })

local function case(p)
  local config = { grid = { n // p.tile, n // p.tile }, block = { p.tile, p.tile // p.rows } }
  local launch = tiled_product(p.tile, p.rows):bind(config)
  return function()
    launch(a, b, c)
    return c
  end
end

local function library()
  return cu.matmul(a, b)
end

local best, report = cu.tune({
  name = "tiled product",
  key = { n, device },
  fresh = true, -- without this, later runs take the answer from the disk
  over = { { "tile", { 8, 16, 32, 64 } }, { "rows", { 1, 4, 8 } } }, -- 64 by 64 threads are too many, and are skipped
  case = case,
  reference = library,
  budget = quick and 0.02 or 0.2,
})
print(report)

local result = cu.compare({
  { "library", library },
  { "tuned tiles", case(best) },
}, { title = ("%dx%d on %s"):format(n, n, device), budget = quick and 0.02 or 0.2 })
print(result)
print(("The best tile is %d wide, with %d rows a thread."):format(best.tile, best.rows))
print(("Against the library: %s."):format(result:find({ label = "tuned tiles" }).verdict))
