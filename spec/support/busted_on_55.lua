-- Lets a busted that was installed for Lua 5.4 run the named spec files under 5.5. Its three C modules cannot load
-- there, so the little that it asks of them is done here; and two of its files assign to a loop's variable.

local function shell(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read("l")
end

local function mode_of(path)
  local file <close> = io.open(path)
  local folder <close> = io.open(path .. "/.")
  return folder and "directory" or file and "file"
end

local STAND_INS = {
  lfs = {
    attributes = mode_of,
    currentdir = function() return shell("pwd") end,
    chdir = function(path) return path == "." end,
  },
  system = { gettime = os.time, monotime = os.time },
  term = { isatty = function() return false end },
}

local function load_with_writable_loops(name)
  local path = assert(package.searchpath(name, package.path))
  local file <close> = assert(io.open(path))
  local source = file:read("a"):gsub("(\n *for ([%w_]+)[^\n]* do)%f[\n]", "%1 local %2 = %2")
  return assert(load(source, "@" .. path))(name, path)
end

for name, module in pairs(STAND_INS) do
  package.loaded[name] = module
end
package.preload["pl.tablex"] = load_with_writable_loops
package.preload["busted.modules.files.moonscript"] = load_with_writable_loops
