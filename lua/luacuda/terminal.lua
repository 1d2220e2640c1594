--- What standard output can show.
local core = require("luacuda.core")

local terminal = {}

---@return integer columns
---@return integer rows
function terminal.size()
  local columns, rows = core.terminal_size(1)
  return columns or 80, rows or 40
end

--- Rewrites a line of progress on standard error, if that is a terminal. "" clears it.
---@param text string
function terminal.progress(text)
  local columns = core.terminal_size(2)
  if columns then
    io.stderr:write("\r\27[K", (text:gsub("%c", " "):sub(1, columns - 1)))
  end
end

---@return boolean
function terminal.has_colour()
  return core.terminal_size(1) ~= nil and (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb"
end

return terminal
