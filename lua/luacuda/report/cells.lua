--- A report's values as text, for every format that people read.
local c_locale = require("luacuda.c_locale")
local units = require("luacuda.units")

local cells = {}

cells.IS_UNIT = { time = true, bytes = true, bandwidth = true, rate = true, percent = true }

--- The units of the library's own fields, which need not be named again.
cells.UNITS = { uploaded = "bytes", downloaded = "bytes", peak = "bytes", bytes = "bytes", traffic = "bytes",
  rate = "rate", bandwidth = "bandwidth", share = "percent", of_ceiling = "percent" }
for name in ("median mean stdev min max low high queued issue gpu first time"):gmatch("%S+") do
  cells.UNITS[name] = "time"
end

--- Valid UTF-8, with U+FFFD for each byte that was not.
---@param text string
---@return string
function cells.valid(text)
  local parts, from = {}, 1
  while true do
    local _, bad = utf8.len(text, from)
    parts[#parts + 1] = text:sub(from, (bad or 0) - 1)
    if not bad then
      return table.concat(parts, "\u{FFFD}")
    end
    from = bad + 1
  end
end

--- As tostring, but a plain table, such as a shape, shows its entries.
---@param value any
---@return string
function cells.raw(value)
  if type(value) ~= "table" or getmetatable(value) then
    return cells.valid(tostring(value))
  end
  local entries, named = {}, {}
  for key, entry in pairs(value) do
    local text = type(entry) == "table" and "{...}" or cells.text(entry)
    if math.type(key) == "integer" and key >= 1 and key <= #value then
      entries[key] = text
    elseif type(key) == "string" then
      named[#named + 1] = cells.text(key) .. " = " .. text
    end
  end
  for i = 1, #value do
    entries[i] = entries[i] or "nil"
  end
  table.sort(named, c_locale.less)
  table.move(named, 1, #named, #value + 1, entries)
  return "{" .. table.concat(entries, ", ") .. "}"
end

--- On one line, with no character that a terminal would obey.
---@param value any
---@param unit string?
---@return string
function cells.text(value, unit)
  if type(value) ~= "number" then
    return value == nil and "-" or (cells.raw(value):gsub("[\0-\31\127]", " "):gsub("\xC2[\x80-\x9F]", " "))
  elseif unit and value - value == 0 then
    return units[unit](value)
  end
  return c_locale.number(math.tointeger(value) and "%d" or "%.4g", value)
end

---@param text string
---@param width integer
---@param to_right boolean?
---@return string
function cells.pad(text, width, to_right)
  local padding = (" "):rep(width - utf8.len(text))
  return to_right and padding .. text or text .. padding
end

--- The heading and then each row, as lists of text; and which columns hold numbers.
---@param report luacuda.Report
---@return string[][] lines
---@return boolean[] numeric
function cells.grid(report)
  local lines, numeric = { {} }, {}
  for j, column in ipairs(report.columns) do
    lines[1][j], numeric[j] = cells.text(column[1]), false
    for i, row in ipairs(report.rows) do
      lines[i + 1] = lines[i + 1] or {}
      lines[i + 1][j] = cells.text(row[column[1]], column[2])
      numeric[j] = numeric[j] or type(row[column[1]]) == "number"
    end
  end
  return lines, numeric
end

--- For HTML and SVG.
---@param value any
---@return string
function cells.markup(value)
  local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }
  return (cells.text(value):gsub("[&<>\"']", ENTITIES))
end

return cells
