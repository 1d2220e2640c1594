--- What standard output can show.
local core = require("luacuda.core")

local terminal = {}

---@return integer columns
---@return integer rows
function terminal.size()
  local columns, rows = core.terminal_size(1)
  return columns or 80, rows or 40
end

---@return boolean
function terminal.has_colour()
  return core.terminal_size(1) ~= nil and (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb"
end

return terminal
