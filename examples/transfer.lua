-- What moving data costs, how much work a byte must carry to repay it, and how much streams hide.
local cu = require("luacuda")
local format, quick, gpu = cu.format, arg[1] == "--quick", cu.gpu()
local options, device = { budget = quick and 0.02 or 0.2 }, gpu or "cpu"

local rows, columns = {}, { { "size", "bytes" } }
for power = 3, quick and 7 or 9 do
  local source <close> = cu.randint(0, 255, 10 ^ power, { dtype = "uint8", pinned = false })
  local there <close>, row = source:to_device(device), { size = #source }
  for name, pinned in pairs({ pageable = false, locked = true }) do
    local host <close> = source:copy({ pinned = pinned })
    row[name .. " up"] = cu.timeit(function() host:to_device({ out = there }) end, options).median
    row[name .. " down"] = cu.timeit(function() there:copy_to_host({ out = host }) end, options).median
    assert(cu.equal(there:copy_to_host({ out = host:fill(0) }), source), "the bytes changed on the way")
  end
  cu.trim() -- or the pool would hand out a buffer that is locked already
  local ordinary <close> = source:copy()
  local timing = cu.timeit(function() ordinary:to_device({ out = there }) end, options)
  row["ordinary, first"], row.later, row.bandwidth = timing.first, timing.median, #source / row["locked up"]
  rows[#rows + 1] = row
end
for _, name in ipairs({ "pageable up", "pageable down", "locked up", "locked down", "ordinary, first", "later" }) do
  columns[#columns + 1] = { name, "time" }
end
columns[#columns + 1] = "bandwidth"
print(cu.report(rows, { title = "Copies between cpu and " .. device, columns = columns }))
if not gpu then return print("These are copies within memory. GPU cases left out: " .. cu.info().no_gpu) end

local latency, large = rows[1]["locked up"], rows[#rows]
local saved = 1 / cu.ceilings("cpu").matmul - 1 / cu.ceilings(gpu).matmul
print(("A transfer costs %s, then runs at %s: below %s the wait is most of it."):format(
  format.time(latency), format.bandwidth(large.bandwidth), format.bytes(latency * large.bandwidth)))
print(("Page-locked memory is %s. An ordinary array's first transfer locks it, and is %s than later ones."):format(
  format.versus(large["locked up"], large["pageable up"]), format.versus(large["ordinary, first"], large.later)))
print(saved > 0 and ("At a float32 product's rates, a byte must carry %.0f operations to repay its move."):format(
  1 / large.bandwidth / saved) or "This GPU multiplies no faster than the CPU, so no move pays.")

local host = cu.rand({ 8, quick and 4e6 or 2e7 }, { dtype = "float32", pinned = true })
local there, streams = host:to_device(), {}
local function pipeline(stream_for)
  local back = cu.empty(host.shape, { like = host, pinned = true })
  return function()
    for i = 1, 8 do
      stream_for(i):run(function()
        host[i]:to_device({ out = there[i], async = true })
        for _ = 1, 20 do cu.sin(there[i], { out = there[i] }) end
        there[i]:copy_to_host({ out = back[i], async = true })
      end)
    end
    return back
  end
end
for i = 1, 8 do streams[i] = cu.stream() end
print(cu.compare({
  { "one stream", pipeline(function() return streams[1] end) },
  { "a stream each", pipeline(function(i) return streams[i] end) },
}, { title = "Eight pieces, each uploaded, worked on and downloaded", budget = options.budget }))
