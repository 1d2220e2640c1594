---@meta _
-- Compiled functions, your own kernels, streams and graphs.

---@class luacuda.Compiled
---@overload fun(...: any): ...
--- Calls the function, and reports the kernels that it ran.
---@field explain fun(self: luacuda.Compiled, ...: any): luacuda.Report

---@class luacuda.SourceOptions
---@field defines? table<string, number|boolean|string> macros
---@field options? string[] for the compiler

---@class luacuda.FunctionOptions: luacuda.SourceOptions
---@field library? string a shared library that has the function, which the source then only declares

--- A table stands for a struct, and a string for the bytes of one whose fields cannot be read.
---@alias luacuda.Argument luacuda.Input|table|string

---@class luacuda.JitOptions
---@field check? boolean false drops the index checks
---@field fma? boolean true allows fused multiply-adds
---@field lanes? boolean turns the CPU's vectors on or off
---@field name? string for profiles

---@class luacuda.Launch
---@field threads? luacuda.Shape how many in all, in place of `grid`
---@field grid? luacuda.Shape how many blocks
---@field block? luacuda.Shape how many threads in each
---@field device? luacuda.Device for a kernel that no array places

---@class luacuda.CudaLaunch: luacuda.Launch
---@field shared? number bytes of dynamic shared memory
---@field copy? boolean uploads host arrays, and downloads those that the kernel may write

---@class luacuda.TargetLaunch: luacuda.Launch
---@field target? "cpu"|"cuda" what to compile for; "cuda" needs no GPU

---@class luacuda.Kernel
---@field name string
---@field registers integer for each thread
---@field shared integer bytes of static shared memory
---@field spills integer bytes of local memory
---@field launch fun(self: luacuda.Kernel, config: luacuda.CudaLaunch, ...: luacuda.Argument) Queues the kernel.
--- A function that launches with that configuration.
---@field bind fun(self: luacuda.Kernel, config: luacuda.CudaLaunch): fun(...: luacuda.Argument)
--- An array over a `__constant__` or `__device__` variable.
---@field global fun(self: luacuda.Kernel, name: string, dtype?: luacuda.Dtype, device?: luacuda.Device): luacuda.Array

---@class luacuda.Description
---@field shared integer bytes of shared memory
---@field lanes? integer on the CPU, how many indexes run together
---@field scalar_because? string why only one does
---@field registers? integer on a GPU, for each thread
---@field spills? integer on a GPU, bytes of local memory
---@field occupancy? number on a GPU, the share of its threads that the blocks can fill

---@alias luacuda.Listing
---| fun(self: luacuda.JitKernel, config: luacuda.TargetLaunch, ...: luacuda.Input): string
---| fun(self: luacuda.JitKernel, ...: luacuda.Input): string

---@alias luacuda.Describe
---| fun(self: luacuda.JitKernel, config: luacuda.TargetLaunch, ...: luacuda.Input): luacuda.Description
---| fun(self: luacuda.JitKernel, ...: luacuda.Input): luacuda.Description

---@class luacuda.JitKernel
---@field launch fun(self: luacuda.JitKernel, config: luacuda.Launch, ...: luacuda.Input) Runs it once an index.
--- A function that launches with that configuration.
---@field bind fun(self: luacuda.JitKernel, config: luacuda.Launch): fun(...: luacuda.Input)
---@field interpret fun(self: luacuda.JitKernel, config: luacuda.Launch, ...: luacuda.Input) Runs it in plain Lua.
---@field source luacuda.Listing The C or CUDA that a launch would compile.
---@field ir luacuda.Listing The checks and loads that are left after optimising.
---@field describe luacuda.Describe Its lanes on the CPU, or its registers and occupancy on a GPU.

---@class luacuda.Stream
---@field device luacuda.Device
--- Queues the work of `fn` on this stream, and returns its results.
---@field run fun(self: luacuda.Stream, fn: luacuda.Callable, ...: any): ...
---@field sync fun(self: luacuda.Stream) Waits for the stream's work.

---@class luacuda.Graph
---@overload fun(): ...
---@field free fun(self: luacuda.Graph) Releases the graph and its arrays now.

---@alias luacuda.CFunction fun(...: luacuda.Argument): any
---@alias luacuda.Fused fun(...: luacuda.Input|luacuda.OutOptions): luacuda.Array
---@alias luacuda.Atomic fun(a: luacuda.Array, ...: luacuda.Scalar): number|any
---@alias luacuda.Xyz fun(): integer, integer, integer
---@alias luacuda.Scratch fun(shape: luacuda.Shape, dtype?: luacuda.Dtype): luacuda.Array

---@class luacuda
---@field compile fun(fn: luacuda.Callable): luacuda.Compiled The same function, with its array operations fused.
---@field kernel fun(source: string, name: string, options?: luacuda.SourceOptions): luacuda.Kernel Compiles CUDA C++.
---@field jit fun(fn: function, options?: luacuda.JitOptions): luacuda.JitKernel A kernel written in Lua.
--- An elementwise function of arrays, from a function of numbers.
---@field fuse fun(fn: function, options?: luacuda.JitOptions): luacuda.Fused
--- Compiles a C function for the CPU.
---@field cfunction fun(source: string, name: string, options?: luacuda.FunctionOptions): luacuda.CFunction
---@field precompile fun(architecture?: string): integer Compiles all built-in GPU kernels, and counts them.
---@field stream fun(device?: luacuda.Device): luacuda.Stream A queue of work, by default on `cu.gpu()`.
---@field capture fun(fn: luacuda.Callable, ...: any): luacuda.Graph Records the operations of `fn`, to replay.
--- In a kernel: the thread's index along each axis, from 1.
---@field index fun(): integer, integer, integer, ...: integer
---@field atomic_add luacuda.Atomic In a kernel: takes indexes and a value to add, and gives the old element.
---@field atomic_min luacuda.Atomic In a kernel: keeps the lesser, and gives the old element.
---@field atomic_max luacuda.Atomic In a kernel: keeps the greater, and gives the old element.
---@field atomic_exchange luacuda.Atomic In a kernel: stores the value, and gives the old element.
---@field atomic_compare_exchange luacuda.Atomic In a kernel: takes indexes, the expected element and its new value.
---@field public private luacuda.Scratch In a kernel: an array of zeros that is the thread's own.
---@field shared luacuda.Scratch In a kernel: an array that the block's threads share.
---@field thread_index luacuda.Xyz In a kernel: the thread's place in its block, from 1.
---@field block_index luacuda.Xyz In a kernel: the block's place in the grid, from 1.
---@field block_size luacuda.Xyz In a kernel: the block's extents.
---@field grid_size luacuda.Xyz In a kernel: the grid's extents.
---@field barrier fun() In a kernel: waits for the block's other threads.
---@field block_sum fun(x: luacuda.Number): number|any In a kernel: the sum over the block.
---@field block_min fun(x: number): number In a kernel: the least over the block.
---@field block_max fun(x: number): number In a kernel: the greatest over the block.
