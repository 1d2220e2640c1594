--- cu.jit: a kernel written in Lua. docs/kernels.md describes the language, and docs/design.md the compiler.
local Variants = require("luacuda.jit.variants")
local check = require("luacuda.check")
local core = require("luacuda.core")
local cuda = require("luacuda.jit.back.cuda")
local interpret = require("luacuda.jit.interpreter")
local occupancy = require("luacuda.jit.occupancy")
local printer = require("luacuda.jit.ir.printer")

local cu = core.functions

---@class luacuda.JitKernel
---@field package variants luacuda.Variants
local Kernel = { __name = "luacuda.jit" }
Kernel.__index = Kernel

---@return string
function Kernel:__tostring()
  check.arguments("tostring", check.self, self, Kernel, "a kernel")
  return self.variants:summary()
end

---@param self any
---@param config any
---@param arguments table with `n`
---@return luacuda.Form
local function read_launch(self, config, arguments)
  check.self(self, Kernel, "a kernel")
  self.variants:check_arguments(arguments)
  return check.core(core.launch_form, nil, config, table.unpack(arguments, 1, arguments.n))
end

--- For a kernel that no array places: blocks are for a GPU, if there is one.
---@param form luacuda.Form
---@return string
local function default_device(form)
  return form.block and cu.devices()[2] or "cpu"
end

---@param self luacuda.JitKernel
---@param form luacuda.Form
---@param arguments table with `n`
---@param device string? in place of the launch's
---@return luacuda.Translation
local function translate(self, form, arguments, device)
  local variants = self.variants
  return variants:translate(function()
    local program, inputs = variants:program(form), {}
    for i = 1, arguments.n do
      inputs[i] = program:add_input(arguments[i])
    end
    program:inline(variants.fn, inputs)
    program.device = device or program.device or default_device(form)
    return program
  end)
end

---@param self luacuda.JitKernel
---@param config any
---@param arguments table with `n`
local function compile_and_launch(self, config, arguments)
  local form = read_launch(self, config, arguments)
  self.variants:compile(translate(self, form, arguments), form.key)
  if not check.core(core.launch_known, self.variants.by_key, config, table.unpack(arguments, 1, arguments.n)) then
    check.fail("a captured value changes as it is read")
  end
end

---@param config table
---@param ... any
function Kernel:launch(config, ...)
  local ok, outcome = pcall(core.launch_known, getmetatable(self) == Kernel and self.variants.by_key, config, ...)
  if not ok then
    error(type(outcome) == "string" and "launch: " .. outcome or outcome, 2)
  elseif not outcome then
    check.arguments("launch", compile_and_launch, self, config, table.pack(...))
  end
end

---@param config table
---@return function
function Kernel:bind(config)
  check.arguments("bind", check.self, self, Kernel, "a kernel")
  check.arguments("bind", check.core, core.launch_form, nil, config)
  return function(...)
    return self:launch(config, ...) -- a tail call, so that errors name the caller's line
  end
end

--- Where it names no threads and no grid, the index space is the first array's shape.
---@param given table
---@param arguments table with `n`
---@return table
local function launch_config(given, arguments)
  check.options(given, "threads", "grid", "block", "device", "target")
  local config = { threads = given.threads, grid = given.grid, block = given.block, device = given.device }
  if config.threads == nil and config.grid == nil and config.block == nil then
    for i = arguments.n, 1, -1 do
      local is_live_array = cu.is_array(arguments[i]) and not core.is_freed(arguments[i])
      config.threads = is_live_array and arguments[i].shape or config.threads
    end
    config.threads = config.threads or 1
  end
  return config
end

--- Translates what a launch would, or that for another target.
---@param self luacuda.JitKernel
---@param ... any an optional configuration, and the arguments
---@return luacuda.Translation
local function translate_for_target(self, ...)
  local given = type((...)) == "table" and (...) or nil
  local arguments = table.pack(select(given and 2 or 1, ...))
  local target = given and given.target
  check.that(target == nil or target == "cpu" or target == "cuda", "target", "'cpu' or 'cuda'", target)
  return translate(self, read_launch(self, launch_config(given or {}, arguments), arguments), arguments, target)
end

--- Takes what `launch` takes.
---@param ... any
---@return string
function Kernel:source(...)
  return check.arguments("source", translate_for_target, self, ...).source
end

--- The same, for what the back end was given.
---@param ... any
---@return string
function Kernel:ir(...)
  return printer(check.arguments("ir", translate_for_target, self, ...).program.ir)
end

---@param self luacuda.JitKernel
---@param ... any
---@return table
local function describe(self, ...)
  local translation = translate_for_target(self, ...)
  local program = translation.program
  if program.device == "cpu" then
    return { shared = translation.usage.shared, lanes = translation.lanes, scalar_because = translation.scalar_because }
  end
  local kernel = self.variants:compile(translation)
  local share = check.core(occupancy, kernel, cuda.threads_in_block(program.form))
  return { registers = kernel.registers, shared = kernel.shared, spills = kernel.spills, occupancy = share }
end

--- Takes what `source` takes.
---@param ... any
---@return table
function Kernel:describe(...)
  local description = check.arguments("describe", describe, self, ...)
  return description -- a tail call would lose the caller's line
end

---@param config table
---@param ... any
function Kernel:interpret(config, ...)
  local arguments = table.pack(...)
  local form = check.arguments("interpret", read_launch, self, config, arguments)
  if form.block then
    check.arguments("interpret", check.library, "coroutine", "create", "resume", "status", "yield")
  end
  interpret(self.variants.fn, form, arguments)
end

---@param fn function
---@param options luacuda.JitOptions?
---@return luacuda.JitKernel
return function(fn, options)
  local variants = check.arguments("jit", Variants.new, fn, options)
  return setmetatable({ variants = variants }, Kernel)
end
