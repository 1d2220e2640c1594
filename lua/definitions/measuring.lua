---@meta _
-- Timings and reports. Times are seconds, and sizes bytes.

---@class luacuda.Timer
---@field elapsed fun(self: luacuda.Timer): number Drains the devices, and gives the seconds since the start.
---@field reset fun(self: luacuda.Timer): luacuda.Timer Drains the devices, and starts again.

---@class luacuda.Summary
---@field median number
---@field mean number
---@field stdev number
---@field min number
---@field max number
---@field low number the lower end of the median's 95% interval
---@field high number the upper end

--- Its figures are for one call.
---@class luacuda.Timing: luacuda.Summary
---@field label? string yours to set, as its name in a report
---@field times number[] each sample's
---@field queued number with calls issued back to back, and drained once
---@field issue number until the function returns, with no wait
---@field gpu? number the GPU's busy time, if one was used
---@field first number the first call, compilation included
---@field uploaded number bytes
---@field downloaded number bytes
---@field launches number kernels
---@field compilations number while it was timed
---@field peak integer the most array memory held beyond what was live before
---@field traffic number bytes that the CPU's operations read and write
---@field samples integer
---@field discarded integer samples left out as disturbed
---@field disturbed? string the cause, if too few samples were undisturbed
---@field loops integer calls in a sample
---@field devices luacuda.Device[] those that did work
---@field rate? number operations a second, from `flops`
---@field bandwidth? number bytes a second, from `bytes`
---@field warning? string why the figure misleads

---@alias luacuda.Row table<string, any>
---@alias luacuda.Unit "time"|"bytes"|"bandwidth"|"rate"|"percent"
---@alias luacuda.Column { [1]: string, [2]: luacuda.Unit? }

---@class luacuda.PlotOptions
---@field x? string the key along the horizontal axis
---@field y? string|string[] the key along the vertical axis
---@field by? string|string[] what tells the lines apart

---@class luacuda.PivotOptions
---@field rows string|string[] the key whose values become rows
---@field columns string|string[] the key whose values become columns
---@field value? string the key that fills the cells; "median" by default
---@field where? luacuda.Row values that a row must have
---@field title? string

---@class luacuda.CrossoverOptions
---@field by? string the key that tells the two sides apart; "device" by default
---@field from? any "cpu" by default
---@field to? any "cuda:0" by default
---@field where? luacuda.Row values that a row must have

--- What a Jupyter notebook can show.
---@class luacuda.Displayed
---@field display fun(self: luacuda.Displayed) Shows it in a notebook, or else prints it.
---@field mime_bundle_repr fun(self: luacuda.Displayed): table<string, string> Its forms, by MIME type.

---@class luacuda.Report: luacuda.Displayed
---@field rows luacuda.Row[]
---@field columns luacuda.Column[] those that are shown
---@field title? string
---@field verdict? string the conclusion, in words
---@field warning? string why the whole of it may mislead
---@field parameters? string[] the keys that were varied
---@field info? luacuda.Info a loaded report's machine
---@field date? string when a loaded report was saved, in UTC
---@field luacuda? string the version that saved it
---@field commit? string the git commit that it was saved at
---@field modified? boolean whether tracked files differed from that commit
---@field remembered? boolean a tuning's, if nothing was timed
---@field failed? boolean a sweep's, if every point did
---@field interrupted? boolean a sweep's, after Ctrl-C
---@field time? number a profile's total
---@field phases? table<"upload"|"kernels"|"download"|"allocation"|"compilation"|"lua", number> a profile's
---@field timeline? table[] a profile's events
---@field plot fun(self: luacuda.Report, options?: luacuda.PlotOptions) Draws it in the terminal.
--- Writes .csv, .json, .md, .svg, .html or .trace.json.
---@field save fun(self: luacuda.Report, path: string, options?: luacuda.PlotOptions)
--- The smallest `key` from which one side keeps winning, or nil and the reason.
---@field crossover fun(self: luacuda.Report, key: string, options?: luacuda.CrossoverOptions): number?, string?
---@field diff fun(self: luacuda.Report, old: luacuda.Report): luacuda.Report How it differs from an older report.
---@field best fun(self: luacuda.Report, key?: string): luacuda.Row The row with the least median, or `key`.
---@field find fun(self: luacuda.Report, values: luacuda.Row): luacuda.Row The row that has those values.
--- A table with one key down its side and another across.
---@field pivot fun(self: luacuda.Report, options: luacuda.PivotOptions): luacuda.Report

---@class luacuda.ComparedCase: luacuda.Timing
---@field label string
---@field speedup number the first case's time over this one's
---@field speedup_low number the lower end of its 95% interval
---@field speedup_high number the upper end
---@field different boolean whether it is clearly faster or slower than the first case
---@field verdict string the same, in words
---@field checked boolean whether its result was compared with the others'
---@field results? "unchecked"

---@class luacuda.Comparison: luacuda.Report
---@field [integer] luacuda.ComparedCase

---@class luacuda.Ceilings
---@field device luacuda.Device
---@field launch number seconds
---@field link? number bytes a second, from the host
---@field memory number bytes a second
---@field matmul number float32 operations a second
---@field warning? string what disturbed one of them

---@class luacuda.SamplingOptions
---@field budget? number seconds for each timing; 0.5 by default
---@field loops? number fixes the calls in a sample
---@field samples? number fixes their number
---@field cold? boolean flushes the caches before each sample

---@class luacuda.TimeitOptions: luacuda.SamplingOptions
---@field setup? function runs before every call, and is not timed
---@field flops? number in one call, for a rate
---@field bytes? number in one call, for a bandwidth

---@class luacuda.CompareOptions: luacuda.TimeitOptions
---@field check? boolean false does not compare the results
---@field rtol? number how far they may differ
---@field title? string

---@alias luacuda.Grid { [1]: string, [2]: any[] }[]

---@class luacuda.GridOptions: luacuda.SamplingOptions
---@field over luacuda.Grid each parameter's name and values
---@field case fun(point: luacuda.Row): luacuda.Callable gives the function to time
---@field flops? number|fun(point: luacuda.Row): number in one call, for a rate
---@field bytes? number|fun(point: luacuda.Row): number in one call, for a bandwidth
---@field setup? fun(point: luacuda.Row) runs before every call, and is not timed
---@field rtol? number how far results may differ
---@field title? string

---@class luacuda.SweepOptions: luacuda.GridOptions
---@field check? string|false the parameter along which results must agree
---@field stop? fun(rows: luacuda.Row[]): boolean? true ends the sweep early

---@class luacuda.TuneOptions: luacuda.GridOptions
---@field name? string under which the answer is remembered
---@field key? any what else the answer depends on, such as a shape
---@field reference? luacuda.Callable returns the right result
---@field fresh? boolean times again, even if an answer is remembered

---@class luacuda.SizeSearchOptions
---@field rank? number of the operands; 2 by default
---@field dtype? luacuda.Dtype
---@field transfers? boolean false leaves out the GPU's uploads and download
---@field operands? number how many `op` takes
---@field inputs? fun(n: number): ... makes the operands of a size
---@field compile? boolean runs `op` under `cu.compile`
---@field sizes? number[]
---@field budget? number seconds for a point; 0.05 by default

---@class luacuda.ProfileOptions
---@field samples? number of calls, of which the most typical is reported
---@field flops? table<string, number> the operations in one call of a kernel, by its name
---@field title? string

---@class luacuda.ReportOptions
---@field columns? (string|luacuda.Column)[] keys, or {key, unit}
---@field parameters? string[] the keys that were varied
---@field title? string

---@class luacuda.format
---@field time fun(seconds: number): string Such as "2.50 µs".
---@field bytes fun(bytes: number): string Such as "8.00 MB".
---@field bandwidth fun(bytes_a_second: number): string Such as "25.0 GB/s".
---@field rate fun(operations_a_second: number): string Such as "1.20 Top/s".
---@field percent fun(share: number): string Such as "42%".
--- Such as "4.00x faster"; of two timings, "unclear" if either was disturbed.
---@field versus fun(time: number|luacuda.Timing|luacuda.Row, baseline: number|luacuda.Timing|luacuda.Row): string

---@alias luacuda.Case { [1]: string, [2]: luacuda.Callable }

---@class luacuda
---@field now fun(): number A monotonic clock that waits for nothing.
---@field timer fun(): luacuda.Timer A stopwatch that drains the devices.
--- Times a function until its median is known to 1%.
---@field timeit fun(fn: luacuda.Callable, options?: luacuda.TimeitOptions): luacuda.Timing
--- Times {label, function} cases in interleaved rounds, and checks that they agree.
---@field compare fun(cases: luacuda.Case[], options?: luacuda.CompareOptions): luacuda.Comparison
---@field sweep fun(options: luacuda.SweepOptions): luacuda.Report Times a case at every point of a grid.
---@field tune fun(options: luacuda.TuneOptions): luacuda.Row, luacuda.Report The fastest point of a grid.
--- The size from which the GPU wins `op`, or nil, and the sweep's report.
---@field crossover fun(op: luacuda.Callable, options?: luacuda.SizeSearchOptions): number?, luacuda.Report
--- Where one call's time goes, operation by operation.
---@field profile fun(fn: luacuda.Callable, options?: luacuda.ProfileOptions): luacuda.Report
---@field ceilings fun(device?: luacuda.Device): luacuda.Ceilings The best speeds of a device, by default `cu.gpu()`.
---@field report fun(rows: table[], options?: luacuda.ReportOptions): luacuda.Report A report of your own rows.
---@field load_report fun(path: string): luacuda.Report Reads a saved report.
---@field format luacuda.format Numbers with fitting units.
