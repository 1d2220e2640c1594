-- Runs every spec file, with busted's options from the command line, and prints one line of counts. The files that
-- only compute run side by side. The rest time things or count a machine's memory, so they follow alone.
local support = require("spec.support.init")

local SIDE_BY_SIDE = "blocks cache compile compiler complex complex_math conformance elementwise embedding files fuzz"
  .. " inspect install jit kernel language process product reduce"

local options = {}
for i, option in ipairs(arg) do
  options[i] = support.quote(option)
end

local function start(files)
  local command = "%s spec/support/run.lua %s %s"
  return assert(io.popen(command:format(support.lua, table.concat(options, " "), table.concat(files, " "))))
end

local totals, all_passed = { 0, 0, 0 }, true

local function finish(process)
  local output = process:read("a")
  local before, passed, failed, skipped = output:match("^(.-)(%d+) passed, (%d+) failed, (%d+) skipped\n$")
  local ended_well = process:close() and passed
  io.write(before or output)
  failed = math.max(tonumber(failed) or 0, ended_well and 0 or 1) -- a crash, or a sanitizer's report, is a failure
  totals = { totals[1] + (passed or 0), totals[2] + failed, totals[3] + (skipped or 0) }
  all_passed = all_passed and failed == 0
end

require("spec.support.gpu")()
local running, alone = {}, {}
for name in support.shell("unset LD_PRELOAD; ls spec"):gmatch("(%S+)_spec%.lua") do
  local file = ("spec/%s_spec.lua"):format(name)
  if (" " .. SIDE_BY_SIDE .. " "):find(" " .. name .. " ", 1, true) then
    running[#running + 1] = start({ file })
  else
    alone[#alone + 1] = file
  end
end
for _, process in ipairs(running) do
  finish(process)
end
finish(start(alone))
print(("%d passed, %d failed, %d skipped"):format(table.unpack(totals)))
os.exit(all_passed and totals[1] > 0, true)
