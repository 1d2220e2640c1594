---@meta luacuda.core
--- The types of the C module, for editors and lua-language-server. This file is never loaded.

---@class luacuda.Array
---@field shape integer[]
---@field ndim integer
---@field size integer
---@field nbytes integer
---@field dtype string
---@field device string
---@field T luacuda.Array
---@field contiguous boolean
---@field pinned boolean
---@field [integer] any an element, or a view
---@field [string] function the functions whose first argument is an array

---@class luacuda.Kernel
---@field name string
---@field registers integer
---@field shared integer
---@field launch fun(self: luacuda.Kernel, config: table, ...: any)
---@field bind fun(self: luacuda.Kernel, config: table): function

---@class luacuda.Hardware
---@field device string
---@field name string
---@field memory integer
---@field cache integer
---@field cores integer
---@field arch string

---@class luacuda.Event
---@field phase string
---@field name string
---@field device string
---@field dtype string? of a product
---@field bytes number
---@field operations number
---@field start number
---@field host number
---@field busy number

---@class luacuda.core
---@field functions table<string, function> what `cu` takes as it is
---@field methods table<string, function>
---@field metatable table
---@field add_history fun(line: string?)
---@field catch_interrupts fun()
---@field make_folder fun(path: string, mode: integer)
---@field read_line fun(prompt: string, complete: fun(word: string): string[]): string|false|nil
---@field trace fun(fn: function): luacuda.Event[], number
---@field check_measurable fun()
---@field narrowest_read fun(): string
---@field bind_native fun(kernel: luacuda.Kernel): function
---@field gather fun(variant: luacuda.Variant): boolean, ...
---@field launch_generated fun(variant: luacuda.Variant, space: any, ...)
---@field launch_known fun(by_key: any, config: any, ...): boolean?
---@field running fun(): thread
---@field read_capture fun(from: function|table, key: any): any
---@field native fun(source: string, name: string, ...: string): luacuda.Kernel
---@field signature fun(...): string?, string?
---@field overlap fun(a: luacuda.Array, b: luacuda.Array): boolean
---@field check_options fun(options: any, ...: string)
---@field counters fun(): table<string, integer> totals by name, and jobs by device
---@field encode_png fun(pixels: luacuda.Array): string
---@field facts fun(): table
---@field hardware fun(device: string): luacuda.Hardware
---@field is_freed fun(array: luacuda.Array): boolean
---@field kernel fun(source: string, name: string, ...: string): luacuda.Kernel
---@field meter fun(fn: function): number, integer
---@field precompile_sample fun(architecture: string): integer
---@field terminal_size fun(descriptor: integer): integer?, integer?
---@field write_file fun(path: string, text: string, more: luacuda.Array?)
local core = {}

return core
