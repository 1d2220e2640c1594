--- The header of a .npy file: a Python dict literal, which is parsed here and never evaluated.
local check = require("luacuda.check")

local header = { MAGIC = "\x93NUMPY", LONGEST = 65535 }

---@class luacuda.NpyHeader
---@field dtype string
---@field size integer bytes an element
---@field big_endian boolean
---@field fortran_order boolean
---@field shape integer[]

local DTYPES = {
  b1 = "bool", i1 = "int8", i2 = "int16", i4 = "int32", i8 = "int64", u1 = "uint8", u2 = "uint16", u4 = "uint32",
  u8 = "uint64", f2 = "float16", f4 = "float32", f8 = "float64", c8 = "complex64", c16 = "complex128",
}
local UNSUPPORTED = {
  U = "text", S = "text", a = "text", O = "pickled Python objects", V = "raw records", M = "dates", m = "time spans",
  f = "extended-precision floats", c = "extended-precision complex numbers",
}

---@param what string
local function damaged(what)
  check.fail("its header is damaged: %s", what)
end

---@param text string
---@return integer[]
local function parse_shape(text)
  local shape = {}
  for item in text:gsub(",%s*$", ""):gmatch(text:find("%S") and "[^,]*" or "%S") do
    local digits = item:match("^%s*(%d+)L?%s*$") or damaged("the shape is not a list of extents")
    shape[#shape + 1] = math.tointeger(tonumber(digits)) or check.fail("its shape is too large")
  end
  return shape
end

--- Reads the value at `at`, and returns it with the position after it.
---@param text string
---@param at integer
---@return any value
---@return integer? after
local function parse_value(text, at)
  if text:find("^%[", at) then
    check.fail("it holds a structured dtype, and arrays have no fields")
  end
  local _, quoted, after_quoted = text:match("^(['\"])([^'\"]*)%1()", at)
  local inner, after_tuple = text:match("^%(([^()]*)%)()", at)
  local word, after_word = text:match("^(%a+)()", at)
  if inner then
    return parse_shape(inner), after_tuple
  elseif word == "True" or word == "False" then
    return word == "True", after_word
  end
  return quoted, after_quoted
end

---@param text string
---@return table<string, any>
local function parse_dict(text)
  local fields, at = {}, text:match("^%s*{%s*()") or damaged("it is not a dict")
  while not text:find("^}%s*$", at) do
    local _, key, start = text:match("^(['\"])([%w_]*)%1%s*:%s*()", at)
    local value, after = parse_value(text, start or damaged("a key is missing"))
    fields[key] = value
    at = after and (text:match("^%s*,%s*()", after) or text:match("^%s*()}", after))
      or damaged(("the value of '%s' cannot be read"):format(key:sub(1, 30)))
  end
  return fields
end

---@param text string
---@return luacuda.NpyHeader
function header.parse(text)
  local fields = parse_dict(text)
  for key, wanted in pairs({ descr = "string", fortran_order = "boolean", shape = "table" }) do
    if type(fields[key]) ~= wanted then
      damaged(("it has no valid '%s'"):format(key))
    end
  end
  local order, code = fields.descr:match("^([<>|=]?)(.*)$")
  code = code == "?" and "b1" or code
  if not DTYPES[code] then
    local kind, shown = UNSUPPORTED[code:sub(1, 1)], fields.descr:sub(1, 30):gsub("[^%g]", "?")
    check.fail("it holds %s ('%s'), for which there is no dtype", kind or "values of an unknown type", shown)
  end
  return {
    dtype = DTYPES[code],
    size = tonumber(code:sub(2)),
    big_endian = order == ">",
    fortran_order = fields.fortran_order,
    shape = fields.shape,
  }
end

--- All that comes before an array's bytes, in version 1.0.
---@param array luacuda.Array
---@return string
function header.format(array)
  local descr
  for code, dtype in pairs(DTYPES) do
    descr = dtype == array.dtype and (code:sub(2) == "1" and "|" or "<") .. code or descr
  end
  if not descr then
    check.fail("NumPy has no %s; save a:astype('float32')", array.dtype)
  end
  local shape = table.concat(array.shape, ", ") .. (array.ndim == 1 and "," or "")
  local text = ("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }"):format(descr, shape)
  return header.MAGIC .. string.pack("<BBs2", 1, 0, text .. (" "):rep(-(#text + 11) % 64) .. "\n")
end

return header
