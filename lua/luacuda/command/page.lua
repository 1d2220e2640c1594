--- `luacuda run`'s report.html: the conclusions, then each script's tables and pictures, then the machine.
local html = require("luacuda.report.html")

local MOST_CONCLUSIONS = 8 -- lines of one script

local page = {}

--- The entries to show. A report that was never printed is shown whole, once, unless its rows are in another that
--- was; then only its plot is left.
---@param record luacuda.Record
---@return luacuda.Entry[]
local function shown_entries(record)
  local is_shown, entries = {}, {} -- of reports, and of rows
  for _, entry in ipairs(record.entries) do
    local report = entry.report
    if report and entry.how == "printed" then
      is_shown[report] = true
      for _, row in ipairs((report.source or report).rows) do
        is_shown[row] = true
      end
    end
  end
  for _, entry in ipairs(record.entries) do
    local report = entry.report
    if not report or entry.how == "printed" then
      entries[#entries + 1] = entry
    elseif not is_shown[report] and not is_shown[report.rows[1] or report] then
      entries[#entries + 1], is_shown[report] = { report = report, how = "measured" }, true
    elseif not is_shown[report] and entry.how == "plotted" then
      entries[#entries + 1], is_shown[report] = entry, true
    end
  end
  return entries
end

---@param report luacuda.Report
---@return string[]
local function verdicts_of(report)
  local lines = { report.verdict }
  for i = 2, report.rows[1] and report.rows[1].speedup and report.rows[1].label and #report.rows or 0 do
    local row = report.rows[i]
    lines[#lines + 1] = row.verdict and ("%s against %s: %s."):format(row.label, report.rows[1].label, row.verdict)
  end
  return lines
end

--- What a script printed after its last table, or else what that table concludes.
---@param record luacuda.Record
---@return string[]
local function conclusions_of(record)
  if record.failure or record.is_interrupted then
    return { record.failure and "It failed: " .. record.failure or "It was interrupted." }
  end
  local lines, last = {}, nil
  for _, entry in ipairs(shown_entries(record)) do
    if entry.report and (entry.how == "printed" or entry.how == "measured" and not lines[1]) then
      lines, last = {}, entry.report
    end
    lines[#lines + 1] = entry.text
  end
  lines = lines[1] and lines or last and verdicts_of(last) or {}
  return { table.unpack(lines, math.max(#lines - MOST_CONCLUSIONS + 1, 1)) }
end

---@param entry luacuda.Entry
---@return string
local function markup_of(entry)
  if entry.report then
    return entry.how == "plotted" and html.plot(entry.report) or html.report(entry.report)
  elseif entry.png then
    return html.picture(entry.png, entry.name)
  end
  return (entry.text:find("\n") and html.preformatted or html.paragraph)(entry.text)
end

---@param title string
---@param records luacuda.Record[]
---@param machine luacuda.Info
---@param summary luacuda.Report? of several processes
---@return string
function page.of(title, records, machine, summary)
  local terms, parts = {}, {}
  for _, record in ipairs(records) do
    local conclusions = conclusions_of(record)
    terms[#terms + 1] = conclusions[1] and { name = record.name, lines = conclusions }
    parts[#parts + 1] = html.heading(record.name)
    for _, entry in ipairs(shown_entries(record)) do
      parts[#parts + 1] = markup_of(entry)
    end
    parts[#parts + 1] = (record.failure or record.is_interrupted) and html.paragraph(conclusions[1]) or nil
  end
  parts[#parts + 1] = summary and html.heading("All processes") .. html.report(summary)
  parts[#parts + 1] = html.machine(machine)
  table.insert(parts, 1, terms[1] and html.heading("Conclusions") .. html.summary(terms) or "")
  return html.page(title, parts)
end

return page
