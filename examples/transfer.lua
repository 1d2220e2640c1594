-- What moving data costs, and how much work a byte must carry to repay it.
local cu = require("luacuda")
local format = cu.format
local quick, gpu = arg[1] == "--quick", cu.gpu()
local options, device = { budget = quick and 0.02 or 0.2 }, gpu or "cpu"

local function median(fn) return cu.timeit(fn, options).median end
local rows = {}
for power = 3, quick and 7 or 9 do
  local size = math.tointeger(10 ^ power)
  local source = cu.randint(0, 255, size, { dtype = "uint8", pinned = false })
  local there = source:to_device(device)
  local row = { size = size }
  for name, pinned in pairs({ pageable = false, locked = true }) do
    local host <close> = source:copy({ pinned = pinned })
    row[name .. " up"] = median(function() host:to_device({ out = there }) end)
    row[name .. " down"] = median(function() there:copy_to_host({ out = host }) end)
    assert(cu.equal(there:copy_to_host({ out = host:fill(0) }), source), "the bytes changed on the way")
  end
  collectgarbage()
  cu.trim() -- or the pool would hand out a buffer that is locked already
  local ordinary <close> = source:copy()
  local timing = cu.timeit(function() ordinary:to_device({ out = there }) end, options)
  row["ordinary, first"], row.later, row.bandwidth = timing.first, timing.median, size / row["locked up"]
  rows[#rows + 1] = row
end
local columns = { { "size", "bytes" } }
for _, name in ipairs({ "pageable up", "pageable down", "locked up", "locked down", "ordinary, first", "later" }) do
  columns[#columns + 1] = { name, "time" }
end
columns[#columns + 1] = { "bandwidth", "bandwidth" }
print(cu.report(rows, { title = "Copies between cpu and " .. device, columns = columns }))

local small, large = rows[1], rows[#rows]
if not gpu then
  return print(("\nThese are copies within memory, at %s. GPU cases left out: %s"):format(
    format.bandwidth(large.bandwidth), cu.info().no_gpu))
end
local function seconds_an_operation(where)
  local a = cu.rand({ 2048, 2048 }, { dtype = "float32", device = where })
  return median(function() return cu.matmul(a, a) end) / (2 * 2048 ^ 3)
end
local saved = seconds_an_operation("cpu") - seconds_an_operation(gpu)
print(("\nA transfer costs %s, then runs at %s: below %s the wait is most of it."):format(
  format.time(small["locked up"]), format.bandwidth(large.bandwidth),
    format.bytes(small["locked up"] * large.bandwidth)))
print(("Page-locked memory is %s. An ordinary array is locked by its first transfer, which is %s than later ones."):format(
  format.versus(large["locked up"], large["pageable up"]), format.versus(large["ordinary, first"], large.later)))
print(saved > 0 and ("At a float32 product's rates, a byte must carry %.0f operations to repay its move."):format(
  1 / large.bandwidth / saved) or "This GPU multiplies no faster than the CPU, so no move pays.")

-- Eight pieces, each uploaded, worked on and downloaded: in turn, then on a stream each.
local host = cu.rand({ 8, quick and 4e6 or 2e7 }, { dtype = "float32", pinned = true })
local there, back, streams = host:to_device(), host:copy({ pinned = true }), {}
local function piece(i)
  host[i]:to_device({ out = there[i], async = true })
  for _ = 1, 20 do cu.sin(there[i], { out = there[i] }) end
  there[i]:copy_to_host({ out = back[i], async = true })
end
for i = 1, 8 do streams[i] = cu.stream() end
local in_turn, expected = median(function() for i = 1, 8 do piece(i) end end), back:copy()
back:fill(0)
local overlapped = median(function() for i = 1, 8 do streams[i]:run(piece, i) end end)
assert(cu.equal(back, expected), "the streams changed the result")
print(("Upload, kernels and download take %s in turn, and %s overlapped on streams: %s."):format(
  format.time(in_turn), format.time(overlapped), format.versus(overlapped, in_turn)))
