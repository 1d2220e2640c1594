---@meta luacuda
-- luacuda's types, for lua-language-server. These files are never loaded, and follow the reference's topics.
--
-- A whole float serves wherever an integer is wanted, so such parameters are `number`.
-- A result whose kind depends on a dtype or an option is `T|any`: it completes as a T, and passes for anything.

---@alias luacuda.IntegerDtype "int8"|"int16"|"int32"|"int64"|"uint8"|"uint16"|"uint32"|"uint64"
---@alias luacuda.FloatDtype "float16"|"bfloat16"|"float32"|"float64"
---@alias luacuda.Dtype "bool"|luacuda.IntegerDtype|luacuda.FloatDtype|"complex64"|"complex128"
---@alias luacuda.Device "cpu"|"cuda"|"cuda:0"|string

---@alias luacuda.Shape number|number[]
---@alias luacuda.Axes number|number[]
---@alias luacuda.Scalar number|boolean|luacuda.Complex
---@alias luacuda.Input luacuda.Array|luacuda.Scalar
---@alias luacuda.Values luacuda.Input|table
---@alias luacuda.Indexes luacuda.Array|table|number
---@alias luacuda.Callable function|luacuda.Compiled|luacuda.Graph|table

---@class luacuda.OutOptions
---@field out? luacuda.Array where to write the result

---@class luacuda.AxisOptions: luacuda.OutOptions
---@field axis? number from 1, or from -1 at the end

---@class luacuda.AxesOptions: luacuda.OutOptions
---@field axis? luacuda.Axes one or a list

---@class luacuda.Hardware
---@field device luacuda.Device
---@field name string
---@field memory integer bytes
---@field cache integer bytes
---@field cores integer or a GPU's multiprocessors
---@field float64_slowdown? integer how many times slower a GPU's float64 arithmetic is than its float32
---@field arch string such as "sm_90"

---@class luacuda.Info
---@field cpu string its name
---@field memory integer bytes
---@field threads integer
---@field vector string the vector instructions in use
---@field vector_levels string those that were built
---@field openblas string its version
---@field openblas_core? string the kernels that OpenBLAS chose
---@field gpus luacuda.Hardware[]
---@field no_gpu? string why there is none
---@field toolkit? string the CUDA Toolkit's version
---@field driver? string its version
---@field overrides? string environment variables that change cuBLAS's results
---@field warning? string why the CPU's figures would mislead
---@field kernel_cache? string the folder of compiled kernels

---@class luacuda.Memory
---@field live integer bytes in arrays
---@field cached integer bytes kept for reuse
---@field peak integer the most that was live

--- The functions whose first argument is an array: `cu.sum(a)` is also `a:sum()`.
---@class luacuda.Methods

--- Arrays on the CPU and on NVIDIA GPUs.
---@class luacuda: luacuda.Methods
---@field version string The release, such as "1.0.0".
---@field devices fun(): luacuda.Device[] "cpu" and each GPU.
---@field gpu fun(): luacuda.Device? "cuda:0", or nil.
---@field info fun(): luacuda.Info The machine and the libraries in use.
---@field sync fun(device?: luacuda.Device) Waits for queued work, by default on all devices.
---@field memory fun(device?: luacuda.Device): luacuda.Memory Bytes in use, by default on all devices.
---@field trim fun(device?: luacuda.Device) Gives cached memory back.
---@field threads fun(n?: number): integer Gets or sets how many CPU threads work uses.
local cu = {}

return cu
