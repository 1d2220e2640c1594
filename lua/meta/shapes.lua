---@meta

---@class luacuda.core
---@field join_axes fun(array: luacuda.Array, first: integer, second: integer): luacuda.Array their diagonal
---@field repeat_evenly fun(array: any, count: any, options: any): luacuda.Array
