--- What the formats share: opening a file, knowing its kind, and moving arrays to and from the host.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

local storage = { PLACING = "device, dtype, like, out, pinned" }

---@class luacuda.FileKind
---@field signature string a pattern for its first bytes
---@field noun string
---@field format string? if it can be loaded

---@type luacuda.FileKind[]
local KINDS = {
  { signature = "^$", noun = "empty" },
  { signature = "^\x93N?U?M?P?Y?$", noun = "a .npy file that is cut short" },
  { signature = "^\x93NUMPY", noun = "a .npy file", format = "npy" },
  { signature = "^PK[\3\5]", noun = "a zip archive, such as a .npz file or a workbook", format = "npz" },
  { signature = "^\x89PNG", noun = "a PNG", format = "png" },
  { signature = "^\xff\xd8\xff", noun = "a JPEG" },
  { signature = "^\x1f\x8b", noun = "compressed with gzip" },
  { signature = "^\x80[\2-\5]", noun = "a Python pickle" },
  { signature = "^[\xff\xfe][\xff\xfe]", noun = "UTF-16 text (save it as UTF-8)" },
  { signature = "^[^\r\n]*\0", noun = "binary data, or text that is not UTF-8" },
}
local TEXT = { signature = "", noun = "text", format = "csv" }
local START_BYTES = 16

---@param start string
---@return luacuda.FileKind
function storage.kind_of(start)
  for _, kind in ipairs(KINDS) do
    if start:find(kind.signature) then
      return kind
    end
  end
  return TEXT
end

---@param file file*
---@param count integer|"a"
---@return string bytes fewer at its end
function storage.read(file, count)
  local bytes, problem = file:read(count)
  return problem and check.fail("%s", problem) or bytes or ""
end

---@param file file*
---@return integer length
function storage.rewind(file)
  local length = file:seek("end") or check.fail("its length cannot be known; load from a file, not a pipe")
  file:seek("set")
  return length
end

--- Opens a file for load(file, start, ...), where `start` is its first bytes. A mistake there names the file.
---@param path string
---@param load function
---@param ... any
---@return any
function storage.reading(path, load, ...)
  check.library("io", "open")
  local file <close>, problem = io.open(path, "rb")
  if not file then
    check.fail("cannot open %s", problem)
  end
  return check.about(path, function(...)
    return load(file, storage.read(file --[[@as file*]], START_BYTES), ...)
  end, ...)
end

--- The constructors' options among a call's.
---@param options table
---@return table
function storage.placing(options)
  local placing = {}
  for name in storage.PLACING:gmatch("%a+") do
    placing[name] = rawget(options, name)
  end
  return placing
end

--- Gives up an array that has just been read for one that is as the options say.
---@param stored luacuda.Array
---@param placing table
---@return luacuda.Array
function storage.place(stored, placing)
  local is_placed = true
  for name, value in pairs(placing) do
    is_placed = is_placed and (name == "dtype" or name == "device") and stored[name] == value
  end
  if is_placed then
    return stored
  end
  local _ <close> = stored
  return check.core(cu.array, stored, placing)
end

--- A contiguous view or copy on the CPU, for the caller to free.
---@param array luacuda.Array
---@return luacuda.Array
function storage.on_host(array)
  return array.device == "cpu" and array.contiguous and array:slice({}) or check.core(cu.copy_to_host, array)
end

--- A copy of a list that the user gave, read raw.
---@param list any
---@param what string
---@param item string what each must be
---@param is_item fun(item: any): any
---@return any[]
function storage.list_of(list, what, item, is_item)
  check.that(type(list) == "table", what, "a list", list)
  local copy = {}
  for key in next, list do
    check.that(math.type(key) == "integer" and key >= 1 and key <= rawlen(list), what, "a list", list)
  end
  for i = 1, rawlen(list) do
    copy[i] = rawget(list, i)
    check.that(is_item(copy[i]), "each of " .. what, item, copy[i])
  end
  return copy
end

---@param value any
---@return boolean
function storage.is_name(value)
  return type(value) == "string" and not value:find("\0", 1, true)
end

--- Some of a file's names, for a message.
---@param names string[]
---@return string
function storage.listed(names)
  local shown = {}
  for i = 1, math.min(#names, 12) do
    shown[i] = storage.cited(names[i])
  end
  return table.concat(shown, ", ") .. (#names > #shown and ", ..." or "")
end

--- A file's text, for a message: short, and safe for a terminal.
---@param text string
---@return string
function storage.cited(text)
  return "'" .. text:sub(1, 60):gsub("[\0-\31\127]", "?") .. "'"
end

return storage
