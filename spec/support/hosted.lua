-- Runs functions in new Lua states of the host program in spec/host. There `cu` is the static library's
-- module, and `host` the program's own functions. A function is copied as bytecode, so it can have no upvalues.
local support = require("spec.support")

local is_built, host = pcall(require, "spec_host")

local hosted = { ALL = "_G string table math utf8 io os debug package coroutine", host = is_built and host or nil }

function hosted.dump(fn)
  assert(debug.getupvalue(fn, 1) == "_ENV" and not debug.getupvalue(fn, 2), "a hosted function has upvalues")
  return string.dump(fn)
end

-- The function also gets luassert as `assert`, and `support`.
local WITH_SUPPORT = [[
  assert = require("luassert")
  support = require("spec.support")
  return load(%q)(...)
]]

function hosted.run(fn, ...)
  return host.run(0, hosted.ALL, WITH_SUPPORT:format(hosted.dump(fn)), ...)
end

-- The same in a process of its own. Returns its output, and whether it succeeded.
function hosted.run_apart(environment, fn, ...)
  local folder <close> = support.folder()
  local arguments = { hosted.ALL, WITH_SUPPORT:format(hosted.dump(fn)), ... }
  for i, argument in ipairs(arguments) do
    arguments[i] = ("%q"):format(argument)
  end
  local script = folder.path .. "/script.lua"
  support.write_file(script, ("io.write((require('spec_host').run(0, %s)))"):format(table.concat(arguments, ", ")))
  return support.shell(("%s %s %s"):format(environment, support.lua, script))
end

-- busted's `it`, or `pending` where DLPack's header was not there to build the host with.
function hosted.it(it, pending)
  return is_built and it or pending
end

return hosted
