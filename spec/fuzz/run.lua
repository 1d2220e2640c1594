-- run.lua ROOT NAME COUNT SEED: runs one fuzzer in the current folder, where it may leave files.
local root, name, count, seed = ...
package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(root, root, package.path)
local fuzz = require("spec.fuzz." .. name)
math.randomseed(math.tointeger(seed))
require("luacuda").seed(math.tointeger(seed))

local faults, summary = fuzz(math.tointeger(count), math.tointeger(seed))
for _, fault in pairs(faults) do
  io.write(fault, "\n")
end
io.write(summary, "\n")
os.exit(next(faults) == nil, true)
