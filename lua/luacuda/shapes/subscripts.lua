--- Reads einsum's subscripts. A letter is its own label, and an axis under "..." has its place from their end: -1, -2.
local arguments = require("luacuda.shapes.arguments")
local check = require("luacuda.check")

---@param text string
---@return integer
local function count_letters(text)
  if not text:gsub("%.%.%.", "", 1):find("^[A-Za-z]*$") then
    check.fail("want letters and at most one '...' for an array, got '%s'", text:sub(1, 60))
  end
  return select(2, text:gsub("[^.]", ""))
end

---@param text string
---@param unnamed integer how many axes "..." stands for
---@return luacuda.Label[]
local function labels_of(text, unnamed)
  local labels = {}
  for character in text:gsub("%.%.%.", "."):gmatch(".") do
    if character == "." then
      for place = -unnamed, -1 do
        table.insert(labels, place)
      end
    else
      table.insert(labels, character)
    end
  end
  return labels
end

--- With no "->", the result has the unnamed axes, and then the letters that come once, in ASCII's order.
---@param inputs string
---@return string
local function implied_output(inputs)
  local output = "..."
  for code = ("A"):byte(), ("z"):byte() do
    local letter = string.char(code)
    if letter:find("[A-Za-z]") and select(2, inputs:gsub(letter, "")) == 1 then
      output = output .. letter
    end
  end
  return output
end

---@param output string
---@param inputs string
---@param unnamed integer
---@return luacuda.Label[]
local function output_labels(output, inputs, unnamed)
  if count_letters(output) == #output and unnamed > 0 then
    check.fail("the result needs '...', for the operands' unnamed axes")
  end
  for place, letter in output:gmatch("()([^.])") do
    if not inputs:find(letter) then
      check.fail("the result's '%s' is in no operand", letter)
    elseif output:find(letter, place + 1) then
      check.fail("the result has '%s' twice", letter)
    end
  end
  return labels_of(output, unnamed)
end

---@param subscripts string
---@param arrays luacuda.Array[]
---@return luacuda.Label[][] inputs
---@return luacuda.Label[] output
return function(subscripts, arrays)
  subscripts = subscripts:gsub(" ", "")
  local arrow = subscripts:find("->", 1, true)
  local inputs = subscripts:sub(1, (arrow or 0) - 1)
  local count = select(2, inputs:gsub(",", "")) + 1
  if count ~= #arrays then
    check.fail("the subscripts are for %d array%s, got %d", count, count == 1 and "" or "s", #arrays)
  end
  local labels, most_unnamed = {}, 0
  for text in (inputs .. ","):gmatch("([^,]*),") do
    local array, letters = arrays[#labels + 1], count_letters(text)
    local unnamed = array.ndim - letters
    if unnamed < 0 or unnamed > 0 and letters == #text then
      check.fail("'%s' does not fit array %d, of shape %s", text:sub(1, 60), #labels + 1, arguments.shape_text(array))
    end
    labels[#labels + 1], most_unnamed = labels_of(text, unnamed), math.max(most_unnamed, unnamed)
  end
  return labels, output_labels(arrow and subscripts:sub(arrow + 2) or implied_output(inputs), inputs, most_unnamed)
end
