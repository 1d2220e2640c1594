--- A chart as SVG. It is narrow, with all names above or below, so that it can be read on a phone.
local axis = require("luacuda.report.axis")
local c_locale = require("luacuda.c_locale")
local cells = require("luacuda.report.cells")

-- Okabe and Ito's colours, which colour-blind readers can tell apart.
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000" }
local DASHES = { "none", "7 4", "2 3" }
local WIDTH, MARGIN, LETTER, LINE = 420, 8, 6.8, 18
local PLOT_LEFT, PLOT_WIDTH, PLOT_HEIGHT = 76, 326, 230
local BAR_WIDTH, BAR_PITCH = 330, 38
local MOST_DOTS = 50 -- on a line

---@alias luacuda.Draw fun(format: string, ...: any)

---@param text string
---@param pixels number
---@return string
local function shortened(text, pixels)
  local letters = math.floor(pixels / LETTER)
  return utf8.len(text) <= letters and text or text:sub(1, utf8.offset(text, letters) - 1) .. "…"
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@param top number
---@return number bottom
local function bars(draw, shown, top)
  local least = math.min(shown.y.low, 0)
  local span = math.max(shown.y.high, 0) - least
  local function x_of(value) return MARGIN + (span > 0 and BAR_WIDTH * (value - least) / span or 0) end
  for i, series in ipairs(shown.series) do
    local point, y = series.points[1], top + BAR_PITCH * (i - 1)
    local left, right = x_of(math.min(point.y, 0)), x_of(math.max(point.y, 0))
    draw('<text x="%s" y="%s">%s</text>', MARGIN, y + 12, shortened(series.name, WIDTH - 2 * MARGIN))
    draw('<rect x="%s" y="%s" width="%s" height="14" fill="%s"/>', left, y + 17, math.max(right - left, 1), COLOURS[1])
    draw('<path d="M%s %sH%s" stroke="#000" stroke-width="2"/>', x_of(point.low), y + 24, x_of(point.high))
    draw('<text x="%s" y="%s">%s</text>', x_of(math.max(point.high, 0)) + 6, y + 28, cells.text(point.y, shown.y.unit))
  end
  return top + BAR_PITCH * #shown.series
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@param top number
local function frame(draw, shown, top)
  local bottom = top + PLOT_HEIGHT
  for _, tick in ipairs(axis.ticks(shown.x, 6)) do
    local x = PLOT_LEFT + PLOT_WIDTH * tick.at
    draw('<path d="M%s %sV%s" stroke="#e4e4e4"/>', x, top, bottom)
    draw('<text x="%s" y="%s" text-anchor="middle">%s</text>', x, bottom + 16, tick.text)
  end
  for _, tick in ipairs(axis.ticks(shown.y, 8)) do
    local y = bottom - PLOT_HEIGHT * tick.at
    draw('<path d="M%s %sh%s" stroke="#e4e4e4"/>', PLOT_LEFT, y, PLOT_WIDTH)
    draw('<text x="%s" y="%s" text-anchor="end">%s</text>', PLOT_LEFT - 6, y + 4, tick.text)
  end
  draw('<rect x="%s" y="%s" width="%s" height="%s" fill="none" stroke="#888"/>',
    PLOT_LEFT, top, PLOT_WIDTH, PLOT_HEIGHT)
  draw('<text x="%s" y="%s" text-anchor="middle">%s</text>', PLOT_LEFT + PLOT_WIDTH / 2, bottom + 33, shown.x.label)
  draw('<text x="%s" y="%s">%s</text>', MARGIN, top - 8, shown.y.label)
end

--- Opens a group in the series' colour, for the caller to close.
---@param draw luacuda.Draw
---@param number integer
local function open_series(draw, number)
  local colour = COLOURS[(number - 1) % #COLOURS + 1]
  local dashes = DASHES[(number - 1) // #COLOURS % #DASHES + 1]
  draw('<g stroke="%s" fill="%s" stroke-width="1.8" stroke-dasharray="%s">', colour, colour, dashes)
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@param points luacuda.ChartPoint[]
---@param bottom number
local function line(draw, shown, points, bottom)
  local function x_of(value) return PLOT_LEFT + PLOT_WIDTH * axis.position(shown.x, value) end
  local function y_of(value) return bottom - PLOT_HEIGHT * axis.position(shown.y, value) end
  draw('<polyline fill="none" points="')
  for _, point in ipairs(points) do
    draw("%s %s", x_of(point.x), y_of(point.y))
  end
  draw('"/>')
  for _, point in ipairs(#points <= MOST_DOTS and points or {}) do
    local x = x_of(point.x)
    draw('<circle cx="%s" cy="%s" r="%s" stroke="none"/>', x, y_of(point.y), #points == 1 and 5 or 3)
    if point.high > point.low then
      draw('<path stroke-width="1" d="M%s %sh8m-4 0V%sm-4 0h8"/>', x - 4, y_of(point.low), y_of(point.high))
    end
  end
end

---@param draw luacuda.Draw
---@param shown luacuda.Chart
---@param top number
---@return number bottom
local function lines(draw, shown, top)
  top = top + 22
  frame(draw, shown, top)
  local key_x, key_y = MARGIN, top + PLOT_HEIGHT + 52
  for i, series in ipairs(shown.series) do
    local name = shortened(series.name, WIDTH - 2 * MARGIN - 28)
    local key_width = 42 + LETTER * utf8.len(name)
    if key_x > MARGIN and key_x + key_width > WIDTH then
      key_x, key_y = MARGIN, key_y + LINE
    end
    open_series(draw, i)
    line(draw, shown, series.points, top + PLOT_HEIGHT)
    draw('<path d="M%s %sh22" stroke-width="3"/></g>', key_x, key_y - 4)
    draw('<text x="%s" y="%s">%s</text>', key_x + 28, key_y, name)
    key_x = key_x + key_width
  end
  return key_y + 6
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
  local height = (shown.x and lines or bars)(draw, shown, title and 32 or 4) + 4
  if title then
    draw('<text x="%s" y="22" font-size="15" font-weight="bold">%s</text>', MARGIN, title)
  end
  if caption then
    draw('<text x="%s" y="%s" font-size="10" fill="#666">%s</text>', MARGIN, height + 10, caption)
    height = height + LINE
  end
  local width = math.ceil(math.max(WIDTH, 24 + 9 * #(title or ""), 24 + 5.8 * #(caption or "")))
  return ('<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %d %d" '):format(
    width, height, width, height)
    .. 'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="#fff"/>\n'
    .. table.concat(parts, "\n") .. "\n</svg>\n"
end
