-- Runs every spec file, with busted's options from the command line, and prints one line of counts. The files that
-- only compute run side by side, one a core. The rest time things or count a machine's memory, so they follow alone.
local support = require("spec.support.init")

-- The longest first, so that the cores finish together.
local SIDE_BY_SIDE = "process install kernel conformance compile compiler hosting allocation fuzz language jit product"
  .. " blocks cache elementwise reduce complex complex_math embedding files inspect"
  .. " sort scan index histogram linalg fft convolve csv formats recipes real_math shape take numpy plot diff"
  .. " choice tiles shortcuts plain_call strided configure bytecode cards native"

local options = {}
for i, option in ipairs(arg) do
  options[i] = support.quote(option)
end
local busted = ("%s spec/support/run.lua %s"):format(support.lua, table.concat(options, " "))

local totals, all_passed = { 0, 0, 0 }, true

local function count(output, exited_well)
  local before, passed, failed, skipped = output:match("^(.-)(%d+) passed, (%d+) failed, (%d+) skipped\n$")
  local ended_well = exited_well and passed
  io.write(before or output)
  failed = math.max(tonumber(failed) or 0, ended_well and 0 or 1) -- a crash, or a sanitizer's report, is a failure
  totals = { totals[1] + (passed or 0), totals[2] + failed, totals[3] + (skipped or 0) }
  all_passed = all_passed and failed == 0
end

local function run_side_by_side()
  local folder <close> = support.folder()
  -- A preloaded sanitizer is for the specs alone: it would fail xargs for its own leaks.
  local preload = support.quote(os.getenv("LD_PRELOAD") or "")
  local job = ('LD_PRELOAD=%s %s spec/$1_spec.lua >"$0/$1"; echo $? >"$0/$1.status"'):format(preload, busted)
  local pool = "unset LD_PRELOAD; echo %s | xargs -n 1 -P $(nproc) sh -c %s %s"
  assert(os.execute(pool:format(SIDE_BY_SIDE, support.quote(job), support.quote(folder.path))))
  for name in SIDE_BY_SIDE:gmatch("%S+") do
    local path = folder.path .. "/" .. name
    count(support.read_file(path), support.read_file(path .. ".status") == "0\n")
  end
end

local function run_the_rest()
  local files = {}
  for name in support.shell("unset LD_PRELOAD; ls spec"):gmatch("(%S+)_spec%.lua") do
    if not (" " .. SIDE_BY_SIDE .. " "):find(" " .. name .. " ", 1, true) then
      files[#files + 1] = ("spec/%s_spec.lua"):format(name)
    end
  end
  local process = assert(io.popen(busted .. " " .. table.concat(files, " ")))
  local output = process:read("a")
  count(output, process:close())
end

require("spec.support.gpu")()
run_side_by_side()
run_the_rest()
print(("%d passed, %d failed, %d skipped"):format(table.unpack(totals)))
os.exit(all_passed and totals[1] > 0, true)
