--- NumPy's .npy format, in a file or in an archive.
local check = require("luacuda.check")
local core = require("luacuda.core")
local header = require("luacuda.files.npy_header")
local storage = require("luacuda.files.storage")

local cu = core.functions
local PIECE_BYTES = 1 << 22

local npy = {}

--- Gives the next `count` bytes, or fewer at the end.
---@alias luacuda.Read fun(count: integer): string

---@param read luacuda.Read
---@param count integer
---@return string
local function read_exactly(read, count)
  local bytes = read(count)
  return #bytes == count and bytes or check.fail("it is cut short")
end

---@param read luacuda.Read
---@return luacuda.NpyHeader
---@return integer length with all that comes before it
local function read_header(read)
  local magic = read(#header.MAGIC)
  if magic ~= header.MAGIC:sub(1, #magic) then
    check.fail("it is not a .npy file")
  end
  local major, minor = read_exactly(read, 2):byte(1, 2)
  if major < 1 or major > 3 then
    check.fail("its format version, %d.%d, is not one of 1.0, 2.0 and 3.0", major, minor)
  end
  local width = major == 1 and 2 or 4
  local length = string.unpack("<I" .. width, read_exactly(read, width))
  if length > header.LONGEST then
    check.fail("its header claims %d bytes, and the limit is %d", length, header.LONGEST)
  end
  return header.parse(read_exactly(read, length)), #magic + 2 + width + length
end

---@param about luacuda.NpyHeader
---@param held integer
local function check_length(about, held)
  local claimed = about.size + 0.0
  for _, extent in ipairs(about.shape) do
    claimed = claimed * extent
  end
  if claimed > held then
    check.fail("it is cut short: its header claims %.0f bytes of data, and it holds %d", claimed, held)
  end
end

---@param read luacuda.Read
---@param about luacuda.NpyHeader
---@param flat luacuda.Array
local function read_elements(read, about, flat)
  local piece = PIECE_BYTES // about.size
  for first = 1, #flat, piece do
    local part = flat:slice(1, first, math.min(first + piece - 1, #flat))
    local bytes = read_exactly(read, part.nbytes)
    if about.big_endian then -- reversing all the bytes turns each element, and their order too
      bytes, part = bytes:reverse(), part:slice(1, -1, 1, -1)
    end
    cu.frombytes(bytes, #part, { out = part })
    if about.big_endian and about.dtype:find("^complex") then -- and the order of its two parts
      cu.complex(part.imag, part.real, { out = part })
    end
  end
end

---@param read luacuda.Read
---@param length integer of all that there is to read
---@param placing table
---@return luacuda.Array
function npy.read(read, length, placing)
  local about, start = read_header(read)
  check_length(about, length - start)
  local shape = {}
  for axis, extent in ipairs(about.shape) do
    shape[about.fortran_order and #about.shape + 1 - axis or axis] = extent
  end
  local stored = check.core(cu.empty, shape, { dtype = about.dtype })
  read_elements(read, about, stored:reshape(-1))
  if not about.fortran_order then
    return storage.place(stored, placing)
  end
  local _ <close> = stored
  return check.core(cu.array, stored.T, placing)
end

---@param file file*
---@param placing table
---@return luacuda.Array
function npy.load(file, placing)
  local length = storage.rewind(file)
  return npy.read(function(count) return storage.read(file, count) end, length, placing)
end

---@param path string
---@param array any
function npy.save(path, array)
  check.that(type(array) ~= "table", "argument 2", "an array (a table of them needs a .npz name)", array)
  check.array(array, "argument 2")
  local text = header.format(array)
  local host <close> = storage.on_host(array)
  check.core(core.write_file, path, text, host)
end

return npy
