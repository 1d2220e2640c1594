--- One page that needs no other file.
local base64 = require("luacuda.base64")
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")
local svg = require("luacuda.report.svg")

local markup = cells.markup

local PAGE = [[
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem }
h2 { border-top: 1px solid #ccc; padding-top: 1rem; margin-top: 2.5rem }
pre { white-space: pre-wrap }
.table { overflow-x: auto; margin-bottom: 1rem }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: 2px 8px; text-align: left }
th { border-bottom: 1px solid #888 }
tbody tr:nth-child(even) { background: #f4f4f4 }
.number { text-align: right }
p { border-left: 3px solid #0072b2; padding-left: 0.8rem; margin: 0.6rem 0 }
dt { font-weight: bold; margin-top: 0.6rem }
dd { margin-left: 1rem }
img { max-width: 100%% }
svg { display: block; width: 100%%; max-width: 34rem; height: auto }
</style></head><body>
<h1>%s</h1>
%s
</body></html>
]]
local MOST_BARS = 40

local html = {}

---@param text string
---@return string
function html.heading(text)
  return ("<h2>%s</h2>"):format(markup(text))
end

---@param text string
---@return string
function html.paragraph(text)
  return ("<p>%s</p>"):format(markup(text))
end

--- Keeps its lines and their columns.
---@param text string
---@return string
function html.preformatted(text)
  return ("<pre>%s</pre>"):format(text:gsub("[^\n]+", markup))
end

---@param terms { name: string, lines: string[] }[]
---@return string
function html.summary(terms)
  local parts = {}
  for _, term in ipairs(terms) do
    parts[#parts + 1] = ("<dt>%s</dt>"):format(markup(term.name))
    for _, line in ipairs(term.lines) do
      parts[#parts + 1] = ("<dd>%s</dd>"):format(markup(line))
    end
  end
  return "<dl>" .. table.concat(parts, "\n") .. "</dl>"
end

---@param machine luacuda.Info
---@return string
function html.machine(machine)
  return html.heading("The machine") .. html.preformatted(tostring(machine))
end

---@param png string
---@param description string
---@return string
function html.picture(png, description)
  return ('<div><img alt="%s" src="data:image/png;base64,%s"></div>'):format(markup(description), base64(png))
end

--- One bar or one point compares nothing, and very many bars say less than their table.
---@param shown luacuda.Chart?
---@return string?
local function drawing(shown)
  if not shown then
    return nil
  end
  local is_worth_it = shown.x and shown.x.high > shown.x.low or shown.series[2] and #shown.series <= MOST_BARS
  return is_worth_it and svg(shown) or nil
end

---@param report luacuda.Report
---@param options luacuda.PlotOptions?
---@return string
function html.plot(report, options)
  return drawing(chart.of(report, options or report.plotted)) or ""
end

---@param report luacuda.Report
---@param plot luacuda.PlotOptions?
---@return string
function html.report(report, plot)
  local lines, numeric = cells.grid(report)
  local heading = report.title and ("<h3>%s</h3>"):format(markup(report.title)) or ""
  local parts = { heading, '<div class="table"><table>' }
  for i, line in ipairs(lines) do
    local tag = i == 1 and "th" or "td"
    for j, text in ipairs(line) do
      line[j] = ("<%s%s>%s</%s>"):format(tag, numeric[j] and ' class="number"' or "", markup(text), tag)
    end
    parts[#parts + 1] = (i == 1 and "<thead><tr>%s</tr></thead>" or "<tr>%s</tr>"):format(table.concat(line))
  end
  parts[#parts + 1] = "</table></div>"
  parts[#parts + 1] = html.plot(report, plot)
  parts[#parts + 1] = drawing(report.roofline and report.roofline())
  parts[#parts + 1] = report.verdict and html.paragraph(report.verdict)
  parts[#parts + 1] = report.warning and html.paragraph("warning: " .. cells.text(report.warning))
  return table.concat(parts, "\n")
end

---@param title string
---@param parts string[] from the functions above
---@return string
function html.page(title, parts)
  return PAGE:format(markup(title), markup(title), table.concat(parts, "\n"))
end

return html
