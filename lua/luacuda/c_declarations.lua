--- Finds the names in C's declarations. Types and offsets are left for the compiler to tell.
local declarations = {}

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local QUALIFIERS = set_of("const volatile restrict __restrict __restrict__ register struct union enum")
local TYPE_WORDS = set_of("char short int long float double signed unsigned complex _Complex")

--- The words that name a type or what is declared.
---@param text string
---@return string[]
local function words_in(text)
  local words = {}
  for word in text:gmatch("[%a_][%w_]*") do
    words[#words + 1] = not QUALIFIERS[word] and word or nil
  end
  return words
end

--- A parameter's type, whether or not it has a name. An array is a pointer.
---@param parameter string
---@return string? type nil if it cannot be written ahead of a name
function declarations.parameter_type(parameter)
  local text, arrays = parameter:gsub("%b[]%s*$", "")
  if text:find("[(%[.]") then
    return nil
  end
  local words = words_in(text)
  if #words > 1 and not TYPE_WORDS[words[#words]] then
    text = text:gsub("[%w_]+%s*$", "")
  end
  return text .. ("*"):rep(arrays)
end

---@param source string
---@param pattern string
---@return string? capture nil unless there is just one match, since #if may choose among several
local function only_match(source, pattern)
  local matches = source:gmatch(pattern)
  local first = matches()
  return not matches() and first or nil
end

---@param source string
---@param type_text string
---@return string? body with its braces
local function struct_body(source, type_text)
  local words = words_in(type_text)
  if #words ~= 1 or type_text:find("*", 1, true) then
    return nil
  end
  local name = words[1]
  if type_text:find("%f[%w_]struct%s") then
    return only_match(source, "%f[%w_]struct%s+" .. name .. "%s*(%b{})")
  end
  local tag = only_match(source, "typedef%s+struct%s+([%w_]+)%s+" .. name .. "%s*;")
  if tag then
    return struct_body(source, "struct " .. tag)
  end
  return only_match(source, "typedef%s+struct%s*[%w_]*%s*(%b{})%s*" .. name .. "%s*[;,]")
end

---@class luacuda.CField
---@field name string
---@field type string of an element, if it is an array
---@field rank integer

--- Adds the fields of a statement such as "float x, *y, z[3]". False if it is not that plain.
---@param statement string
---@param fields luacuda.CField[]
---@return boolean
local function add_fields(statement, fields)
  local base
  for declarator in statement:gmatch("[^,]+") do
    local text, rank = declarator:gsub("%b[]", "")
    local before, name = text:match("^(.-)([%a_][%w_]*)%s*$")
    if not name or text:find("[^%w_%s*]") or declarator:find("%[%s*%]") then
      return false
    end
    fields[#fields + 1] = { name = name, type = (base or "") .. before, rank = rank }
    base = base or before:match("^[^*]*")
  end
  return #words_in(base or "") > 0
end

--- The fields of a struct that the source defines plainly.
---@param source string with no comments
---@param type_text string
---@return luacuda.CField[]? fields nil for any other type
function declarations.fields(source, type_text)
  local body = struct_body(source, type_text)
  if not body then
    return nil
  end
  local fields = {}
  for statement in body:sub(2, -2):gmatch("[^;]*[^;%s][^;]*") do
    if not add_fields(statement, fields) then
      return nil
    end
  end
  return fields[1] and fields
end

return declarations
