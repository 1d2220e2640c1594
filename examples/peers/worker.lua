-- luacuda's side of the benchmark. bench.py sends one line of Lua at a time, and reads one back.
local cu = require("luacuda")

local scope = setmetatable({ cu = cu }, { __index = _G })

-- Writes a result's first and last values, as sample() in contestants.py takes them.
function scope.write_sample(path, result, count)
  local flat = (cu.is_array(result) and result or cu.array(result)):reshape(-1)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(flat:slice(1, 1, math.min(#flat, count)):tobytes()))
  assert(file:write(flat:slice(1, math.max(#flat - count, 0) + 1, #flat):tobytes()))
  return flat.dtype
end

-- The twin of Python.batch in contestants.py.
function scope.batch(fn, loops, wait_each)
  local sync = cu.sync
  sync()
  local start = cu.now()
  if wait_each then
    for _ = 1, loops do fn() sync() end
  else
    for _ = 1, loops do fn() end
    sync()
  end
  return (cu.now() - start) / loops
end

function scope.forget(...)
  for _, name in ipairs({ ... }) do scope[name] = nil end
  collectgarbage()
  cu.trim()
end

for line in io.lines() do
  local chunk, problem = load(line, "=bench", "t", scope)
  local ok, answer = pcall(chunk or function() error(problem, 0) end)
  io.write(ok and "ok " or "error ", (tostring(answer):gsub("\n", "\t")), "\n")
  io.flush()
end
