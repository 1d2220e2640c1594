--- Tab completion of variables, fields and methods. It runs none of the user's functions.
local core = require("luacuda.core")

local KERNEL_FIELDS = { name = true, registers = true, shared = true, launch = print, bind = print }
local FIELDS = {
  ["luacuda.complex"] = { real = true, imag = true },
  ["luacuda.kernel"] = KERNEL_FIELDS,
  ["luacuda.stream"] = { device = true, run = print, sync = print },
}

--- The tables in which a value's fields are looked up.
---@param value any
---@return table[]
local function sources_of(value)
  local sources = {}
  while value ~= nil and #sources < 10 do
    local metatable = debug.getmetatable(value) or {}
    local own = type(value) == "table" and value or core.functions.is_array(value) and core.methods
    sources[#sources + 1] = own or FIELDS[rawget(metatable, "__name")] or {}
    value = rawget(metatable, "__index")
  end
  return sources
end

---@param word string such as "cu.ma" or "a:su"
---@param variables table<string, any> the session's locals
---@return string[]
return function(word, variables)
  local path, start = word:match("^(.-)([%w_]*)$")
  local sources, matches, seen = { variables, _G }, {}, {}
  for name in path:gmatch("[^.:]+") do
    local value
    for _, source in ipairs(sources) do
      value = value or rawget(source, name)
    end
    sources = sources_of(value)
  end
  for _, source in ipairs(sources) do
    for key, value in next, source do
      local fits = type(key) == "string" and key:find("^%a[%w_]*$") and key:sub(1, #start) == start
      if fits and not seen[key] and (path:sub(-1) ~= ":" or type(value) == "function") then
        matches[#matches + 1], seen[key] = path .. key, true
      end
    end
  end
  table.sort(matches)
  return matches
end
