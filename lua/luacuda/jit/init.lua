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

local MOST_DIMENSIONS = 8

---@class luacuda.JitKernel
---@field package variants luacuda.Variants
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
  local form = not ndim and "grid" or device == "cpu" and "cpu" or "gpu"
  local entry = runtime.ENTRIES[form]:gsub("%$body", { ["$body"] = body })
  return program:variant(device, ndim or 0, entry, ndim and 1 or 0)
end

---@param self any
---@param config any
---@return integer? ndim nil for a grid
local function read_config(self, config)
  check.self(self, Kernel, "a kernel")
  check.that(type(config) == "table", "the configuration", "a table such as {threads = a.shape}", config)
  check.options(config, "threads", "grid", "block", "device")
  local threads = config.threads
  if (threads == nil) == (config.grid == nil and config.block == nil) then
    check.fail("a launch takes either {threads = ...} or {grid = ..., block = ...}")
  end
  local ndim = type(threads) == "table" and rawlen(threads) or threads ~= nil and 1 or nil
  if ndim and ndim > MOST_DIMENSIONS then
    check.fail("threads has %d entries, but an index space has at most %d dimensions", ndim, MOST_DIMENSIONS)
  end
  return ndim
end

--- Also appends the captured values to `arguments`.
---@param self luacuda.JitKernel
---@param config any
---@param arguments table
---@return luacuda.Variant
---@return integer count
local function choose_variant(self, config, arguments)
  local ndim = read_config(self, config)
  local key, device = self.variants:describe(arguments, ndim)
  if not device or config.device then
    local named = check.core(core.functions.empty, 0, { device = config.device or not ndim and "cuda" or "cpu" }).device
    check.that(not device or device == named, "device", "where the arrays are (see to_device)", config.device)
    key, device = device and key or key .. named, named
  end
  if not ndim and device == "cpu" then
    check.fail("{grid = ..., block = ...} needs arrays on a GPU; on the cpu use {threads = ...} or k:interpret")
  end
  return self.variants:find(key, arguments, translate, device, ndim)
end

---@param self luacuda.JitKernel
---@param config any
---@param arguments table
local function launch(self, config, arguments)
  local variant, count = choose_variant(self, config, arguments)
  self.variants:launch(variant, config.threads or config, table.unpack(arguments, 1, count))
end

---@param config table
---@param ... any
function Kernel:launch(config, ...)
  local ok, outcome = pcall(core.launch_known, getmetatable(self) == Kernel and self.variants.by_key, config, ...)
  if not ok then
    error(type(outcome) == "string" and "launch: " .. outcome or outcome, 2)
  elseif not outcome then
    check.arguments("launch", launch, self, config, table.pack(...))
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
    local is_live_array = core.functions.is_array(arguments[i]) and not core.is_freed(arguments[i])
    config = config or is_live_array and { threads = arguments[i].shape } or nil
  end
  return check.arguments("source", choose_variant, self, config or { threads = 1 }, arguments).source
end

---@param config table
---@param ... any
function Kernel:interpret(config, ...)
  local arguments = table.pack(...)
  local plan = check.arguments("interpret", function()
    local ndim = read_config(self, config)
    self.variants:describe(arguments)
    if ndim then
      return { space = check.core(core.functions.broadcast_to, core.functions.empty({}), config.threads).shape }
    end
    check.library("coroutine", "create", "resume", "status", "yield")
    return check.core(core.plan_grid, nil, { grid = config.grid, block = config.block })
  end)
  if plan.space then
    interpret.run(self.variants.fn, plan.space, arguments)
  else
    interpret.run_grid(self.variants.fn, plan.grid, plan.block, arguments)
  end
end

---@param fn function
---@param options { check: boolean?, fma: boolean? }?
---@return luacuda.JitKernel
return function(fn, options)
  local variants = check.arguments("jit", Variants.new, fn, options)
  return setmetatable({ variants = variants }, Kernel)
end
