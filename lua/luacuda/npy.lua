--- cu.save and cu.load: NumPy's .npy files.
local check = require("luacuda.check")
local core = require("luacuda.core")
local header = require("luacuda.npy_header")

local cu = core.functions
local PIECE_BYTES = 1 << 22

local npy = {}

---@param file file*
---@param count integer
---@return string
local function read_exactly(file, count)
  local bytes, problem = file:read(count)
  if problem or #(bytes or "") < count then
    check.fail("%s", problem or "it is cut short")
  end
  return bytes or ""
end

---@param file file*
---@return luacuda.NpyHeader
local function read_header(file)
  local magic, problem = file:read(#header.MAGIC)
  if not magic then
    check.fail("%s", problem or "it is empty")
  elseif magic:find("^PK") then
    check.fail("it is a .npz archive; unzip it, and load the .npy files inside")
  elseif magic:find("^\x80") then
    check.fail("it is a Python pickle, not a .npy file")
  elseif magic ~= header.MAGIC:sub(1, #magic) then
    check.fail("it is not a .npy file")
  end
  local major, minor = read_exactly(file, 2):byte(1, 2)
  if major < 1 or major > 3 then
    check.fail("its format version, %d.%d, is not one of 1.0, 2.0 and 3.0", major, minor)
  end
  local width = major == 1 and 2 or 4
  local length = string.unpack("<I" .. width, read_exactly(file, width))
  if length > header.LONGEST then
    check.fail("its header claims %d bytes, and the limit is %d", length, header.LONGEST)
  end
  return header.parse(read_exactly(file, length))
end

---@param file file*
---@param about luacuda.NpyHeader
local function check_length(file, about)
  local start = file:seek() or check.fail("its length cannot be known; load from a file, not a pipe")
  local held, claimed = file:seek("end") - start, about.size + 0.0
  for _, extent in ipairs(about.shape) do
    claimed = claimed * extent
  end
  if claimed > held then
    check.fail("it is cut short: its header claims %.0f bytes of data, and it holds %d", claimed, held)
  end
  file:seek("set", start)
end

---@param file file*
---@param options table
---@return luacuda.Array
local function read_array(file, options)
  local about = read_header(file)
  check_length(file, about)
  local shape = {}
  for axis, extent in ipairs(about.shape) do
    shape[about.fortran_order and #about.shape + 1 - axis or axis] = extent
  end
  local stored = check.core(cu.empty, shape, { dtype = about.dtype })
  local flat, piece = stored:reshape(-1), PIECE_BYTES // about.size
  for first = 1, #flat, piece do
    local part = flat:slice(1, first, math.min(first + piece - 1, #flat))
    local bytes = read_exactly(file, part.nbytes)
    if about.big_endian then -- reversing all the bytes turns each element, and their order too
      bytes, part = bytes:reverse(), part:slice(1, -1, 1, -1)
    end
    cu.frombytes(bytes, #part, { out = part })
    if about.big_endian and about.dtype:find("^complex") then -- and the order of its two parts
      cu.complex(part.imag, part.real, { out = part })
    end
  end
  if not about.fortran_order and next(options) == nil then
    return stored
  end
  local _ <close> = stored
  return check.core(cu.array, about.fortran_order and stored.T or stored, options)
end

---@param path any
---@param options any
---@return luacuda.Array
local function load_file(path, options)
  check.path(path)
  options = check.options(options, "device", "dtype", "like", "out", "pinned")
  check.library("io", "open")
  local file <close>, problem = io.open(path, "rb")
  if not file then
    check.fail("cannot open %s", problem)
  end
  return check.about(path, read_array, file, options)
end

---@param path string
---@param options { device: string?, dtype: string? }?
---@return luacuda.Array
function npy.load(path, options)
  local array = check.arguments("load", load_file, path, options)
  return array -- a tail call would lose the caller's line
end

---@param path string
---@param array luacuda.Array
function npy.save(path, array)
  check.arguments("save", function()
    check.path(path)
    check.array(array, "argument 2")
    local text = header.format(array)
    local host <close> = array.device == "cpu" and array.contiguous and array:slice({})
      or check.core(cu.copy_to_host, array)
    check.core(core.write_file, path, text, host)
  end)
end

return npy
