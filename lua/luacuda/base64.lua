--- Bytes as the text that pages and notebooks embed.
local LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

---@param three string or fewer, at the end
---@return string four
local function encode(three)
  local bits, letters = string.unpack(">I3", three .. "\0\0"), {}
  for i = 1, 4 do
    local index = (bits >> 24 - 6 * i & 63) + 1
    letters[i] = i <= #three + 1 and LETTERS:sub(index, index) or "="
  end
  return table.concat(letters)
end

---@param bytes string
---@return string
return function(bytes)
  return (bytes:gsub("..?.?", encode))
end
