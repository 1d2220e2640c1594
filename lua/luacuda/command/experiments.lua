--- What the words after `luacuda run` name: the user's files, and the scripts in examples/.
local files = require("luacuda.command.files")
local words = require("luacuda.command.words")

--- Each is a list of scripts, which goes by the first one's name.
local USUAL = {
  { "small_matmul", "small_kernel", "crossover" },
  { "mandelbrot", "mandelbrot_copies" },
  { "dot", "dot_kernels" },
  { "allocation", "transpose" },
  { "dtype_sweep" },
  { "transfer", "first_use", "payback", "overlap" },
}
local OTHERS = { { "fusion" }, { "heat" }, { "monte_carlo" }, { "tiled" } }
local NEEDS_GPU = { crossover = true, mandelbrot_copies = true, transfer = true, payback = true, overlap = true }

---@class luacuda.Script
---@field name string
---@field path string
---@field is_built_in boolean?
---@field needs_gpu boolean?

local experiments = {}

local scripts_by_name, names = {}, {}
for _, list in ipairs({ USUAL, OTHERS }) do
  for _, group in ipairs(list) do
    for i, name in ipairs(group) do
      scripts_by_name[name] = i == 1 and group or { name }
    end
    names[#names + 1] = group[1]
  end
end
experiments.NAMES = table.concat(names, " ")

---@param path string
---@return boolean
local function is_file(path)
  local file <close> = io.open(path)
  return file ~= nil and select(2, file:read(0)) == nil
end

--- `dot` is the built-in one, and so is `dot.lua` unless there is such a file.
---@param word string
---@param scripts luacuda.Script[] to be added to
local function add_named(word, scripts)
  local name = word:gsub("%.lua$", "")
  if not scripts_by_name[word] and is_file(word) then
    scripts[#scripts + 1] = { name = name:match("[^/]*$"), path = word }
  elseif scripts_by_name[name] then
    for _, part in ipairs(scripts_by_name[name]) do
      local path = files.find("examples/" .. part .. ".lua")
      scripts[#scripts + 1] = { name = part, path = path, is_built_in = true, needs_gpu = NEEDS_GPU[part] }
    end
  else
    words.misuse("unknown experiment '%s': it is no file that can be read, nor one of: %s", word, experiments.NAMES)
  end
end

---@param list string[] with none, the usual ones
---@return luacuda.Script[]
function experiments.named(list)
  local scripts = {}
  for _, word in ipairs(list[1] and list or { table.unpack(names, 1, #USUAL) }) do
    add_named(word, scripts)
  end
  local counts = {}
  for _, script in ipairs(scripts) do
    counts[script.name] = (counts[script.name] or 0) + 1
  end
  for _, script in ipairs(scripts) do
    script.name = counts[script.name] > 1 and not script.is_built_in and script.path or script.name
  end
  return scripts
end

return experiments
