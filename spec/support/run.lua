-- Starts busted under this interpreter: on Debian the `busted` command is Lua 5.1's.
if os.getenv("LUACUDA_SPEC_NEEDS_GPU") then
  local cu = require("luacuda")
  if not cu.gpu() then
    io.stderr:write("These specs need a GPU: ", cu.info().no_gpu, "\n")
    os.exit(1)
  end
  cu.precompile() -- in parallel now, not one by one as the specs reach them
end
require("busted.runner")({ standalone = false })
