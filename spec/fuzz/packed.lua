-- Loads damaged archives and pictures. Each is refused by name, or gives no more than its file could hold.
local cu = require("luacuda")
local damage = require("spec.fuzz.damage")
local loading = require("spec.fuzz.loading")
local packing = require("spec.support.packing")

local WORDS = { "\0", "\1", "\8", "\16", "\xff\xff", "\xff\xff\xff\xff", "\0\15\66\64", "PK\5\6", "PK\6\7", "/" }
local MOST_GROWTH = 1032 * 32 -- by inflating, and from a bit to a colour

local function some_archive()
  local member = packing.npy("<i2", "2, 3", ("\3"):rep(12))
  local inside = math.random(2) == 1 -- then the checksum is right
  local whole = packing.zip({
    { "a.npy", inside and damage(member, WORDS) or member, deflate = math.random(2) == 1 },
    { "b.npy", member, size = math.random(8) == 1 and 1 << math.random(62) or nil },
  })
  return inside and whole or damage(whole, WORDS)
end

local function some_picture()
  local form = { colour = 3, depth = 1 << math.random(0, 3), { "PLTE", "abcdef" }, { "tRNS", "\9" } }
  form.interlaced = math.random(2) == 1
  local chunks = packing.png_chunks({ { { 0 }, { 1 }, { 1 } }, { { 1 }, { 0 }, { 1 } } }, form)
  local chunk = chunks[math.random(#chunks)]
  if chunk[1] == "IHDR" then
    local function side() return math.random(1, 1 << math.random(0, 5) * math.random(6)) end
    chunk[2] = string.pack(">I4I4BBxxB", side(), side(), 1 << math.random(0, 4), math.random(0, 6), math.random(0, 1))
    chunks[4][2] = packing.zlib(("\0"):rep(500))
  else
    chunk[2] = damage(chunk[2], WORDS)
  end
  return packing.png_of_chunks(chunks)
end

local function find_fault(result, bytes)
  for _, array in pairs(cu.is_array(result) and { result } or result) do
    if #array:tobytes() > MOST_GROWTH * #bytes then
      return "an array is larger than the file can hold"
    end
  end
end

local function some_file()
  return math.random(2) == 1 and some_archive() or some_picture()
end

return loading("load", "a.npz", some_file, find_fault)
