-- The seeded fuzzers of spec/fuzz. `make fuzz` runs many more cases, under ASan and UBSan.
local support = require("spec.support")

local CASES, SEED = math.tointeger(os.getenv("FUZZ_CASES")), os.getenv("FUZZ_SEED") or 1

local function fuzz(name, count, environment)
  local folder <close> = support.folder()
  local output, ok = support.shell(
    ('root=$PWD && cd %s && %s %s "$root/spec/fuzz/run.lua" "$root" %s %d %s'):format(
      folder.path, environment or "", support.lua, name, CASES or count, SEED)
  )
  assert.is_true(ok, output)
  local tallies = 0
  for tried, passed in output:gmatch("(%d+) [%a ]+[^,\n]*, (%d+) of them") do
    -- With none that pass, only the first check of each function would have been fuzzed.
    assert.is_true(tonumber(passed) > tonumber(tried) / 100 and tonumber(passed) < tonumber(tried), output)
    tallies = tallies + 1
  end
  assert.is_true(tallies > 0 and output:find((CASES or count) .. " %a+") ~= nil, output)
  if CASES then
    print(output:match("[^\n]+\n$"))
  end
end

describe("no crash, leak or stray error comes of #process", function()
  support.each_device(it, pending, function(device, it)
    it("arbitrary calls", function() fuzz("calls", 20000, device == "cpu" and "CUDA_VISIBLE_DEVICES=") end)
  end)
  it("damaged .npy files", function() fuzz("npy", 3000) end)
  it("CSV files, whole and damaged", function() fuzz("csv", 2000) end)
  it("damaged archives and pictures", function() fuzz("packed", 1500) end)
  it("damaged bytecode", function() fuzz("bytecode", 2000) end)
end)
