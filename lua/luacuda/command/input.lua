--- The REPL's lines: edited and remembered on a terminal, and read plainly from a pipe.
local core = require("luacuda.core")

local MOST_REMEMBERED = 1000

---@return string? path
local function history_path()
  local state, home = os.getenv("XDG_STATE_HOME"), os.getenv("HOME")
  local folder = state and state:find("^/") and state .. "/luacuda" or home and home .. "/.local/state/luacuda"
  return folder and pcall(core.make_folder, folder, tonumber("700", 8)) and folder .. "/history" or nil
end

---@param path string?
local function recall(path)
  local file <close> = path and io.open(path)
  local lines = {}
  for line in (file and file:read("a") or ""):gmatch("[^\n\0]+") do
    lines[#lines + 1] = line
  end
  local first = math.max(#lines - MOST_REMEMBERED + 1, 1)
  for i = first, #lines do
    core.add_history(lines[i])
  end
  if first > MOST_REMEMBERED then
    pcall(core.write_file, path, table.concat(lines, "\n", first) .. "\n")
  end
end

--- Returns a function from a prompt to a line: nil at the end of input, and false after Ctrl-C.
---@param complete fun(word: string): string[]
---@return fun(prompt: string): string|false|nil
---@return boolean interactive
return function(complete)
  local interactive = core.terminal_size(0) ~= nil
  local can_edit, problem = false, nil
  if interactive then
    os.setlocale("", "ctype") -- so that the editor knows UTF-8
    can_edit, problem = pcall(core.add_history)
  end
  if not can_edit then
    io.stderr:write(problem and problem .. "\n" or "")
    return function(prompt)
      io.write(interactive and prompt or ""):flush()
      local line = io.read()
      return line and (line:gsub("^\xEF\xBB\xBF", ""):gsub("\r$", ""))
    end, interactive
  end
  local path, previous = history_path(), nil
  recall(path)
  return function(prompt)
    io.flush()
    local line = core.read_line(prompt, complete)
    if line and line:find("%S") and line ~= previous then
      core.add_history(line)
      local file <close> = path and io.open(path, "a")
      previous = file and file:write(line, "\n") and line or line
    end
    return line
  end, true
end
