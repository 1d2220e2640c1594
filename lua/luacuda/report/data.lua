--- A report for other programs: CSV, JSON, Markdown and Chrome's trace format.
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")
local identity = require("luacuda.report.identity")

local data = { JSON_FORMAT = "luacuda report", JSON_VERSION = 2 }

--- The shortest text that reads back as the same number.
---@param value number
---@return string
local function exact(value)
  for digits = 15, 17 do
    local text = c_locale.number("%." .. digits .. "g", value)
    if math.type(value) == "float" and tonumber(text) == value then
      return text
    end
  end
  return tostring(value)
end

---@param value any
---@param depth integer
---@return string
local function json(value, depth)
  if type(value) == "number" or type(value) == "boolean" then
    return type(value) == "boolean" and tostring(value) or value - value == 0 and exact(value) or "null"
  elseif type(value) ~= "table" or depth > 5 then
    return '"' .. cells.valid(tostring(value)):gsub('[\0-\31"\\]', function(c) return ("\\u%04x"):format(c:byte()) end)
      .. '"'
  end
  local keys, items, joint = identity.all_keys({ value }), {}, depth < 2 and ",\n" .. (" "):rep(depth + 1) or ", "
  for i, item in ipairs(keys[1] and keys or value) do
    items[i] = keys[1] and json(item, depth) .. ": " .. json(value[item], depth + 1) or json(item, depth + 1)
  end
  return (keys[1] and "{%s}" or "[%s]"):format(table.concat(items, joint))
end

---@param report luacuda.Report
---@param origin luacuda.Origin
---@return string
function data.json(report, origin)
  local saved = { format = data.JSON_FORMAT, version = data.JSON_VERSION, parameters = identity.parameters(report) }
  for _, key in ipairs({ "title", "verdict", "warning", "columns", "rows", "yardsticks" }) do
    saved[key] = report[key]
  end
  for _, key in ipairs({ "info", "luacuda", "date", "commit", "modified" }) do
    saved[key] = origin[key]
  end
  return json(saved, 0) .. "\n"
end

---@param report luacuda.Report
---@param info luacuda.Info
---@return string
function data.trace(report, info)
  local events = {}
  for i, event in ipairs(report.timeline) do
    events[i] = { name = event.name, cat = event.phase, ph = "X", ts = 1e6 * event.start, dur = 1e6 * event.time,
      pid = 1, tid = 1 + (tonumber(event.device:match("%d+")) or -1) + 1,
        args = { device = event.device, bytes = event.bytes } }
  end
  return json({ traceEvents = events, otherData = info }, 0) .. "\n"
end

--- A spreadsheet would run text that starts like a formula, so such text gets a leading quote.
---@param value any
---@return string
local function csv_cell(value)
  if type(value) == "number" or value == nil then
    return value and value - value == 0 and exact(value) or ""
  end
  local text = cells.raw(value):gsub("^%s*[=+%-@]", "'%0"):gsub("^[\t\r]", "'%0")
  return text:find('[",;\t\r\n]') and '"' .. text:gsub('"', '""') .. '"' or text
end

--- The shown columns and then every other field, in base units.
---@param report luacuda.Report
---@param info luacuda.Info
---@return string
function data.csv(report, info)
  local keys, others, lines = {}, {}, {}
  for _, row in ipairs(report.rows) do
    for key, value in pairs(row) do
      others[key] = type(value) ~= "table" or nil
    end
  end
  for i, column in ipairs(report.columns) do
    keys[i], others[column[1]] = column[1], nil
  end
  local other_keys = identity.all_keys({ others })
  table.move(other_keys, 1, #other_keys, #keys + 1, keys)
  for i = 0, #report.rows do
    local line = {}
    for j, key in ipairs(keys) do
      line[j] = csv_cell(i == 0 and key or report.rows[i][key])
    end
    lines[i + 1] = table.concat(line, ",") .. ","
      .. csv_cell(i == 0 and "machine" or (tostring(info):gsub(" +", " "):gsub("\n", "; ")))
  end
  return table.concat(lines, "\r\n") .. "\r\n"
end

---@param text string
---@return string
local function markdown_text(text)
  return (cells.text(text):gsub("[\\`*_%[%]|#~!$]", "\\%0"):gsub("[&<>]", cells.markup))
end

---@param report luacuda.Report
---@param info luacuda.Info
---@return string
function data.md(report, info)
  local grid, numeric = cells.grid(report)
  local lines, rule = { report.title and "## " .. markdown_text(report.title) .. "\n" }, {}
  for i, line in ipairs(grid) do
    for j, text in ipairs(line) do
      line[j], rule[j] = markdown_text(text), numeric[j] and "--:" or "---"
    end
    lines[#lines + 1] = "| " .. table.concat(line, " | ") .. " |"
    lines[#lines + 1] = i == 1 and "| " .. table.concat(rule, " | ") .. " |" or nil
  end
  lines[#lines + 1] = report.verdict and "\n" .. markdown_text(report.verdict)
  lines[#lines + 1] = report.warning and "\nwarning: " .. markdown_text(report.warning)
  return table.concat(lines, "\n") .. "\n\n" .. tostring(info):gsub("[^\n]+", "    %0") .. "\n"
end

return data
