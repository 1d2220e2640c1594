-- Eight pieces are each uploaded, worked on and downloaded. How much of the copying do streams hide?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local PIECES, STEPS = 8, 20
if not cu.gpu() then
  return print("This experiment needs a GPU.")
end

local host = cu.rand({ PIECES, quick and 4e6 or 2e7 }, { dtype = "float32", pinned = true })
local there = host:to_device()

local function process(piece, results)
  host[piece]:to_device({ out = there[piece], async = true })
  for _ = 1, STEPS do
    cu.sin(there[piece], { out = there[piece] })
  end
  there[piece]:copy_to_host({ out = results[piece], async = true })
end

local function on_streams(count)
  local streams = {}
  for i = 1, count do
    streams[i] = cu.stream()
  end
  local results = cu.empty(host.shape, { like = host, pinned = true })
  return function()
    for piece = 1, PIECES do
      streams[(piece - 1) % count + 1]:run(process, piece, results)
    end
    return results
  end
end

local result = cu.compare({
  { "one stream", on_streams(1) },
  { "a stream each", on_streams(PIECES) },
}, { title = "Eight pieces, up and down", budget = quick and 0.02 or 0.2 })
print(result)
print(("A stream each against one stream: %s."):format(result:find({ label = "a stream each" }).verdict))
