---@meta _
-- Shapes, contractions and dtypes.

---@class luacuda.MeshgridOptions
---@field indexing? "xy"|"ij" with "xy", the default, the first vector runs along axis 2

---@class luacuda.TriangleOptions: luacuda.OutOptions
---@field k? number the diagonal; positive ones lie above the main one

---@class luacuda.FlipOptions
---@field axis? luacuda.Axes all by default

---@class luacuda.UnstackOptions
---@field axis? number 1 by default

---@class luacuda.PadOptions: luacuda.OutOptions
---@field mode? "constant"|"edge"|"reflect"|"symmetric"|"wrap"
---@field constant_values? luacuda.Scalar 0 by default

---@class luacuda.TensordotOptions: luacuda.OutOptions
---@field axes? number|luacuda.Axes[] how many to sum over, or a pair of lists; 2 by default

---@class luacuda.IntegerInfo
---@field dtype luacuda.Dtype
---@field bits integer
---@field min integer
---@field max integer that of uint64 reads as -1

---@class luacuda.FloatInfo
---@field dtype luacuda.Dtype of a part, for a complex dtype
---@field bits integer
---@field min number
---@field max number
---@field eps number the step from 1 to the next value
---@field smallest_normal number

---@alias luacuda.Typed luacuda.Dtype|luacuda.Array
---@alias luacuda.IntegerKind "signed integer"|"unsigned integer"|"integral"
---@alias luacuda.Kind luacuda.Dtype|luacuda.IntegerKind|"real floating"|"complex floating"|"numeric"

---@alias luacuda.Like fun(a: luacuda.Array, options?: luacuda.NewOptions): luacuda.Array
---@alias luacuda.Triangle fun(a: luacuda.Array, options?: luacuda.TriangleOptions): luacuda.Array
---@alias luacuda.Repeat fun(a: luacuda.Array, counts: luacuda.Indexes, options?: luacuda.AxisOptions): luacuda.Array
---@alias luacuda.Outer fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.OutOptions): luacuda.Array
---@alias luacuda.Tensordot fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.TensordotOptions): luacuda.Array

---@class luacuda
---@field broadcast_shapes fun(...: luacuda.Shape): integer[] The shape that they all broadcast to.
--- Sums of products, in NumPy's notation.
---@field einsum fun(subscripts: string, a: luacuda.Array, ...: luacuda.Array|luacuda.OutOptions): luacuda.Array

---@class luacuda.Methods
---@field empty_like luacuda.Like No particular values, with the shape, dtype and device of `a`.
---@field zeros_like luacuda.Like Zeros, with the shape, dtype and device of `a`.
---@field ones_like luacuda.Like Ones, with the shape, dtype and device of `a`.
--- One value, with the shape, dtype and device of `a`.
---@field full_like fun(a: luacuda.Array, value: luacuda.Scalar, options?: luacuda.NewOptions): luacuda.Array
--- For each vector, that coordinate at every point of their grid.
---@field meshgrid fun(x: luacuda.Array, ...: luacuda.Array|luacuda.MeshgridOptions): ...: luacuda.Array
---@field tril luacuda.Triangle A copy with zeros above a diagonal.
---@field triu luacuda.Triangle A copy with zeros below a diagonal.
---@field flip fun(a: luacuda.Array, options?: luacuda.FlipOptions): luacuda.Array A reversed view.
--- A view with some axes moved, and the others in order.
---@field moveaxis fun(a: luacuda.Array, source: luacuda.Axes, destination: luacuda.Axes): luacuda.Array
---@field matrix_transpose fun(a: luacuda.Array): luacuda.Array A view with the last two axes swapped.
--- A view of each place along an axis.
---@field unstack fun(a: luacuda.Array, options?: luacuda.UnstackOptions): ...: luacuda.Array
--- A read-only view of each, with the shape that they all broadcast to.
---@field broadcast_arrays fun(a: luacuda.Array, ...: luacuda.Array): ...: luacuda.Array
---@field repeat_ luacuda.Repeat Each element several times over.
---@field repeat luacuda.Repeat The same as `repeat_`.
--- The whole array several times along each axis.
---@field tile fun(a: luacuda.Array, counts: number|number[], options?: luacuda.OutOptions): luacuda.Array
--- Moves the elements on; those that pass the end come back at the start.
---@field roll fun(a: luacuda.Array, shift: number|number[], options?: luacuda.AxesOptions): luacuda.Array
--- Adds places at both ends of each axis.
---@field pad fun(a: luacuda.Array, widths: number|number[]|number[][], options?: luacuda.PadOptions): luacuda.Array
---@field outer luacuda.Outer The matrix of each element of `a` times each of `b`.
---@field tensordot luacuda.Tensordot Sums products over the last axes of `a` and the first of `b`.
---@field result_type fun(...: luacuda.Typed|luacuda.Scalar): luacuda.Dtype What they promote to.
---@field can_cast fun(from: luacuda.Typed, to: luacuda.Typed): boolean Whether `from` promotes to `to`.
---@field isdtype fun(dtype: luacuda.Typed, kind: luacuda.Kind|luacuda.Kind[]): boolean Whether it is of that kind.
---@field finfo fun(dtype: luacuda.Typed): luacuda.FloatInfo A float dtype's limits.
---@field iinfo fun(dtype: luacuda.Typed): luacuda.IntegerInfo An integer dtype's limits.
