--- Words for a shell's command line.
local shell = {}

---@param word string
---@return string
function shell.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

return shell
