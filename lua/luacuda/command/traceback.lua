--- A message handler that adds the user's own calls to an error, and none of luacuda's.
local check = require("luacuda.check")
local files = require("luacuda.command.files")

local MOST_SHOWN, MOST_SEARCHED = 12, 200

---@param problem any
---@return any
return function(problem)
  if type(problem) ~= "string" or check.is_interrupt(problem) then
    return problem
  end
  local lines, places = { problem }, {}
  for level = 2, MOST_SEARCHED do
    local frame = debug.getinfo(level, "Slnf")
    if not frame or frame.func == xpcall or #places == MOST_SHOWN then
      break
    end
    if frame.what ~= "C" and not files.is_module(frame.source) then
      places[#places + 1] = ("%s:%d"):format(frame.short_src, frame.currentline)
      local caller = debug.getinfo(level + 1, "S") -- whose name for the function this is
      local name = caller and not files.is_module(caller.source) and frame.name
      lines[#lines + 1] = "  from " .. places[#places] .. (name and ", in " .. name or "")
    end
  end
  local says_nothing_new = #places == 1 and (problem:find(places[1], 1, true) or places[1] == "input:1")
  return says_nothing_new and problem or table.concat(lines, "\n")
end
