--- The functions that read and write files.
local check = require("luacuda.check")
local csv = require("luacuda.files.csv")
local csv_options = require("luacuda.files.csv_options")
local npy = require("luacuda.files.npy")
local npz = require("luacuda.files.npz")
local picture = require("luacuda.picture")
local storage = require("luacuda.files.storage")

---@param path string
---@return string?
local function extension(path)
  return path:lower():match("%.(%a%a%a)$")
end

---@param file file*
---@param start string
---@param path string
---@param options table
---@return any
local function load_by_content(file, start, path, options)
  local kind, placing, names = storage.kind_of(start), storage.placing(options), rawget(options, "names")
  -- Text has no signature, so under one of NumPy's names it is more likely a failed download than a table.
  local is_misnamed = kind.format == "csv" and (extension(path) == "npy" or extension(path) == "npz")
  if not kind.format or is_misnamed then
    check.fail("it is %s, not a .npy or .npz file%s", kind.noun, is_misnamed and "; load_csv reads text" or "")
  elseif kind.format == "npz" then
    storage.rewind(file)
    return npz.load(path, placing, names ~= nil and storage.list_of(names, "names", "a name", storage.is_name) or nil)
  elseif names ~= nil then
    check.fail("it is %s, and only an archive's arrays have names", kind.noun)
  elseif kind.format == "npy" then
    return npy.load(file, placing)
  elseif kind.format == "png" then
    return picture.decode(file, start, placing)
  end
  return csv.read(file, start, csv_options(placing)).matrix
end

---@param path string
---@param options luacuda.LoadOptions?
---@return luacuda.Array|table<string, luacuda.Array>
local function load(path, options)
  local loaded = check.arguments("load", function()
    check.path(path)
    return storage.reading(path, load_by_content, path, check.options(options, storage.PLACING, "names"))
  end)
  return loaded -- a tail call would lose the caller's line
end

---@param path string
---@param contents luacuda.Array|table<string, luacuda.Array>
---@param options luacuda.SaveOptions?
local function save(path, contents, options)
  check.arguments("save", function()
    check.path(path)
    if extension(path) == "npz" then
      npz.save(path, contents, rawget(check.options(options, "compress"), "compress"))
    elseif extension(path) == "csv" then
      csv.write(path, contents, options)
    elseif next(check.options(options, "compress", "header")) then
      check.fail("compress needs a name that ends in .npz, and header one that ends in .csv")
    else
      npy.save(path, contents)
    end
  end)
end

return {
  functions = {
    load = load,
    save = save,
    load_csv = csv.load,
    save_csv = csv.save,
    imread = picture.read,
    imsave = picture.save,
    picture = picture.new,
    imshow = picture.show,
  },
  methods = { imshow = picture.show },
}
