--- A function's compilations: one for each kind of launch, signature, and set of captured functions.
local Program = require("luacuda.jit.program")
local check = require("luacuda.check")
local core = require("luacuda.core")

local is_array, signature, read = core.functions.is_array, Program.signature, Program.read

---@class luacuda.Variant
---@field program luacuda.Program
---@field source string
---@field mask integer
---@field kernel luacuda.Kernel?
---@field dtype string? of a fused function's result

---@class luacuda.Variants
---@field fn function
---@field checked boolean
---@field private fma boolean
---@field private by_key table<string, luacuda.Variant[]>
local Variants = {}
Variants.__index = Variants

---@param fn any
---@param options any
---@return luacuda.Variants
function Variants.new(fn, options)
  check.that(type(fn) == "function" and debug.getinfo(fn, "S").what ~= "C", "argument 1", "a function written in Lua",
    fn)
  options = check.options(options, "check", "fma")
  for name, value in pairs(options) do
    check.that(type(value) == "boolean", name, "true or false", value)
  end
  return setmetatable({ fn = fn, checked = options.check ~= false, fma = options.fma or false, by_key = {} }, Variants)
end

--- The arguments' signature, and their device if any is an array.
---@param arguments table with `n`
---@param count integer how many the function takes
---@return string
---@return string?
function Variants.describe(arguments, count)
  if arguments.n ~= count then
    check.fail("the function takes %d argument%s, got %d", count, count == 1 and "" or "s", arguments.n)
  end
  local key, device = "", nil
  for i = 1, count do
    local argument = arguments[i]
    if is_array(argument) and core.is_freed(argument) then
      check.fail("argument %d has been freed", i)
    end
    key = key .. " "
      .. (signature(argument) or check.that(false, "argument " .. i, "an array, a number or a boolean", argument))
    device = device or is_array(argument) and argument.device or nil
  end
  return key, device
end

--- Appends what the variant captures, and says whether that is still as it was compiled.
---@param variant luacuda.Variant
---@param passed any[]
---@param count integer how many are there already
---@return integer? count
function Variants.gather(variant, passed, count)
  for _, capture in ipairs(variant.program.captures) do
    local value = read(capture)
    if capture.signature then
      count = count + 1
      passed[count] = value
    end
    if capture.signature and signature(value) ~= capture.signature
      or (capture.pinned or not capture.signature) and not rawequal(value, capture.value) then
      return nil
    end
  end
  return count
end

--- The variant for `key`, made by `translate` if need be. Its captures join `passed` after `count`.
---@param key string
---@param passed any[]
---@param count integer
---@param translate fun(...): luacuda.Variant
---@param ... any for `translate`
---@return luacuda.Variant
---@return integer count
function Variants:find(key, passed, count, translate, ...)
  local known = self.by_key[key] or {}
  for _, variant in ipairs(known) do
    local total = Variants.gather(variant, passed, count)
    if total then
      return variant, total
    end
  end
  self.by_key[key] = { translate(...), table.unpack(known, 1, math.min(#known, 7)) }
  return self.by_key[key][1],
    Variants.gather(self.by_key[key][1], passed, count) or check.fail("a captured value changes as it is read")
end

---@param variant luacuda.Variant
---@param device string
---@return luacuda.Kernel
function Variants:kernel(variant, device)
  if not variant.kernel and device == "cpu" then
    variant.kernel = check.core(core.native, variant.source, "lua_kernel", "-w",
      "-ffp-contract=" .. (self.fma and "fast" or "off"))
  elseif not variant.kernel then
    variant.kernel = check.core(core.kernel, variant.source, "lua_kernel", "-w", "--fmad=" .. tostring(self.fma))
  end
  return variant.kernel
end

return Variants
