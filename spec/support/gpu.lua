-- For a run that must have a GPU: ends it if there is none, and else compiles the built-in kernels.
return function()
  if not os.getenv("LUACUDA_SPEC_NEEDS_GPU") then
    return
  end
  local cu = require("luacuda")
  if not cu.gpu() then
    io.stderr:write("These specs need a GPU: ", cu.info().no_gpu, "\n")
    os.exit(1)
  end
  cu.precompile() -- in parallel now, not one by one as the specs reach them
end
