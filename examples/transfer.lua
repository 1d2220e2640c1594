-- What moving data costs, how much work a byte must carry to repay it, and how much streams hide.
local cu = require("luacuda")
local format, quick, gpu = cu.format, arg[1] == "--quick", cu.gpu()
local options, device = { budget = quick and 0.02 or 0.2 }, gpu or "cpu"

local rows, columns, largest = {}, { { "size", "bytes" } }, {}
local function add_timing(row, name, fn)
  largest[name] = cu.timeit(fn, { budget = options.budget, bytes = 2 * row.size }) -- read and written
  row[name], row.disturbed = largest[name].median, row.disturbed or largest[name].disturbed
  row.warning = row.disturbed or row.warning or largest[name].warning
end

-- The least of three, since one call alone may be disturbed unseen.
local function first_transfer(source, there)
  local least = math.huge
  for _ = 1, 3 do
    cu.trim() -- or the pool would hand out a buffer that is locked already
    local fresh <close>, timer = source:copy(), cu.timer()
    fresh:to_device({ out = there })
    least = math.min(least, timer:elapsed())
  end
  return least
end

for power = 3, quick and 7 or 9 do
  local source <close> = cu.randint(0, 255, 10 ^ power, { dtype = "uint8", pinned = false })
  local there <close>, row = source:to_device(device), { size = #source }
  for name, pinned in pairs({ pageable = false, locked = true }) do
    local host <close> = source:copy({ pinned = pinned })
    add_timing(row, name .. " up", function() host:to_device({ out = there }) end)
    add_timing(row, name .. " down", function() there:copy_to_host({ out = host }) end)
    assert(cu.equal(there:copy_to_host({ out = host:fill(0) }), source), "the bytes changed on the way")
  end
  local ordinary <close> = source:copy()
  add_timing(row, "later", function() ordinary:to_device({ out = there }) end)
  row["ordinary, first"], row.bandwidth = first_transfer(source, there), #source / row["locked up"]
  rows[#rows + 1] = row
end
for _, name in ipairs({ "pageable up", "pageable down", "locked up", "locked down", "ordinary, first", "later" }) do
  columns[#columns + 1] = { name, "time" }
end
table.insert(columns, "bandwidth")
table.insert(columns, "warning")
print(cu.report(rows, { title = "Copies between cpu and " .. device, columns = columns }))
if not gpu then return print("These are copies within memory. GPU cases left out: " .. cu.info().no_gpu) end

local latency, large = rows[1]["locked up"], rows[#rows]
if not (rows[1].disturbed or large.disturbed) then
  print(("A transfer costs %s, then runs at %s: below %s the wait is most of it."):format(
    format.time(latency), format.bandwidth(large.bandwidth), format.bytes(latency * large.bandwidth)))
  print(("An ordinary array's first transfer locks it, and is %s than later ones."):format(
    format.versus(large["ordinary, first"], large.later)))
end
print(("Page-locked memory against pageable: %s."):format(format.versus(largest["locked up"], largest["pageable up"])))
local on_cpu, on_gpu = cu.ceilings("cpu"), cu.ceilings(gpu)
local saved, disturbance = 1 / on_cpu.matmul - 1 / on_gpu.matmul, on_cpu.warning or on_gpu.warning or large.disturbed
if disturbance then
  print(("The work that repays a byte's move is unclear: %s."):format(disturbance))
else
  print(saved > 0 and ("At a float32 product's rates, a byte must carry %.0f operations to repay its move."):format(
    1 / large.bandwidth / saved) or "This GPU multiplies no faster than the CPU, so no move pays.")
end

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
