--- A report in a terminal: its table, and its plot.
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")
local terminal = require("luacuda.terminal")

local MARKS, COLOURS, HEIGHT = "ox+*#@%&=~", { 34, 31, 32, 35, 36, 33 }, 16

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
  text = text or MARKS:sub((number - 1) % #MARKS + 1, (number - 1) % #MARKS + 1)
  return terminal.has_colour() and ("\27[%dm%s\27[0m"):format(COLOURS[(number - 1) % #COLOURS + 1], text) or text
end

---@param shown luacuda.Chart
---@return string[]
local function bars(shown)
  local lines = {}
  for i, series in ipairs(shown.series) do
    local value = series.points[1].y
    lines[i] = { series.name, cells.text(value, shown.y.unit), ("█"):rep(math.ceil(36 * value / shown.y.high)) }
  end
  return align(lines, { false, true })
end

---@param shown luacuda.Chart
---@param width integer
---@return table<integer, table<integer, string>> canvas by line from the top, and column
local function draw_series(shown, width)
  local canvas = {}
  local function put(x, y, text, over)
    local line, column = HEIGHT - math.floor(y * (HEIGHT - 1) + 0.5), math.floor(x * (width - 1) + 1.5)
    canvas[line] = canvas[line] or {}
    canvas[line][column] = over and text or canvas[line][column] or text
  end
  for number, series in ipairs(shown.series) do
    local last_x, last_y
    for _, point in ipairs(series.points) do
      local x, y = chart.position(shown.x, point.x), chart.position(shown.y, point.y)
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
---@return string[]
local function log_log(shown)
  local width = math.max(20, math.min(terminal.size() - 14, 66))
  local canvas, labels, lines, legend = draw_series(shown, width), {}, {}, {}
  for _, tick in ipairs(chart.ticks(shown.y, HEIGHT // 2)) do
    labels[HEIGHT - math.floor(tick.at * (HEIGHT - 1) + 0.5)] = tick.text
  end
  for line = 1, HEIGHT do
    local marks = {}
    for column = 1, width do
      marks[column] = (canvas[line] or {})[column] or " "
    end
    lines[line] = cells.pad(labels[line] or "", 10, true) .. (labels[line] and " +" or " |")
      .. table.concat(marks):match("^(.-) *$")
  end
  local rule, under = ("-"):rep(width), ""
  for _, tick in ipairs(chart.ticks(shown.x, width // 8)) do
    local column = math.floor(tick.at * (width - 1) + 1.5)
    rule = rule:sub(1, column - 1) .. "+" .. rule:sub(column + 1)
    under = cells.pad(under .. " ", 11 + column - utf8.len(tick.text) // 2) .. tick.text
  end
  for number, series in ipairs(shown.series) do
    legend[number] = painted(number) .. " " .. series.name
  end
  lines[#lines + 1] = (" "):rep(11) .. "+" .. rule .. "\n" .. under
  lines[#lines + 1] = ("%s%s against %s, log-log:  %s"):format((" "):rep(12), shown.y.label, shown.x.label,
    table.concat(legend, "  "))
  return lines
end

---@param shown luacuda.Chart
---@return string
function plain.plot(shown)
  return table.concat(shown.x and log_log(shown) or bars(shown), "\n")
end

return plain
