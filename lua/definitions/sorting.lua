---@meta _
-- Sorting and order statistics.

---@class luacuda.SortOptions: luacuda.AxisOptions
---@field descending? boolean true puts the greatest first
---@field stable? boolean equal values keep their order either way

---@class luacuda.TopOptions
---@field axis? number the last by default
---@field largest? boolean false gives the least

---@class luacuda.SearchOptions: luacuda.OutOptions
---@field side? "left"|"right" of its equals

---@alias luacuda.Sort fun(a: luacuda.Array, options?: luacuda.SortOptions): luacuda.Array

---@alias luacuda.Search
---| fun(sorted: luacuda.Array, values: luacuda.Array|table, options?: luacuda.SearchOptions): luacuda.Array
---| fun(sorted: luacuda.Array, value: number, options?: luacuda.SearchOptions): integer|any

---@alias luacuda.Quantile
---| fun(a: luacuda.Array, q: number): number
---| fun(a: luacuda.Array, q: number|number[]|luacuda.Array, options?: luacuda.ReduceOptions): luacuda.Array|any

---@class luacuda.ShuffleOptions: luacuda.OutOptions
---@field seed? number seeds this call alone

---@alias luacuda.Permutation
---| fun(n: number, options?: luacuda.RandomOptions): luacuda.Array
---| fun(a: luacuda.Array, options?: luacuda.ShuffleOptions): luacuda.Array

---@class luacuda.Methods
---@field sort luacuda.Sort The values in order along an axis, by default the last.
---@field argsort luacuda.Sort The positions that put the values in order.
--- The `k` greatest values along an axis, and their positions.
---@field topk fun(a: luacuda.Array, k: number, options?: luacuda.TopOptions): luacuda.Array, luacuda.Array
---@field searchsorted luacuda.Search Where in a sorted vector to insert each value.
---@field median luacuda.RealReduction The middle value.
---@field quantile luacuda.Quantile The value below which a share `q` of them lie, interpolated.
--- The different values in order, their counts, their first places, and each element's position among them.
---@field unique fun(a: luacuda.Array): luacuda.Array, luacuda.Array, luacuda.Array, luacuda.Array
--- Whether each element equals one in `set`.
---@field isin fun(a: luacuda.Array, set: luacuda.Values, options?: luacuda.OutOptions): luacuda.Array
---@field permutation luacuda.Permutation 1 to `n` in a random order, or a copy with its first axis shuffled.
