--- What standard output can show.
local check = require("luacuda.check")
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
  local columns, stderr = core.terminal_size(2), check.offered("io", "stderr")
  if columns and stderr then
    stderr:write("\r\27[K", (text:gsub("%c", " "):sub(1, columns - 1)))
  end
end

---@return boolean
function terminal.has_colour()
  local getenv = core.terminal_size(1) and check.offered("os", "getenv")
  return getenv ~= nil and (getenv("NO_COLOR") or "") == "" and getenv("TERM") ~= "dumb"
end

return terminal
