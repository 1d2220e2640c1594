--- What the compiler needs of each real dtype. A complex element is two of its part's.

---@class luacuda.Element
---@field bytes integer
---@field c string its type in C
---@field type luacuda.IrType what it loads as; a 16-bit float loads as its bits
---@field range luacuda.Range? of an integer
---@field is_half boolean?

---@param bytes integer
---@param is_signed boolean
---@return luacuda.Element
local function integer(bytes, is_signed)
  local bits = 8 * bytes
  local is_luas = bytes == 8
  local high = (is_signed or is_luas) and (1 << bits - 1) - 1 or (1 << bits) - 1
  local low = (is_signed or is_luas) and -high - 1 or 0
  local c = ("%sint%d_t"):format(is_signed and "" or "u", bits)
  return { bytes = bytes, c = c, type = "i64", range = { low = low, high = high } }
end

---@type table<string, luacuda.Element>
local dtypes = {
  bool = integer(1, false),
  float32 = { bytes = 4, c = "float", type = "f32" },
  float64 = { bytes = 8, c = "double", type = "f64" },
}
for _, bytes in ipairs({ 1, 2, 4, 8 }) do
  dtypes["int" .. 8 * bytes] = integer(bytes, true)
  dtypes["uint" .. 8 * bytes] = integer(bytes, false)
end
for _, name in ipairs({ "float16", "bfloat16" }) do
  dtypes[name] = integer(2, false)
  dtypes[name].is_half = true
end

return dtypes
