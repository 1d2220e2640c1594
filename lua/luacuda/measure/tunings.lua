--- The answers of cu.tune, in the disk cache, whose entries are written whole or not at all.
local c_locale = require("luacuda.c_locale")
local check = require("luacuda.check")
local core = require("luacuda.core")
local info = require("luacuda.info")

local DEEPEST = 16
local LAYOUT = "<jnz" -- the point's place in the grid, its median, and what disturbed it

---@alias luacuda.Tuning { place: integer, median: number, disturbed: string? }

local tunings = {}

--- Text that is the same in every process for equal values.
---@param value any
---@param describe_other fun(value: any): string for what is not a table, a string, a number or a boolean
---@param depth integer
---@return string
local function spelled(value, describe_other, depth)
  if type(value) == "number" then
    return tostring(math.tointeger(value) or c_locale.number("%a", value))
  elseif value == nil or type(value) == "string" or type(value) == "boolean" then
    return ("%q"):format(value)
  elseif type(value) ~= "table" or getmetatable(value) or depth > DEEPEST then
    return describe_other(value)
  end
  local entries = {}
  for key, entry in pairs(value) do
    entries[#entries + 1] = spelled(key, describe_other, depth + 1) .. "=" .. spelled(entry, describe_other, depth + 1)
  end
  table.sort(entries, c_locale.less)
  return "{" .. table.concat(entries, ",") .. "}"
end

---@param value any
---@return string
local function refuse_in_key(value)
  check.that(false, "key", "made of numbers, strings and plain tables, such as an array's shape and dtype", value)
  return ""
end

--- A Lua function counts by its code, and any other value that has no text by its place alone.
---@param value any
---@return string
local function describe_in_grid(value)
  local is_lua, code = pcall(string.dump, value, true)
  return is_lua and ("%q"):format(code) or type(value)
end

--- Where an answer is kept. One that was never checked is no answer to a call that checks.
---@param options { name: string, key: any, over: luacuda.Grid, reference: function? }
---@return string
function tunings.address(options)
  local machine = info.read()
  local hardware = { machine.cpu, machine.threads, machine.vector }
  for _, gpu in ipairs(machine.gpus) do
    hardware[#hardware + 1] = gpu.name .. ", " .. gpu.cores
  end
  local key = spelled(options.key, refuse_in_key, 1)
  local parts = { options.name, key, options.over, hardware, options.reference ~= nil }
  return "tuning " .. spelled(parts, describe_in_grid, 1)
end

---@param address string
---@param tuning luacuda.Tuning
function tunings.remember(address, tuning)
  core.remember(address, LAYOUT:pack(tuning.place, tuning.median, tuning.disturbed or ""))
end

---@param address string
---@return luacuda.Tuning?
function tunings.recall(address)
  local stored = core.recall(address)
  if not stored then
    return nil
  end
  local place, median, disturbed = LAYOUT:unpack(stored)
  return { place = place, median = median, disturbed = disturbed ~= "" and disturbed or nil }
end

return tunings
