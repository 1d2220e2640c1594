--- report:save, by the name's extension.
local chart = require("luacuda.report.chart")
local check = require("luacuda.check")
local core = require("luacuda.core")
local data = require("luacuda.report.data")
local html = require("luacuda.report.html")
local info = require("luacuda.info")
local origin = require("luacuda.report.origin")
local svg = require("luacuda.report.svg")

---@type table<string, fun(report: luacuda.Report, machine: luacuda.Info, plot: luacuda.PlotOptions?): string>
local WRITERS = { csv = data.csv, md = data.md }

function WRITERS.json(report)
  return data.json(report, origin.of(report))
end

function WRITERS.svg(report, machine, plot)
  local gpu = machine.gpus[1] and "; " .. machine.gpus[1].name or ""
  local held_back = machine.warning and ", below the CPU's level" or ""
  local cpu = ("%s, %d threads, OpenBLAS %s"):format(machine.cpu, machine.threads, machine.openblas)
  return svg(chart.demand(report, plot), report.title, cpu .. held_back .. gpu)
end

function WRITERS.html(report, machine, plot)
  return html.page("luacuda report", { html.report(report, plot), html.machine(machine) })
end

function WRITERS.trace(report, machine)
  return report.timeline and data.trace(report, machine) or check.fail("only a profile has a trace")
end

---@param report luacuda.Report
---@param path any
---@param plot luacuda.PlotOptions?
return function(report, path, plot)
  check.path(path)
  local write = WRITERS[path:lower():gsub("%.trace%.json$", ".trace"):match("%.(%w+)$")]
  check.that(write, "the path", "a name that ends in .csv, .json, .md, .svg, .html or .trace.json", path)
  check.core(core.write_file, path, write(report, report.info or info.read(), plot or report.plotted))
end
