-- Makes PNG and zip files with no help from the libraries that read them.
local packing = {}

local CRC_STEPS = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do
    crc = crc >> 1 ~ (crc & 1) * 0xedb88320
  end
  CRC_STEPS[byte] = crc
end

local function crc32(bytes)
  local crc = 0xffffffff
  for i = 1, #bytes do
    crc = CRC_STEPS[(crc ~ bytes:byte(i)) & 255] ~ crc >> 8
  end
  return crc ~ 0xffffffff
end

-- In stored blocks.
local function deflated(bytes)
  local block, rest = bytes:sub(1, 0xffff), bytes:sub(0x10000)
  local start = string.pack("<BI2I2", rest == "" and 1 or 0, #block, #block ~ 0xffff)
  return start .. block .. (rest == "" and "" or deflated(rest))
end

function packing.zlib(bytes)
  local low, high = 1, 0
  for i = 1, #bytes do
    low = (low + bytes:byte(i)) % 65521
    high = (high + low) % 65521
  end
  return "\x78\1" .. deflated(bytes) .. string.pack(">I2I2", high, low)
end

-- Takes a list of {kind, bytes}.
function packing.png_of_chunks(chunks)
  local parts = { "\x89PNG\r\n\26\n" }
  for i, chunk in ipairs(chunks) do
    local body = chunk[1] .. chunk[2]
    parts[i + 1] = string.pack(">I4", #chunk[2]) .. body .. string.pack(">I4", crc32(body))
  end
  return table.concat(parts)
end

local function scanline(samples, depth)
  local bytes, held, bits = { "\0" }, 0, 0
  for i, sample in ipairs(samples) do
    held, bits = held << depth | sample, bits + depth
    if bits >= 8 or i == #samples then
      bytes[#bytes + 1] = string.pack(">I" .. (bits + 7) // 8, held << -bits % 8)
      held, bits = 0, 0
    end
  end
  return table.concat(bytes)
end

-- For each pass: its first row and column, and its steps along them.
local PLAIN = { { 1, 1, 1, 1 } }
local ADAM7 = {
  { 1, 1, 8, 8 }, { 1, 5, 8, 8 }, { 5, 1, 8, 4 }, { 1, 3, 4, 4 }, { 3, 1, 4, 2 }, { 1, 2, 2, 2 }, { 2, 1, 2, 1 },
}

-- `pixels[row][column]` is a list of samples. `form` has depth, colour, interlaced, and extra chunks in its list.
function packing.png_chunks(pixels, form)
  local lines = {}
  for _, pass in ipairs(form.interlaced and ADAM7 or PLAIN) do
    for row = pass[1], #pixels, pass[3] do
      local samples = {}
      for column = pass[2], #pixels[1], pass[4] do
        table.move(pixels[row][column], 1, #pixels[row][column], #samples + 1, samples)
      end
      lines[#lines + 1] = samples[1] and scanline(samples, form.depth)
    end
  end
  local header = string.pack(">I4I4BBxxB", #pixels[1], #pixels, form.depth, form.colour, form.interlaced and 1 or 0)
  local chunks = { { "IHDR", header }, table.unpack(form) }
  chunks[#chunks + 1] = { "IDAT", packing.zlib(table.concat(lines)) }
  chunks[#chunks + 1] = { "IEND", "" }
  return chunks
end

function packing.png(pixels, form)
  return packing.png_of_chunks(packing.png_chunks(pixels, form))
end

-- Takes a list of {name, bytes}, each perhaps with deflate = true, flags, and a size to claim.
function packing.zip(members)
  local body, directory = "", ""
  for _, member in ipairs(members) do
    local name, bytes, size = member[1], member[2], member.size or #member[2]
    local packed = member.deflate and deflated(bytes) or bytes
    local extra = size > 0xffffffff and string.pack("<I2I2I8", 1, 8, size) or ""
    local about = string.pack("<I2I2I2I4I4I4I4I2I2", 45, member.flags or 0, member.deflate and 8 or 0, 0x210000,
      crc32(bytes), #packed, math.min(size, 0xffffffff), #name, #extra)
    directory = directory .. "PK\1\2\45\0" .. about .. ("\0"):rep(10) .. string.pack("<I4", #body) .. name .. extra
    body = body .. "PK\3\4" .. about .. name .. extra .. packed
  end
  return body .. directory .. string.pack("<c4I4I2I2I4I4I2", "PK\5\6", 0, #members, #members, #directory, #body, 0)
end

-- A .npy file of version 1.0.
function packing.npy(descr, shape, data)
  local header = ("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n"):format(descr, shape)
  return "\x93NUMPY" .. string.pack("<BBs2", 1, 0, header) .. data
end

return packing
