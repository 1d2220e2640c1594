---@meta _
-- Linear algebra. A number that describes a lone matrix is a Lua value, and for a batch an array.

---@class luacuda.LstsqOptions
---@field rcond? number singular values up to this share of the greatest count as zero

---@class luacuda.RankOptions: luacuda.OutOptions
---@field rtol? number|luacuda.Array singular values up to this share of the greatest count as zero

---@class luacuda.CholeskyOptions: luacuda.OutOptions
---@field upper? boolean true reads and gives the upper triangle

---@class luacuda.QrOptions
---@field mode? "reduced"|"complete"|"r" "complete" makes `q` square, and "r" gives only `r`

---@class luacuda.SvdOptions
---@field full_matrices? boolean false cuts `u` and `vh` to the number of singular values

---@class luacuda.VectorNormOptions: luacuda.ReduceOptions
---@field ord? number 2 by default

---@class luacuda.MatrixNormOptions: luacuda.OutOptions
---@field keepdims? boolean keeps the matrix's axes, with an extent of 1
---@field ord? "fro"|"nuc"|number 1, 2, math.huge or their negatives; "fro" by default

---@class luacuda.DiagonalOptions
---@field offset? number places above the main diagonal

---@class luacuda.TraceOptions: luacuda.DiagonalOptions, luacuda.OutOptions
---@field dtype? luacuda.Dtype of the sum

---@alias luacuda.OfMatrix fun(a: luacuda.Array, options?: luacuda.OutOptions): luacuda.Array
---@alias luacuda.Eigen fun(a: luacuda.Array): luacuda.Array, luacuda.Array
---@alias luacuda.Lstsq
---| fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.LstsqOptions):
--- luacuda.Array, luacuda.Array, integer|any, luacuda.Array

---@class luacuda.linalg
--- The `x` for which `matmul(a, x)` is `b`.
---@field solve fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.OutOptions): luacuda.Array
---@field inv luacuda.OfMatrix The inverse.
---@field lstsq luacuda.Lstsq Least squares: the solution, the squared errors, the rank and the singular values.
---@field pinv fun(a: luacuda.Array, options?: luacuda.RankOptions): luacuda.Array The pseudo-inverse.
---@field matrix_rank fun(a: luacuda.Array, options?: luacuda.RankOptions): integer|any The rank.
---@field det fun(a: luacuda.Array, options?: luacuda.OutOptions): number|any The determinant.
---@field slogdet fun(a: luacuda.Array): number|any, number|any The determinant's sign, and its size's logarithm.
--- The lower factor of a Hermitian, positive definite matrix.
---@field cholesky fun(a: luacuda.Array, options?: luacuda.CholeskyOptions): luacuda.Array
--- `q`, with orthonormal columns, and the upper triangular `r`.
---@field qr fun(a: luacuda.Array, options?: luacuda.QrOptions): luacuda.Array, luacuda.Array|any
--- `u`, the singular values from the greatest down, and `vh`.
---@field svd fun(a: luacuda.Array, options?: luacuda.SvdOptions): luacuda.Array, luacuda.Array, luacuda.Array
---@field svdvals luacuda.OfMatrix The singular values, from the greatest down.
---@field eigh luacuda.Eigen A Hermitian matrix's eigenvalues from the least up, and their vectors as columns.
---@field eigvalsh luacuda.OfMatrix A Hermitian matrix's eigenvalues, from the least up.
---@field eig luacuda.Eigen Complex eigenvalues in no set order, and their vectors as columns.
---@field eigvals luacuda.OfMatrix Complex eigenvalues, in no set order.
--- A norm of the elements, which returns as `sum` does.
---@field vector_norm fun(a: luacuda.Array, options?: luacuda.VectorNormOptions): luacuda.Array|any
---@field matrix_norm fun(a: luacuda.Array, options?: luacuda.MatrixNormOptions): number|any A norm of each matrix.
---@field diagonal fun(a: luacuda.Array, options?: luacuda.DiagonalOptions): luacuda.Array A view of a diagonal.
---@field trace fun(a: luacuda.Array, options?: luacuda.TraceOptions): number|any The sum of a diagonal.
--- A whole power; a negative one inverts the matrix first.
---@field matrix_power fun(a: luacuda.Array, n: number, options?: luacuda.OutOptions): luacuda.Array
--- The cross product of vectors of three elements.
---@field cross fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.AxisOptions): luacuda.Array
---@field matmul luacuda.Matmul The same as `cu.matmul`.
---@field vecdot luacuda.Vecdot The same as `cu.vecdot`.
---@field outer luacuda.Outer The same as `cu.outer`.
---@field tensordot luacuda.Tensordot The same as `cu.tensordot`.
---@field matrix_transpose fun(a: luacuda.Array): luacuda.Array The same as `cu.matrix_transpose`.

---@class luacuda
---@field linalg luacuda.linalg Linear algebra, on a matrix or a batch of them.
