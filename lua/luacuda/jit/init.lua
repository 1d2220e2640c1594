--- cu.jit: a kernel written in Lua. docs/kernels.md describes the language.
---
--- bytecode.lua reads the function; infer.lua finds its types, asking step.lua what each instruction
--- does; emit.lua writes it as C; program.lua joins its functions to runtime.lua's text.
local Program = require("luacuda.jit.program")
local Variants = require("luacuda.jit.variants")
local check = require("luacuda.check")
local core = require("luacuda.core")
local interpret = require("luacuda.jit.interpret")
local runtime = require("luacuda.jit.runtime")

---@class luacuda.JitKernel
---@field private variants luacuda.Variants
---@field private parameters integer
---@field private recent table<string, { variant: luacuda.Variant, device: string }> by quick_key
local Kernel = { __name = "luacuda.jit" }
Kernel.__index = Kernel

---@param variants luacuda.Variants
---@param arguments table
---@param device string
---@param ndim integer? nil for a grid
---@return luacuda.Variant
local function translate(variants, arguments, device, ndim)
  local program, values = Program.new({ checked = variants.checked, rank = ndim or 3, in_grid = not ndim }), {}
  for i = 1, arguments.n do
    values[i] = program:add_input(arguments[i])
  end
  local _, body = program:call(variants.fn, values)
  local entry =
    runtime.ENTRIES[not ndim and "grid" or device == "cpu" and "cpu" or "gpu"]:gsub("%$body", { ["$body"] = body })
  return { program = program, source = program:source(device, ndim or 0, entry), mask = program:written_mask() }
end

---@param self any
---@param config any
---@return integer? ndim nil for a grid
local function read_config(self, config)
  check.that(getmetatable(self) == Kernel, "argument 1", "a kernel (call its methods with a colon)", self)
  check.that(type(config) == "table", "the configuration", "a table such as {threads = a.shape}", config)
  if config.threads == nil or next(config, next(config)) then
    check.options(config, "threads", "grid", "block", "device")
    if (config.threads == nil) == (config.grid == nil and config.block == nil) then
      check.fail("a launch takes either {threads = ...} or {grid = ..., block = ...}")
    end
  end
  return type(config.threads) == "table" and #config.threads or config.threads ~= nil and 1 or nil
end

--- Also appends the captured values to `arguments`.
---@private
---@param config any
---@param arguments table
---@return luacuda.Variant
---@return integer count
---@return string device
function Kernel:variant(config, arguments)
  local ndim = read_config(self, config)
  local key, device = Variants.describe(arguments, self.parameters)
  if not device or config.device then
    local named =
      check.core(core.functions.empty, 0, { device = config.device or not ndim and "cuda" or "cpu" }).device
    check.that(not device or device == named, "device", "where the arrays are (see to_device)", config.device)
    device = named
  end
  if not ndim and device == "cpu" then
    check.fail("{grid = ..., block = ...} needs arrays on a GPU; on the cpu use {threads = ...}")
  end
  key = device .. (ndim or "") .. key
  local variant,
    count = self.variants:find(key, arguments, arguments.n, translate, self.variants, arguments, device, ndim)
  return variant, count, device
end

--- The key of a launch that needs only its arguments' types to be known again: {threads = ...} alone.
---@param config any
---@param ... any
---@return string?
local function quick_key(config, ...)
  local threads = type(config) == "table" and not next(config, next(config)) and config.threads
  return threads and core.signature(...) .. (type(threads) == "table" and #threads or 1) or nil
end

---@private
---@param config any
---@param arguments table
---@param key string?
function Kernel:launch_checked(config, arguments, key)
  local variant, count, device = Kernel.variant(self, config, arguments)
  local kernel, share = self.variants:kernel(variant, device), config.threads and 1 or 0
  check.core(core.launch_generated, kernel, config.threads or config, device, share, variant.mask,
    table.unpack(arguments, 1, count))
  if key then
    self.recent[key] = { variant = variant, device = device }
  end
end

--- Repeats an earlier launch's choices. False if there is none, or if what it captured has changed.
---@param recent { variant: luacuda.Variant, device: string }?
---@param threads any
---@param arguments table
---@return boolean? launched
local function launch_again(recent, threads, arguments)
  local variant = recent and recent.variant
  local count = variant and Variants.gather(variant, arguments, arguments.n)
  if not (recent and variant and count) then
    return false
  end
  local ok, problem = pcall(core.launch_generated, variant.kernel, threads, recent.device, 1, variant.mask,
    table.unpack(arguments, 1, count))
  return ok or error("launch: " .. problem, 3)
end

---@param config table
---@param ... any
function Kernel:launch(config, ...)
  local key, arguments = getmetatable(self) == Kernel and quick_key(config, ...) or nil, table.pack(...)
  if not (key and launch_again(self.recent[key], config.threads, arguments)) then
    check.arguments("launch", Kernel.launch_checked, self, config, arguments, key)
  end
end

---@param config table
---@return function
function Kernel:bind(config)
  check.arguments("bind", read_config, self, config)
  return function(...)
    return self:launch(config, ...) -- a tail call, so that errors name the caller's line
  end
end

--- Takes what `launch` takes. With no configuration, the index space is the first array's shape.
---@param ... any
---@return string
function Kernel:source(...)
  local arguments = table.pack(...)
  local config = type(arguments[1]) == "table" and table.remove(arguments, 1) or nil
  arguments.n = arguments.n - (config and 1 or 0)
  for i = 1, arguments.n do
    config = config or core.functions.is_array(arguments[i]) and { threads = arguments[i].shape } or nil
  end
  return check.arguments("source", Kernel.variant, self, config or { threads = 1 }, arguments).source
end

---@param config table
---@param ... any
function Kernel:interpret(config, ...)
  local arguments = table.pack(...)
  local space = check.arguments("interpret", function()
    check.that(read_config(self, config), "the configuration", "{threads = ...}", config)
    Variants.describe(arguments, self.parameters)
    return check.core(core.functions.broadcast_to, core.functions.empty({}), config.threads).shape
  end)
  interpret.run(self.variants.fn, space, arguments)
end

---@param fn function
---@param options { check: boolean?, fma: boolean? }?
---@return luacuda.JitKernel
return function(fn, options)
  local variants = check.arguments("jit", Variants.new, fn, options)
  return setmetatable({ variants = variants, recent = {}, parameters = debug.getinfo(fn, "u").nparams }, Kernel)
end
