--- NumPy's .npz format: a zip archive of .npy files.
local c_locale = require("luacuda.c_locale")
local check = require("luacuda.check")
local core = require("luacuda.core")
local header = require("luacuda.files.npy_header")
local npy = require("luacuda.files.npy")
local storage = require("luacuda.files.storage")
local units = require("luacuda.units")

local cu = core.functions

--- An array that is saved with no name has NumPy's, and this comment makes it load as it was saved.
local LONE_NAME, LONE_COMMENT = "arr_0", "luacuda: one array"
local LONGEST_NAME = 65535 - #".npy"

local npz = {}

--- By their arrays' names, without the folders and notes that archivers add.
---@param members luacuda.Member[]
---@return table<string, luacuda.Member>
---@return string[] names
local function index_members(members)
  local by_name, names = {}, {}
  for _, member in ipairs(members) do
    local name = member.name:gsub("%.npy$", "")
    if not (member.name:find("/$") or name:find("^__MACOSX/")) then
      names[#names + 1] = not by_name[name] and name or nil
      by_name[name] = member
    end
  end
  return by_name, names
end

---@param members table<string, luacuda.Member>
---@param held string[]
---@param wanted string[]
local function check_wanted(members, held, wanted)
  local claimed = 0.0
  for _, name in ipairs(wanted) do
    if not members[name] then
      check.fail("it has no array %s; it has %s", storage.cited(name), held[1] and storage.listed(held) or "none")
    end
    claimed = claimed + members[name].size
  end
  local memory = core.hardware("cpu").memory
  if claimed > memory then
    check.fail("its arrays claim %s, which is more than the memory, %s", units.bytes(claimed), units.bytes(memory))
  end
end

---@param archive luacuda.Archive
---@param member luacuda.Member
---@return luacuda.Array
local function read_member(archive, member)
  local function read(count)
    return check.core(archive.read, archive, count)
  end
  check.core(archive.select, archive, member.number)
  local array = npy.read(read, member.size, {})
  if read(1) ~= "" then -- and reading to the end has tested its checksum
    check.fail("it is damaged: it holds more than its header claims")
  end
  return array
end

---@param path string
---@param placing table
---@param wanted string[]? by default all
---@return table<string, luacuda.Array>|luacuda.Array
function npz.load(path, placing, wanted)
  local archive <close> = check.core(core.open_archive, path)
  local listing = check.core(archive.members, archive)
  local members, held = index_members(listing)
  local is_lone = listing.comment == LONE_COMMENT and #held == 1 and not wanted
  if placing.out and not is_lone then
    check.fail("it is an archive of arrays, so it cannot be loaded into one out")
  end
  check_wanted(members, held, wanted or held)
  local arrays = {}
  for _, name in ipairs(wanted or held) do
    local problem, array = check.attempt(read_member, archive, members[name])
    if problem then
      local advice = #held > 1 and "; names = {...} loads only those listed" or ""
      check.fail("%s: %s%s", storage.cited(members[name].name), problem, advice)
    end
    arrays[name] = check.about(storage.cited(name), storage.place, array, placing)
  end
  return is_lone and arrays[held[1]] or arrays
end

---@param arrays table
---@return string[]
local function sorted_names(arrays)
  local names = {}
  for name, array in next, arrays do
    local is_name = storage.is_name(name) and utf8.len(name) and #name <= LONGEST_NAME
    check.that(is_name, "each key", ("a name in UTF-8, of at most %d bytes"):format(LONGEST_NAME), name)
    check.array(array, storage.cited(name))
    names[#names + 1] = name
  end
  table.sort(names, c_locale.less)
  return names
end

local FREED_ON_CLOSE = {
  __close = function(members)
    for _, member in ipairs(members) do
      member[3]:free()
    end
  end,
}

---@param path string
---@param contents any
---@param compress any
function npz.save(path, contents, compress)
  local is_lone = cu.is_array(contents)
  check.that(is_lone or type(contents) == "table", "argument 2", "a table of arrays by name", contents)
  check.optional_boolean(compress, "compress")
  local arrays = is_lone and { [LONE_NAME] = contents } or contents
  local members <close> = setmetatable({}, FREED_ON_CLOSE)
  for i, name in ipairs(sorted_names(arrays)) do
    local array = rawget(arrays, name)
    members[i] = { name .. ".npy", check.about(storage.cited(name), header.format, array), storage.on_host(array) }
  end
  check.core(core.write_archive, path, members, is_lone and LONE_COMMENT or "", compress)
end

return npz
