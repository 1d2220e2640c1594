--- An array as text: a line that says what it is, then its values as nested lists.
local core = require("luacuda.core")
local number_text = require("luacuda.number_text")

local MOST_IN_FULL = 1000
local LINE_WIDTH = 100
local GAP = "..."

--- Nested lists of strings. With `edge`, only that many are read from each end of an axis.
---@param source any an array, or one of its elements
---@param dtype string
---@param edge integer?
---@param widest { width: integer }
---@return string|table
local function collect(source, dtype, edge, widest)
  if not core.functions.is_array(source) then
    local text = number_text.of_element(source, dtype)
    widest.width = math.max(widest.width, #text)
    return text
  end
  local items, length, index = {}, #source, 1
  while index <= length do
    if edge and index == edge + 1 and length > 2 * edge then
      items[#items + 1] = GAP
      index = length - edge + 1
    end
    items[#items + 1] = collect(source[index], dtype, edge, widest)
    index = index + 1
  end
  return items
end

---@param items table
---@param depth integer
---@param ndim integer
---@param width integer
---@return string
local function render(items, depth, ndim, width)
  local parts, indent = {}, (" "):rep(depth)
  local in_line = math.max(1, (LINE_WIDTH - depth) // (width + 2))
  for i, item in ipairs(items) do
    local joint = ("\n"):rep(math.min(ndim - depth, 2)) .. indent
    if depth == ndim then
      joint = (i - 1) % in_line == 0 and "\n" .. indent or " "
    end
    if type(item) == "table" then
      item = render(item, depth + 1, ndim, width)
    elseif item ~= GAP then
      item = (" "):rep(width - #item) .. item
    end
    parts[i] = (i > 1 and "," .. joint or "") .. item
  end
  return "{" .. table.concat(parts) .. "}"
end

---@param array luacuda.Array
---@return string
local function describe(array)
  if core.is_freed(array) then
    return "array (freed)"
  end
  local heading = ("array {%s} %s on %s\n"):format(table.concat(array.shape, ", "), array.dtype, array.device)
  if array.ndim == 0 then
    return heading .. number_text.of_element(array:item(), array.dtype)
  elseif array.size == 0 then
    return heading .. "{}"
  end
  local in_full = array.size <= MOST_IN_FULL
  local source <close> = in_full and array:copy_to_host() or array:slice({})
  local widest = { width = 0 }
  local items = collect(source, array.dtype, not in_full and (array.ndim <= 4 and 3 or 1) or nil, widest)
  return heading .. render(items --[[@as table]], 1, array.ndim, widest.width)
end

---@param array luacuda.Array
---@return string
return function(array)
  local ok, text = pcall(describe, array)
  if not ok then -- at the line that called print or tostring
    error("tostring: " .. tostring(text):gsub("^.-%.lua:%d+: ", ""), 3)
  end
  return text
end
