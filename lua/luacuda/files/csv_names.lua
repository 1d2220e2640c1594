--- The names of a table's columns: as they are written, and as they are looked up.
local check = require("luacuda.check")
local storage = require("luacuda.files.storage")

local names = {}

local WORDS = { nan = true, inf = true, infinity = true }
local SIGNS = { "\u{2212}", "\u{20ac}", "\u{a3}" } -- minus, euro and pound

--- Whether a person would take it for a number, a date or an amount. Reading it as one is stricter.
---@param cell string
---@return boolean
function names.looks_numeric(cell)
  if cell:find("^[-+.($ ]*[0-9][-+0-9.,:/' eE\x80-\xff]*[)%%]?$") then
    return not cell:find("[,eE]$")
  end
  for _, sign in ipairs(SIGNS) do
    if cell:sub(1, #sign) == sign then
      return cell:find("^ ?[0-9][-+0-9.,eE]*$", #sign + 1) ~= nil
    end
  end
  return #cell <= #"-infinity" and WORDS[cell:lower():match("^[-+]?(.*)")] or false
end

--- Whether a spreadsheet would take it for a formula or a number, were it not for apostrophes before it.
---@param name string
---@return boolean
local function needs_guard(name)
  local bare = name:match("^'*(.*)")
  return bare:find("^[ \n]*[-=+@\t\r]") ~= nil or names.looks_numeric(bare)
end

---@param name string
---@return string cell
function names.written(name)
  local text = needs_guard(name) and "'" .. name or name
  local needs_quotes = text:find('[",;|\t\r\n]') or text:find("^[ #\xef]") or text:find(" $")
  return needs_quotes and '"' .. text:gsub('"', '""') .. '"' or text
end

---@param cell string
---@return string name
function names.read(cell)
  return cell:find("^'") and needs_guard(cell) and cell:sub(2) or cell
end

---@param name string
---@return string
local function loosely(name)
  local words = name:gsub("[ \t\r\n]+", " "):gsub("^ ", ""):gsub(" $", "")
  return (words:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end)) -- in any locale
end

--- Gives a function from a name to its positions: where it is spelt just so, or else in any case and spacing.
---@param header string[]
---@return fun(name: string): integer[]?
function names.index(header)
  local exact, loose = {}, {}
  for position, name in ipairs(header) do
    for index, key in pairs({ [exact] = name, [loose] = loosely(name) }) do
      index[key] = index[key] or {}
      table.insert(index[key], position)
    end
  end
  return function(name) return exact[name] or loose[loosely(name)] end
end

---@param header string[]
---@param name string
local function refuse_unknown(header, name)
  local advice = utf8.len(table.concat(header)) and "" or " (the file is not in UTF-8)"
  check.fail("it has no column %s; it has %s%s", storage.cited(name), storage.listed(header), advice)
end

---@param columns (string|integer)[]
---@param header string[]?
---@param last integer the column that -1 stands for
---@param width integer with any empty ones after it
---@return integer[]
function names.positions(columns, header, last, width)
  local positions, find = {}, names.index(header or {})
  for i, column in ipairs(columns) do
    if type(column) == "string" then
      if not header then
        check.fail("it has no header, so no column %s; choose columns by position", storage.cited(column))
      end
      local found = find(column) or refuse_unknown(header --[[@as string[] ]], column) or {}
      if found[2] then
        check.fail("columns %d and %d are both named %s; choose by position", found[1], found[2], storage.cited(column))
      end
      positions[i] = found[1]
    elseif column > width or column < -last then
      check.fail("it has no column %d; its last is %d", column, last)
    else
      positions[i] = math.tointeger(column < 0 and last + 1 + column or column)
    end
  end
  return positions
end

return names
