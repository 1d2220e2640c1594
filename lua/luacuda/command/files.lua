--- Finds the experiments, the docs and the definitions: beside the modules in an installed rock, else in the checkout.
local files = {}

local modules = debug.getinfo(1, "S").source:match("^@(.*)/command/files%.lua$")

---@param name string such as "examples/dot.lua"
---@return string path
function files.find(name)
  for _, folder in ipairs({ modules .. "/", modules .. "/../", modules .. "/../../" }) do
    local file <close> = io.open(folder .. name)
    if file then
      return folder .. name
    end
  end
  error(name .. " was not installed with luacuda", 0)
end

--- Whether a function's source, as debug.getinfo gives it, is one of luacuda's modules.
---@param source string
---@return boolean
function files.is_module(source)
  return source:sub(1, #modules + 2) == "@" .. modules .. "/"
end

return files
