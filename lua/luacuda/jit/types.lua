--- The types of a kernel's values, and how two of them join. Equal types are the same table.
---
--- Numbers widen from int to weak (a Lua float, which takes its partner's width) to f32 to f64.
local types = {}

---@class luacuda.Type
---@field kind "int"|"weak"|"f32"|"f64"|"bool"|"nil"|"array"|"shape"|"static"|"mixed"
---@field value any a static's, or a constant number's
---@field capture table? the captured value that it is
---@field dtype string?
---@field ndim integer?
---@field root any the argument that an array is part of, "shared", or "any"
---@field unset boolean? it may be nil

local WIDTHS = { int = 1, weak = 2, f32 = 3, f64 = 4 }
local C_TYPES = { int = "int64_t", weak = "double", f32 = "float", f64 = "double", bool = "bool" }
local known = setmetatable({}, { __mode = "v" })

---@param fields luacuda.Type
---@return luacuda.Type
function types.make(fields)
  local value = fields.value
  local identity = type(value) == "number" and ("%q"):format(value) or type(value) == "string" and value
    or ("%p"):format(value)
  local key = ("%s %s %s %s %s %p %s"):format(fields.kind, fields.dtype, fields.ndim, fields.root, fields.unset,
    fields.capture, identity)
  known[key] = known[key] or fields
  return known[key] or fields
end

for _, kind in ipairs({ "int", "weak", "f32", "f64", "bool", "nil", "mixed" }) do
  types[kind] = types.make({ kind = kind })
end

---@param of luacuda.Type
---@return boolean
function types.is_number(of)
  return WIDTHS[of.kind] ~= nil
end

--- What an element of that dtype loads as.
---@param dtype string
---@return luacuda.Type
function types.of_element(dtype)
  return dtype == "bool" and types.bool or dtype == "float64" and types.f64 or dtype:find("float") and types.f32
    or types.int
end

---@param value number|boolean
---@return luacuda.Type
function types.of_scalar(value)
  return type(value) == "boolean" and types.bool or math.type(value) == "integer" and types.int or types.weak
end

--- Without what is known of a number's value.
---@param of luacuda.Type
---@return luacuda.Type
function types.plain(of)
  return types.is_number(of) and types[of.kind] or of
end

---@param a luacuda.Type
---@param b luacuda.Type
---@return luacuda.Type
function types.join(a, b)
  if a == b then
    return a
  end
  local unset = a.unset or b.unset or a.kind == "nil" or b.kind == "nil" or nil
  a, b = a.kind == "nil" and b or a, b.kind == "nil" and a or b
  if types.is_number(a) and types.is_number(b) then
    return types.make({ kind = WIDTHS[a.kind] > WIDTHS[b.kind] and a.kind or b.kind, unset = unset })
  elseif a.kind == "bool" and b.kind == "bool" then
    return types.bool -- an unset one reads as false, as nil does
  elseif a.kind == "array" and b.kind == "array" and a.dtype == b.dtype and a.ndim == b.ndim and not unset then
    return types.make({ kind = "array", dtype = a.dtype, ndim = a.ndim, root = "any" })
  end
  return types.mixed
end

---@param of luacuda.Type
---@return string? c_type nil for what exists only while compiling
function types.in_c(of)
  return of.ndim and ("view_%s_%d"):format(of.dtype, of.ndim) or C_TYPES[of.kind]
end

---@param of luacuda.Type
---@return string
function types.describe(of)
  return types.is_number(of) and "a number" or of.kind == "static" and "a " .. type(of.value)
    or ({ bool = "a boolean", array = "an array", shape = "a shape", ["nil"] = "nil" })[of.kind]
    or "a value that is of different kinds on different paths (give each kind its own local)"
end

return types
