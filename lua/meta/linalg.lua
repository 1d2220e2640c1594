---@meta
--- What csrc/ops/linalg adds to luacuda.core. This file is never loaded.

---@class luacuda.core
---@field qr_with fun(a: luacuda.Array, b: luacuda.Array): luacuda.Array, luacuda.Array R, and Q's adjoint times `b`
