--- A chart as SVG.
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")

-- Okabe and Ito's colours, which colour-blind readers can tell apart.
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000" }
local DASHES = { "none", "7 4", "2 3" }
local LETTER, TOP, WIDTH, HEIGHT = 7.2, 40, 520, 320

---@alias luacuda.Draw fun(format: string, ...: any)

---@param shown luacuda.Chart
---@return number pixels
local function widest_name(shown)
  local longest = 0
  for _, series in ipairs(shown.series) do
    longest = math.max(longest, utf8.len(series.name))
  end
  return longest * LETTER
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@return number width
---@return number height
local function bars(draw, shown)
  local left = widest_name(shown) + 24
  for i, series in ipairs(shown.series) do
    local point, y, scale = series.points[1], TOP + 26 * i - 12, (WIDTH - 100) / shown.y.high
    draw('<text x="%s" y="%s" text-anchor="end">%s</text>', left - 8, y + 4, series.name)
    draw('<rect x="%s" y="%s" width="%s" height="18" fill="%s"/>', left, y - 9, math.max(point.y * scale, 1),
      COLOURS[1])
    draw('<path d="M%s %sH%s" stroke="#000" stroke-width="2"/>', left + point.low * scale, y, left + point.high * scale)
    draw('<text x="%s" y="%s">%s</text>', left + point.high * scale + 6, y + 4, cells.text(point.y, shown.y.unit))
  end
  return left + WIDTH, TOP + 26 * #shown.series + 14
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@return number width
---@return number height
local function log_log(draw, shown)
  local left, bottom = 92, TOP + HEIGHT
  local function x_of(value) return left + WIDTH * chart.position(shown.x, value) end
  local function y_of(value) return bottom - HEIGHT * chart.position(shown.y, value) end
  for _, tick in ipairs(chart.ticks(shown.x, 9)) do
    draw('<path d="M%s %sV%s" stroke="#e4e4e4"/>', left + WIDTH * tick.at, TOP, bottom)
    draw('<text x="%s" y="%s" text-anchor="middle">%s</text>', left + WIDTH * tick.at, bottom + 18, tick.text)
  end
  for _, tick in ipairs(chart.ticks(shown.y, 10)) do
    draw('<path d="M%s %sh%s" stroke="#e4e4e4"/>', left, bottom - HEIGHT * tick.at, WIDTH)
    draw('<text x="%s" y="%s" text-anchor="end">%s</text>', left - 8, bottom - HEIGHT * tick.at + 4, tick.text)
  end
  draw('<rect x="%s" y="%s" width="%s" height="%s" fill="none" stroke="#888"/>', left, TOP, WIDTH, HEIGHT)
  draw('<text x="%s" y="%s" text-anchor="middle">%s</text>', left + WIDTH / 2, bottom + 38, shown.x.label)
  draw('<text transform="translate(16 %s) rotate(-90)" text-anchor="middle">%s</text>', TOP + HEIGHT / 2, shown.y.label)
  for i, series in ipairs(shown.series) do
    local colour, dashes, key = COLOURS[(i - 1) % #COLOURS + 1], DASHES[(i - 1) // #COLOURS % #DASHES + 1],
      TOP + 18 * i - 8
    draw('<text x="%s" y="%s">%s</text>', left + WIDTH + 44, key + 4, series.name)
    draw('<g stroke="%s" fill="%s" stroke-width="1.8"><path fill="none" stroke-dasharray="%s" d="M%s %sh24',
      colour, colour, dashes, left + WIDTH + 14, key)
    for j, point in ipairs(series.points) do
      draw("%s%s %s", j == 1 and "M" or "L", x_of(point.x), y_of(point.y))
    end
    draw('"/>')
    for _, point in ipairs(series.points) do
      local x = x_of(point.x)
      draw('<circle cx="%s" cy="%s" r="2"/>', x, y_of(point.y))
      if point.high > point.low then
        draw('<path stroke-width="1" d="M%s %sh8m-4 0V%sm-4 0h8"/>', x - 4, y_of(point.low), y_of(point.high))
      end
    end
    draw("</g>")
  end
  return left + WIDTH + 56 + widest_name(shown), math.max(bottom + 50, TOP + 18 * #shown.series + 10)
end

---@param shown luacuda.Chart
---@param title string?
---@param caption string? small print under it
---@return string
return function(shown, title, caption)
  local parts = {}
  local function draw(format, ...) -- every value is escaped here, and nowhere else
    local values = { ... }
    for i, value in ipairs(values) do
      values[i] = type(value) == "number" and c_locale.number("%.1f", value) or cells.markup(value)
    end
    parts[#parts + 1] = format:format(table.unpack(values))
  end
  local width, height = (shown.x and log_log or bars)(draw, shown)
  draw('<text x="12" y="24" font-size="15" font-weight="bold">%s</text>', title or "")
  if caption then
    draw('<text x="12" y="%s" font-size="10" fill="#666">%s</text>', height + 4, caption)
    height = height + 14
  end
  width = math.ceil(math.max(width, 24 + 9 * #(title or ""), 24 + 5.8 * #(caption or "")))
  return ('<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %d %d" '):format(
    width, height, width, height)
    .. 'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="#fff"/>\n'
    .. table.concat(parts, "\n") .. "\n</svg>\n"
end
