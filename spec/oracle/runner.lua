-- Evaluates oracle.py's cases on each device, and writes the results for it to judge.
local cu = require("luacuda")

local folder = arg[1]
local inputs = assert(io.open(folder .. "/inputs", "rb")):read("a")
if cu.gpu() and not arg[2] then -- one topic needs too few of the kernels
  cu.precompile()
end

for _, device in ipairs(cu.devices()) do
  local scope = { cu = cu, select = select }
  function scope.read(offset, length, shape, dtype)
    return cu.frombytes(inputs:sub(offset + 1, offset + length), shape, { dtype = dtype, device = device })
  end
  function scope.load_and_save(number)
    local array = cu.load(("%s/%d.npy"):format(folder, number), { device = device })
    cu.save(("%s/%d-%s.npy"):format(folder, number, device), array)
    return array
  end

  local results <close> = assert(io.open(folder .. "/results-" .. device, "wb"))
  for line in io.lines(folder .. "/cases") do
    local ok, result = pcall(assert(load("return " .. line, "=case", "t", scope)))
    if ok then
      results:write("array ", result.dtype, " ", table.concat(result.shape, " "), "\n", result:tobytes())
    else
      results:write("error ", (result:gsub("\n", " ")), "\n")
    end
  end
  print(device)
end
