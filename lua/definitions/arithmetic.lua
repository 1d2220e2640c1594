---@meta _
-- Elementwise functions, products, reductions and complex numbers.

---@class luacuda.Complex
---@field real number
---@field imag number
---@operator unm: luacuda.Complex
---@operator add(luacuda.Number): luacuda.Complex
---@operator sub(luacuda.Number): luacuda.Complex
---@operator mul(luacuda.Number): luacuda.Complex
---@operator div(luacuda.Number): luacuda.Complex
---@operator pow(luacuda.Number): luacuda.Complex
---@operator concat(string): string

---@class luacuda.ProductOptions: luacuda.OutOptions
---@field precision? "ieee"|"split"|"tf32" for float32 on a GPU
---@field algorithm? "dots"|"direct"|"sliced"|"tiled"|"blas"|"packed"|"digits"|"mma"|"split" forces one

---@class luacuda.ReduceOptions: luacuda.AxesOptions
---@field keepdims? boolean keeps the reduced axes, with an extent of 1

---@class luacuda.SpreadOptions: luacuda.ReduceOptions
---@field ddof? number is taken from the count; 0 by default

---@class luacuda.PlaceOptions: luacuda.AxisOptions
---@field keepdims? boolean keeps the reduced axis, with an extent of 1

---@class luacuda.CloseOptions
---@field rtol? number 1e-5 by default
---@field atol? number 1e-8 by default

-- Of Lua values alone these give a 0-d array; but a Lua value if one is complex, or inside a kernel.

---@alias luacuda.Unary
---| fun(a: luacuda.Array, options?: luacuda.OutOptions): luacuda.Array
---| fun(a: luacuda.Scalar, options?: luacuda.OutOptions): any

---@alias luacuda.Binary
---| fun(a: luacuda.Array, b: luacuda.Input, options?: luacuda.OutOptions): luacuda.Array
---| fun(a: luacuda.Scalar, b: luacuda.Input, options?: luacuda.OutOptions): luacuda.Array|any

---@alias luacuda.Where
---| fun(condition: luacuda.Input, a: luacuda.Input, b: luacuda.Input, options?: luacuda.OutOptions): luacuda.Array|any

---@alias luacuda.Clip
---| fun(a: luacuda.Input, low: luacuda.Input?, high?: luacuda.Input, options?: luacuda.OutOptions): luacuda.Array|any

---@alias luacuda.MakeComplex
---| fun(real: number, imag: number): luacuda.Complex
---| fun(real: luacuda.Array|number, imag: luacuda.Array|number, options?: luacuda.OutOptions): luacuda.Array|any

---@alias luacuda.Part
---| fun(a: luacuda.Array): luacuda.Array
---| fun(a: luacuda.Scalar): number|any

---@alias luacuda.Reduction
---| fun(a: luacuda.Array): number|any
---| fun(a: luacuda.Array, options: luacuda.ReduceOptions): luacuda.Array|any

---@alias luacuda.RealReduction
---| fun(a: luacuda.Array): number
---| fun(a: luacuda.Array, options: luacuda.ReduceOptions): luacuda.Array|any

---@alias luacuda.Spread
---| fun(a: luacuda.Array): number
---| fun(a: luacuda.Array, options: luacuda.SpreadOptions): luacuda.Array|any

---@alias luacuda.PlaceOf
---| fun(a: luacuda.Array): integer
---| fun(a: luacuda.Array, options: luacuda.PlaceOptions): luacuda.Array|any

---@alias luacuda.Test
---| fun(a: luacuda.Array): boolean
---| fun(a: luacuda.Array, options: luacuda.ReduceOptions): luacuda.Array|any

---@alias luacuda.Matmul fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.ProductOptions): luacuda.Array
---@alias luacuda.Vecdot fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.AxisOptions): luacuda.Array|any
---@alias luacuda.Join fun(list: luacuda.Array[], options?: luacuda.AxisOptions): luacuda.Array

---@class luacuda
---@field concat luacuda.Join Joins arrays along an axis that they have, by default 1.
---@field stack luacuda.Join Joins arrays along a new axis, by default 1.
---@field is_complex fun(value: any): boolean Whether it is a complex number.
---@field real luacuda.Part The real part; of an array, a view.
---@field imag luacuda.Part The imaginary part; of an array, a view.

---@class luacuda.Methods
---@field matmul luacuda.Matmul The product of vectors, matrices or broadcast batches.
--- Of two vectors, a Lua value; of anything else, `matmul`.
---@field dot fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.ProductOptions): luacuda.Array|any
---@field vecdot luacuda.Vecdot Dots along an axis, with `a` conjugated; of two vectors, a Lua value.
---@field add luacuda.Binary `a + b`.
---@field sub luacuda.Binary `a - b`.
---@field mul luacuda.Binary `a * b`, elementwise.
---@field div luacuda.Binary `a / b`, as floats.
---@field idiv luacuda.Binary `a // b`; an integer over zero gives 0.
---@field mod luacuda.Binary `a % b`, with the sign of `b`.
---@field pow luacuda.Binary `a ^ b`, as floats.
---@field neg luacuda.Unary `-a`.
---@field square luacuda.Unary `a * a`.
---@field reciprocal luacuda.Unary `1 / a`.
---@field positive luacuda.Unary A copy.
---@field band luacuda.Binary `a & b`.
---@field bor luacuda.Binary `a | b`.
---@field bxor luacuda.Binary `a ~ b`.
---@field bnot luacuda.Unary `~a`.
---@field shl luacuda.Binary `a << b`.
---@field shr luacuda.Binary `a >> b`, a logical shift in the dtype's width.
---@field logical_and luacuda.Binary Where neither is 0.
---@field logical_or luacuda.Binary Where either is not 0.
---@field logical_xor luacuda.Binary Where just one is 0.
---@field logical_not luacuda.Unary Where it is 0.
---@field eq luacuda.Binary Where `a` equals `b`.
---@field ne luacuda.Binary Where `a` differs from `b`.
---@field lt luacuda.Binary Where `a < b`.
---@field le luacuda.Binary Where `a <= b`.
---@field gt luacuda.Binary Where `a > b`.
---@field ge luacuda.Binary Where `a >= b`.
---@field isnan luacuda.Unary Where it is NaN.
---@field isinf luacuda.Unary Where it is infinite.
---@field isfinite luacuda.Unary Where it is neither infinite nor NaN.
---@field where luacuda.Where `a` where the condition holds, and `b` elsewhere.
---@field minimum luacuda.Binary The lesser of each pair, or NaN.
---@field maximum luacuda.Binary The greater of each pair, or NaN.
---@field clip luacuda.Clip Keeps values between two limits, of which either may be nil.
---@field abs luacuda.Unary The absolute value.
---@field sqrt luacuda.Unary The square root.
---@field exp luacuda.Unary e to that power.
---@field log luacuda.Unary The natural logarithm.
---@field log1p luacuda.Unary `log(1 + a)`, accurate near 0.
---@field sin luacuda.Unary The sine.
---@field cos luacuda.Unary The cosine.
---@field tan luacuda.Unary The tangent.
---@field tanh luacuda.Unary The hyperbolic tangent.
---@field exp2 luacuda.Unary 2 to that power.
---@field expm1 luacuda.Unary `exp(a) - 1`, accurate near 0.
---@field log2 luacuda.Unary The logarithm to base 2.
---@field log10 luacuda.Unary The logarithm to base 10.
---@field logaddexp luacuda.Binary `log(exp(a) + exp(b))`, with no overflow.
---@field cbrt luacuda.Unary The cube root.
---@field hypot luacuda.Binary `sqrt(a * a + b * b)`, with no overflow.
---@field asin luacuda.Unary The inverse sine.
---@field acos luacuda.Unary The inverse cosine.
---@field atan luacuda.Unary The inverse tangent.
---@field atan2 luacuda.Binary The angle of the point whose y is `a` and whose x is `b`.
---@field sinh luacuda.Unary The hyperbolic sine.
---@field cosh luacuda.Unary The hyperbolic cosine.
---@field asinh luacuda.Unary The inverse hyperbolic sine.
---@field acosh luacuda.Unary The inverse hyperbolic cosine.
---@field atanh luacuda.Unary The inverse hyperbolic tangent.
---@field erf luacuda.Unary The error function.
---@field erfc luacuda.Unary 1 minus the error function.
---@field lgamma luacuda.Unary The logarithm of the gamma function's size.
---@field sign luacuda.Unary Gives -1, 0, 1 or NaN.
---@field signbit luacuda.Unary Where it is negative, or -0.0.
---@field copysign luacuda.Binary The size of `a` with the sign of `b`.
---@field nextafter luacuda.Binary The dtype's next value from `a` towards `b`.
---@field floor luacuda.Unary Rounds down.
---@field ceil luacuda.Unary Rounds up.
---@field round luacuda.Unary Rounds to the nearest, and halves to the even neighbour.
---@field trunc luacuda.Unary Rounds towards 0.
---@field sum luacuda.Reduction The sum: a Lua value, or with `axis`, `keepdims` or `out` an array.
---@field prod luacuda.Reduction The product.
---@field mean luacuda.Reduction The mean.
---@field var luacuda.Spread The variance.
---@field std luacuda.Spread The standard deviation.
---@field norm luacuda.RealReduction The square root of the sum of squares.
---@field min luacuda.Reduction The least value, or NaN.
---@field max luacuda.Reduction The greatest value, or NaN.
---@field argmin luacuda.PlaceOf The first place of the least value, from 1.
---@field argmax luacuda.PlaceOf The first place of the greatest value, from 1.
---@field any luacuda.Test Whether some element is not 0.
---@field all luacuda.Test Whether no element is 0.
---@field complex luacuda.MakeComplex A complex number, or with an array as either part an array.
---@field conj luacuda.Unary The complex conjugate.
---@field angle luacuda.Unary A complex number's angle, from -π to π.
--- The elements at those indexes, along `axis` or else in row-major order.
---@field take fun(a: luacuda.Array, indexes: luacuda.Indexes, options?: luacuda.AxisOptions): luacuda.Array
---@field equal fun(a: luacuda.Array, b: luacuda.Array): boolean Whether shapes and values are the same.
--- Whether `|a - b| <= atol + rtol * |b|` everywhere.
---@field allclose fun(a: luacuda.Array, b: luacuda.Array, options?: luacuda.CloseOptions): boolean
