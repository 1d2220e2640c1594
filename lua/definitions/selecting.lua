---@meta _
-- Selecting, running totals and histograms.

---@class luacuda.PutOptions
---@field axis? number without it, indexes count the elements in row-major order
---@field add? boolean true adds the values, those of repeated indexes too

---@class luacuda.RunningOptions: luacuda.AxisOptions
---@field dtype? luacuda.Dtype the terms are converted to it first
---@field include_initial? boolean true starts each line with the 0 or the 1 of no terms

---@class luacuda.DiffOptions: luacuda.AxisOptions
---@field n? number how many times over
---@field prepend? luacuda.Input goes before `a`
---@field append? luacuda.Input goes after `a`

---@class luacuda.HistogramOptions
---@field bins? number|number[]|luacuda.Array how many even bins (10 by default), or their edges
---@field range? number[] {lowest, highest}, for even bins
---@field weights? luacuda.Array are summed in place of counting
---@field density? boolean true divides by the total and by each bin's width

---@class luacuda.CovOptions: luacuda.AxisOptions
---@field ddof? number is taken from the count; 1 by default
---@field dtype? luacuda.Dtype of the work and the result

---@alias luacuda.Put
---| fun(a: luacuda.Array, at: luacuda.Indexes, values: luacuda.Values, options?: luacuda.PutOptions): luacuda.Array

---@alias luacuda.Count
---| fun(a: luacuda.Array): integer
---| fun(a: luacuda.Array, options: luacuda.ReduceOptions): luacuda.Array|any

---@alias luacuda.Running fun(a: luacuda.Array, options?: luacuda.RunningOptions): luacuda.Array

---@class luacuda.Methods
---@field put luacuda.Put The inverse of `take`: writes into `a`, and returns it.
--- As `take`, with indexes of its own for each line along an axis.
---@field take_along_axis fun(a: luacuda.Array, indexes: luacuda.Indexes, options?: luacuda.AxisOptions): luacuda.Array
--- For each axis, the positions of the elements that are not 0.
---@field nonzero fun(a: luacuda.Array): ...: luacuda.Array
---@field count_nonzero luacuda.Count How many elements are not 0.
---@field cumsum luacuda.Running Running sums, along `axis` or else in row-major order.
---@field cumprod luacuda.Running Running products, along `axis` or else in row-major order.
---@field diff fun(a: luacuda.Array, options?: luacuda.DiffOptions): luacuda.Array Each element less the one before.
--- The bins' counts, and their edges.
---@field histogram fun(a: luacuda.Array, options?: luacuda.HistogramOptions): luacuda.Array, luacuda.Array
--- The covariance of each pair of rows; of a vector, a Lua value.
---@field cov fun(a: luacuda.Array, options?: luacuda.CovOptions): luacuda.Array|any
