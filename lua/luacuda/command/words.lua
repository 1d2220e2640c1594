--- Sorts a command line's words into options and the rest.
local words = {}

local Misuse = {}

--- Raises an error that the command reports with status 2.
---@param format string
---@param ... any
---@return any never
function words.misuse(format, ...)
  error(setmetatable({ format:format(...) }, Misuse))
end

---@param problem any
---@return string? message if it is from `misuse`
function words.as_misuse(problem)
  return type(problem) == "table" and getmetatable(problem) == Misuse and problem[1] or nil
end

---@class luacuda.OptionKind
---@field wanted string? what must follow the option; nil for a switch
---@field read (fun(text: string): any)? nil for text that will not do

---@param wanted string
---@param fits fun(number: number): any
---@return luacuda.OptionKind
local function number_kind(wanted, fits)
  local function read(text)
    local number = tonumber(text)
    return number and number < math.huge and fits(number) and (math.tointeger(number) or number) or nil
  end
  return { wanted = wanted, read = read }
end

words.SWITCH = {}
words.COUNT = number_kind("a whole number of 1 or more", function(n) return n >= 1 and math.tointeger(n) end)
words.SECONDS = number_kind("a number of seconds", function(n) return n > 0 end)

local AMOUNT = number_kind("a percentage, such as 5", function(n) return n >= 0 end)
words.PERCENT = { wanted = AMOUNT.wanted, read = function(text) return AMOUNT.read((text:gsub("%%$", ""))) end }

---@param wanted string
---@return luacuda.OptionKind
function words.text(wanted)
  return { wanted = wanted, read = function(text) return text ~= "" and text or nil end }
end

--- Takes one option from the front of `list`, as --name, --name VALUE or --name=VALUE.
---@param list string[]
---@param kinds table<string, luacuda.OptionKind>
---@return string name
---@return any value
function words.take_option(list, kinds)
  local word = table.remove(list, 1)
  local name, equals, text = word:match("^%-%-([^=]*)(=?)(.*)$")
  local kind = kinds[name] or words.misuse("unknown option '%s'", word)
  if not kind.read then
    return name, equals == "" or words.misuse("--%s takes no value", name)
  end
  text = equals == "=" and text or table.remove(list, 1)
  local value = text and kind.read(text)
  return name, value or words.misuse("--%s needs %s%s", name, kind.wanted, text and ", got '" .. text .. "'" or "")
end

--- After `--`, no word is an option.
---@param list string[]
---@param kinds table<string, luacuda.OptionKind>
---@return string[] others
---@return table<string, any> options
function words.read(list, kinds)
  local others, options = {}, {}
  while list[1] and list[1] ~= "--" do
    if list[1]:find("^%-") then
      local name, value = words.take_option(list, kinds)
      options[name] = value
    else
      others[#others + 1] = table.remove(list, 1)
    end
  end
  return table.move(list, 2, #list, #others + 1, others), options
end

return words
