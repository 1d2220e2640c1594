--- A function's compilations: one for each kind of launch, signature, and set of captured functions.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions
local is_array = cu.is_array

local MOST_KEPT = 8 -- for one key

--- csrc/ops/jit/bind.c reads these fields too.
---@class luacuda.Variant
---@field source string
---@field checks any[] its captures, laid out for that file
---@field device string
---@field share integer how many indexes a GPU's thread does; 0 for a grid
---@field mask integer a bit for each input that may be written
---@field kernel luacuda.Kernel?
---@field dtype string? of a fused function's result

---@class luacuda.Variants
---@field fn function
---@field parameters integer
---@field checked boolean
---@field private fma boolean
---@field by_key table<string, luacuda.Variant[]>
local Variants = {}
Variants.__index = Variants

---@param fn any
---@param options any
---@return luacuda.Variants
function Variants.new(fn, options)
  check.library("debug", "getinfo", "getupvalue")
  check.library("string", "dump")
  local about = type(fn) == "function" and debug.getinfo(fn, "Su")
  check.that(about and about.what ~= "C", "argument 1", "a function written in Lua", fn)
  options = check.options(options, "check", "fma")
  for name, value in pairs(options) do
    check.that(type(value) == "boolean", name, "true or false", value)
  end
  return setmetatable({
    fn = fn,
    parameters = about and about.nparams,
    checked = options.check ~= false,
    fma = options.fma or false,
    by_key = {},
  }, Variants)
end

--- Fails unless a kernel can take the value.
---@param value any
---@param what string
function Variants.check_passable(value, what)
  if is_array(value) and core.is_freed(value) then
    check.fail("%s has been freed", what)
  elseif cu.is_complex(value) or is_array(value) and not core.signature(value) then
    check.fail("%s is complex, and a kernel in Lua takes real values (pass .real and .imag)", what)
  end
  check.that(core.signature(value), what, "an array, a number or a boolean", value)
end

--- The key of the variants for these arguments, and their device if any is an array.
---@param arguments table with `n`
---@param ndim integer? the index space's; nil for a grid
---@return string
---@return string?
function Variants:describe(arguments, ndim)
  local count = self.parameters
  if arguments.n ~= count then
    check.fail("the function takes %d argument%s, got %d", count, count == 1 and "" or "s", arguments.n)
  end
  local key, device = core.variant_key(ndim, table.unpack(arguments, 1, count))
  if key then
    return key, device
  end
  for i = 1, count do
    Variants.check_passable(arguments[i], "argument " .. i)
  end
  return check.fail("too many arguments: the function takes %d", count)
end

--- Appends what the variant captures, if that is still as it was compiled.
---@param variant luacuda.Variant
---@param passed table with `n`
---@return integer? count
local function gather(variant, passed)
  local found = table.pack(core.gather(variant))
  table.move(found, 2, found.n, passed.n + 1, passed)
  return found[1] and passed.n + found.n - 1 or nil
end

--- The variant for this kind of launch and signature, made by `translate` if need be.
---@param key string
---@param passed table the arguments, which its captures then follow
---@param translate fun(variants: luacuda.Variants, passed: table, ...): luacuda.Variant
---@param ... any for `translate`
---@return luacuda.Variant
---@return integer count
function Variants:find(key, passed, translate, ...)
  local known = self.by_key[key] or {}
  for i = 1, #known do
    local count = gather(known[i], passed)
    if count then
      return known[i], count
    end
  end
  local variant = translate(self, passed, ...)
  self.by_key[key] = { variant, table.unpack(known, 1, math.min(#known, MOST_KEPT - 1)) }
  return variant, gather(variant, passed) or check.fail("a captured value changes as it is read")
end

--- Compiles the variant if need be.
---@param variant luacuda.Variant
---@param space any its index space, or a table with grid and block
---@param ... any all that it passes
function Variants:launch(variant, space, ...)
  if not variant.kernel then
    local compile, fusing = core.kernel, "--fmad=" .. tostring(self.fma)
    if variant.device == "cpu" then
      compile, fusing = core.native, "-ffp-contract=" .. (self.fma and "fast" or "off")
    end
    variant.kernel = check.core(compile, variant.source, "lua_kernel", "-w", fusing)
  end
  check.core(core.launch_generated, variant, space, ...)
end

return Variants
