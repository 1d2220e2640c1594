--- A report in a terminal: its table, and its plot.
local axis = require("luacuda.report.axis")
local cells = require("luacuda.report.cells")
local terminal = require("luacuda.terminal")

local MARKS, COLOURS = "ox*#", { 34, 31, 32, 35 }
local MOST_TOGETHER = #MARKS -- more lines in one plot cannot be followed
local HEIGHT, PANEL_HEIGHT, LONGEST_BAR = 16, 11, 36

local plain = {}

---@param lines string[][]
---@param to_right boolean[]
---@return string[]
local function align(lines, to_right)
  local widths, aligned = {}, {}
  for _, line in ipairs(lines) do
    for j, text in ipairs(line) do
      widths[j] = math.max(widths[j] or 0, utf8.len(text))
    end
  end
  for i, line in ipairs(lines) do
    for j, text in ipairs(line) do
      line[j] = cells.pad(text, widths[j], to_right[j])
    end
    aligned[i] = table.concat(line, "  "):match("^(.-) *$")
  end
  return aligned
end

---@param report luacuda.Report
---@return string
function plain.table(report)
  local lines = report.rows[1] and align(cells.grid(report)) or { "(no rows)" }
  if report.title then
    table.insert(lines, 1, cells.text(report.title))
  end
  lines[#lines + 1] = report.verdict and cells.text(report.verdict)
  lines[#lines + 1] = report.warning and "warning: " .. cells.text(report.warning)
  return table.concat(lines, "\n")
end

---@param number integer of a series
---@param text string? by default the series' mark
---@return string
local function painted(number, text)
  text = text or MARKS:sub(number, number)
  return terminal.has_colour() and ("\27[%dm%s\27[0m"):format(COLOURS[number], text) or text
end

---@param shown luacuda.Chart
---@return string[]
local function bars(shown)
  local lines, longest = {}, math.max(shown.y.high, -shown.y.low)
  for i, series in ipairs(shown.series) do
    local value = series.points[1].y
    local length = value ~= 0 and math.ceil(LONGEST_BAR * (math.abs(value) / longest)) or 0
    lines[i] = { series.name, cells.text(value, shown.y.unit), (value < 0 and "░" or "█"):rep(length) }
  end
  return align(lines, { false, true })
end

---@alias luacuda.Panel { series: luacuda.Series[], width: integer, height: integer }

---@param shown luacuda.Chart
---@param panel luacuda.Panel
---@return table<integer, table<integer, string>> canvas by line from the top, and column
local function draw_series(shown, panel)
  local canvas, width, height = {}, panel.width, panel.height
  local function put(x, y, text, over)
    local line, column = height - math.floor(y * (height - 1) + 0.5), math.floor(x * (width - 1) + 1.5)
    canvas[line] = canvas[line] or {}
    canvas[line][column] = over and text or canvas[line][column] or text
  end
  for number, series in ipairs(panel.series) do
    local last_x, last_y
    for _, point in ipairs(series.points) do
      local x, y = axis.position(shown.x, point.x), axis.position(shown.y, point.y)
      for step = 2, last_x and (x - last_x) * width - 1 or 0, 2 do
        put(last_x + step / width, last_y + (y - last_y) * step / width / (x - last_x), painted(number, "."))
      end
      put(x, y, painted(number), true)
      last_x, last_y = x, y
    end
  end
  return canvas
end

---@param shown luacuda.Chart
---@param width integer
---@return string
local function horizontal_axis(shown, width)
  local rule, under = ("-"):rep(width), ""
  for _, tick in ipairs(axis.ticks(shown.x, width // 8)) do
    local column = math.floor(tick.at * (width - 1) + 1.5)
    rule = rule:sub(1, column - 1) .. "+" .. rule:sub(column + 1)
    under = cells.pad(under .. " ", 11 + column - utf8.len(tick.text) // 2) .. tick.text
  end
  return (" "):rep(11) .. "+" .. rule .. "\n" .. under
end

--- On the caption's line if it fits, and else a series a line.
---@param shown luacuda.Chart
---@param panel luacuda.Panel
---@return string
local function legend(shown, panel)
  local scale = shown.x.is_log and (shown.y.is_log and ", log-log" or ", log x") or shown.y.is_log and ", log y" or ""
  local parts = { ("%s against %s%s:"):format(shown.y.label, shown.x.label, scale) }
  local length, indent = #parts[1], (" "):rep(12)
  for number, series in ipairs(panel.series) do
    parts[number + 1] = painted(number) .. " " .. series.name
    length = length + 4 + utf8.len(series.name)
  end
  return indent .. table.concat(parts, length <= panel.width and "  " or "\n" .. indent)
end

---@param shown luacuda.Chart
---@param panel luacuda.Panel
---@return string
local function draw_panel(shown, panel)
  local canvas, labels, lines, height = draw_series(shown, panel), {}, {}, panel.height
  for _, tick in ipairs(axis.ticks(shown.y, height // 2)) do
    labels[height - math.floor(tick.at * (height - 1) + 0.5)] = tick.text
  end
  for line = 1, height do
    local marks = {}
    for column = 1, panel.width do
      marks[column] = (canvas[line] or {})[column] or " "
    end
    lines[line] = cells.pad(labels[line] or "", 10, true) .. (labels[line] and " +" or " |")
      .. table.concat(marks):match("^(.-) *$")
  end
  return table.concat(lines, "\n") .. "\n" .. horizontal_axis(shown, panel.width) .. "\n" .. legend(shown, panel)
end

--- Too many series go in several panels with the same axes: by their first key if they have two, and else in threes.
---@param series luacuda.Series[]
---@return luacuda.Series[][]
local function in_panels(series)
  if #series <= MOST_TOGETHER then
    return { series }
  end
  local panels, open, counts = {}, {}, {}
  for _, one in ipairs(series) do
    counts[one.group or ""] = (counts[one.group or ""] or 0) + 1
  end
  for _, one in ipairs(series) do
    local group = one.group or ""
    local parts = counts[group] <= MOST_TOGETHER and 1 or math.ceil(counts[group] / 3)
    local share = math.ceil(counts[group] / parts)
    if not open[group] or #open[group] == share then
      open[group] = {}
      panels[#panels + 1] = open[group]
    end
    table.insert(open[group], one)
  end
  return panels
end

---@param shown luacuda.Chart
---@return string
function plain.plot(shown)
  if not shown.x then
    return table.concat(bars(shown), "\n")
  end
  local panels, drawn = in_panels(shown.series), {}
  local width = math.max(20, math.min(terminal.size() - 14, 66))
  for i, series in ipairs(panels) do
    drawn[i] = draw_panel(shown, { series = series, width = width, height = panels[2] and PANEL_HEIGHT or HEIGHT })
  end
  return table.concat(drawn, "\n\n")
end

return plain
