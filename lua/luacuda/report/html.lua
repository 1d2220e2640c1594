--- One page that needs no other file.
local cells = require("luacuda.report.cells")
local chart = require("luacuda.report.chart")
local svg = require("luacuda.report.svg")

local markup = cells.markup

local PAGE = [[
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
body { font: 16px/1.5 system-ui,
  sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222; background: #fff }
h2 { border-top: 1px solid #ccc; padding-top: 1rem; margin-top: 2.5rem }
pre, .table { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: 2px 12px; text-align: left }
th { border-bottom: 1px solid #888 }
tbody tr:nth-child(even) { background: #f4f4f4 }
.number { text-align: right }
p { border-left: 3px solid #0072b2; padding-left: 0.8rem; margin: 0.6rem 0 }
svg, img { max-width: 100%%; height: auto }
</style></head><body>
<h1>%s</h1>
<pre>%s</pre>
%s
</body></html>
]]
local BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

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

---@param png string
---@param description string
---@return string
function html.picture(png, description)
  local encoded = png:gsub("..?.?", function(three)
    local bits, letters = string.unpack(">I3", three .. "\0\0"), {}
    for i = 1, 4 do
      local index = (bits >> 24 - 6 * i & 63) + 1
      letters[i] = i <= #three + 1 and BASE64:sub(index, index) or "="
    end
    return table.concat(letters)
  end)
  return ('<div><img alt="%s" src="data:image/png;base64,%s"></div>'):format(markup(description), encoded)
end

---@param report luacuda.Report
---@return string
function html.report(report)
  local lines, numeric = cells.grid(report)
  local heading, shown = report.title and ("<h3>%s</h3>"):format(markup(report.title)) or "", chart.of(report)
  local parts = { heading, '<div class="table"><table>' }
  for i, line in ipairs(lines) do
    local tag = i == 1 and "th" or "td"
    for j, text in ipairs(line) do
      line[j] = ("<%s%s>%s</%s>"):format(tag, numeric[j] and ' class="number"' or "", markup(text), tag)
    end
    parts[#parts + 1] = (i == 1 and "<thead><tr>%s</tr></thead>" or "<tr>%s</tr>"):format(table.concat(line))
  end
  parts[#parts + 1] = "</table></div>"
  parts[#parts + 1] = shown and svg(shown)
  parts[#parts + 1] = report.verdict and html.paragraph(report.verdict)
  parts[#parts + 1] = report.warning and html.paragraph("warning: " .. cells.text(report.warning))
  return table.concat(parts, "\n")
end

---@param title string
---@param info luacuda.Info
---@param parts string[] from the functions above
---@return string
function html.page(title, info, parts)
  return PAGE:format(markup(title), markup(title), tostring(info):gsub("[^\n]+", markup), table.concat(parts, "\n"))
end

return html
