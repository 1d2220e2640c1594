-- Makes a fuzzer of cu[name]. some_file() gives a file's bytes, the options, and for a whole file what is expected of
-- it. A damaged file may be refused by name. Of any result, find_fault(result, bytes, expected) must find nothing.
local cu = require("luacuda")

return function(name, path, some_file, find_fault)
  return function(count)
    local faults, loaded = {}, 0
    for _ = 1, count do
      local bytes, options, expected = some_file()
      local start = os.clock()
      assert(assert(io.open(path, "wb")):write(bytes)):close()
      local ok, result = pcall(cu[name], path, options)
      local fault = os.clock() - start > 5 and "it hangs"
        or ok and find_fault(result, bytes, expected)
        or not ok and (expected or result:find(("%s: %s: "):format(name, path), 1, true) ~= 1) and result
      faults[fault or ""] = fault and ("%s\n  %q"):format(fault, bytes:sub(1, 300)) or nil
      loaded = loaded + (ok and 1 or 0)
    end
    collectgarbage()
    collectgarbage()
    faults.leak = cu.memory().live > 0 and cu.memory().live .. " bytes are still live" or nil
    return faults, ("%d files, %d of them loaded"):format(count, loaded)
  end
end
