---@meta _
-- Making arrays, an array's fields and views, and transfers.

---@class luacuda.Array: luacuda.Methods
---@field shape integer[] The extent of each axis.
---@field ndim integer The number of axes.
---@field size integer The number of elements.
---@field nbytes integer The elements' size in bytes.
---@field dtype luacuda.Dtype The elements' type.
---@field device luacuda.Device Where the elements are.
---@field contiguous boolean Whether the elements lie in row-major order with no gaps.
---@field pinned boolean Whether the memory is page-locked.
---@field T luacuda.Array A view with the axes reversed.
---@field real luacuda.Array|any A view of the real parts, which can be assigned to.
---@field imag luacuda.Array|any A view of the imaginary parts, which can be assigned to.
---@field [number] luacuda.Array|any An element, or a view if axes are left over.
---@field [luacuda.Array|table] luacuda.Array|any A copy of what a mask or indexes select.
---@operator len: integer
---@operator unm: luacuda.Array
---@operator bnot: luacuda.Array
---@operator add(luacuda.Input): luacuda.Array
---@operator sub(luacuda.Input): luacuda.Array
---@operator mul(luacuda.Input): luacuda.Array
---@operator div(luacuda.Input): luacuda.Array
---@operator idiv(luacuda.Input): luacuda.Array
---@operator mod(luacuda.Input): luacuda.Array
---@operator pow(luacuda.Input): luacuda.Array
---@operator band(luacuda.Input): luacuda.Array
---@operator bor(luacuda.Input): luacuda.Array
---@operator bxor(luacuda.Input): luacuda.Array
---@operator shl(luacuda.Input): luacuda.Array
---@operator shr(luacuda.Input): luacuda.Array

---@class luacuda.CopyOptions: luacuda.OutOptions
---@field pinned? boolean true page-locks CPU memory at once, and false never does

---@class luacuda.NewOptions: luacuda.CopyOptions
---@field dtype? luacuda.Dtype
---@field device? luacuda.Device
---@field like? luacuda.Array gives the dtype and the device

---@class luacuda.EyeOptions: luacuda.NewOptions
---@field k? number the diagonal; positive ones lie above the main one

---@class luacuda.LinspaceOptions: luacuda.NewOptions
---@field endpoint? boolean false stops one step short of `last`

---@class luacuda.RandomOptions: luacuda.NewOptions
---@field seed? number seeds this call alone

---@class luacuda.MandelbrotOptions: luacuda.OutOptions
---@field device? luacuda.Device
---@field region? number[] {xmin, xmax, ymin, ymax}
---@field precision? "float64"|"float32"
---@field method? "fast"|"plain" "fast" skips pixels that provably never escape

---@class luacuda.ToDeviceOptions: luacuda.NewOptions
---@field async? boolean true returns at once

---@class luacuda.ToHostOptions: luacuda.CopyOptions
---@field dtype? luacuda.Dtype
---@field async? boolean true returns at once

---@alias luacuda.Constructor fun(shape: luacuda.Shape, options?: luacuda.NewOptions): luacuda.Array
---@alias luacuda.Draws fun(shape: luacuda.Shape, options?: luacuda.RandomOptions): luacuda.Array

---@alias luacuda.Eye
---| fun(n: number, options?: luacuda.EyeOptions): luacuda.Array
---| fun(n: number, columns: number?, options?: luacuda.EyeOptions): luacuda.Array

---@alias luacuda.Steps
---| fun(first: number, last: number, options?: luacuda.NewOptions): luacuda.Array
---| fun(first: number, last: number, step: number?, options?: luacuda.NewOptions): luacuda.Array

---@alias luacuda.Number number|luacuda.Complex
---@alias luacuda.Linspace
---| fun(first: luacuda.Number, last: luacuda.Number, count: number, options?: luacuda.LinspaceOptions): luacuda.Array

---@alias luacuda.Slice
---| fun(a: luacuda.Array, axis: number, first: number, last: number, step?: number): luacuda.Array
---| fun(a: luacuda.Array, ranges: number[][]): luacuda.Array

---@alias luacuda.ToDevice
---| fun(a: luacuda.Array|table, options?: luacuda.ToDeviceOptions): luacuda.Array
---| fun(a: luacuda.Array|table, device: luacuda.Device?, options?: luacuda.ToDeviceOptions): luacuda.Array

---@class luacuda
--- An array from a nested table, a lone value or another array.
---@field array fun(values: luacuda.Values, options?: luacuda.NewOptions): luacuda.Array
---@field is_array fun(value: any): boolean Whether it is an array.
---@field empty luacuda.Constructor An array with no particular values.
---@field zeros luacuda.Constructor An array of zeros.
---@field ones luacuda.Constructor An array of ones.
--- An array of one value.
---@field full fun(shape: luacuda.Shape, value: luacuda.Scalar, options?: luacuda.NewOptions): luacuda.Array
---@field eye luacuda.Eye A matrix with ones on a diagonal.
---@field range luacuda.Steps The values of that Lua `for` loop.
---@field linspace luacuda.Linspace Evenly spaced values, with both ends.
---@field rand luacuda.Draws Uniform numbers in [0, 1).
---@field randn luacuda.Draws Standard normal numbers.
--- Uniform integers, with both ends included.
---@field randint fun(low: number, high: number, shape: luacuda.Shape, options?: luacuda.RandomOptions): luacuda.Array
---@field seed fun(n: number) Seeds the random numbers of every device.
--- An array from raw row-major bytes.
---@field frombytes fun(bytes: string, shape: luacuda.Shape, options?: luacuda.NewOptions): luacuda.Array
--- An int32 picture of the Mandelbrot set.
---@field mandelbrot fun(size: luacuda.Shape, iterations: number, options?: luacuda.MandelbrotOptions): luacuda.Array

---@class luacuda.Methods
---@field tobytes fun(a: luacuda.Array): string Raw row-major bytes.
---@field get fun(a: luacuda.Array, ...: number): luacuda.Array|any An element, or a view if axes are left over.
---@field set fun(a: luacuda.Array, ...: luacuda.Values): luacuda.Array Takes indexes and a value, and returns `a`.
---@field item fun(a: luacuda.Array): number|any The only element.
---@field totable fun(a: luacuda.Array): table|any Nested tables, or a 0-d array's element.
---@field transpose fun(a: luacuda.Array, axes?: luacuda.Axes): luacuda.Array A view with the axes reordered.
---@field select fun(a: luacuda.Array, axis: number, i: number): luacuda.Array A view of one place along an axis.
---@field squeeze fun(a: luacuda.Array, axis?: number): luacuda.Array A view without axes of extent 1.
---@field unsqueeze fun(a: luacuda.Array, axis: number): luacuda.Array A view with a new axis of extent 1.
---@field broadcast_to fun(a: luacuda.Array, shape: luacuda.Shape): luacuda.Array A read-only view of that shape.
---@field slice luacuda.Slice A view of a range along one axis or several, with both ends included.
---@field reshape fun(a: luacuda.Array, shape: luacuda.Shape): luacuda.Array A view where one exists, else a copy.
---@field assign fun(a: luacuda.Array, values: luacuda.Values): luacuda.Array Broadcasts into `a`, and returns it.
---@field fill fun(a: luacuda.Array, value: luacuda.Scalar): luacuda.Array Sets every element, and returns `a`.
---@field copy fun(a: luacuda.Array, options?: luacuda.CopyOptions): luacuda.Array A contiguous copy.
--- A contiguous copy in that dtype.
---@field astype fun(a: luacuda.Array, dtype: luacuda.Dtype, options?: luacuda.OutOptions): luacuda.Array
---@field free fun(a: luacuda.Array) Releases the memory now.
---@field to_device luacuda.ToDevice A copy on a device, by default `cu.gpu()`.
---@field copy_to_host fun(a: luacuda.Array, options?: luacuda.ToHostOptions): luacuda.Array A copy on the CPU.
