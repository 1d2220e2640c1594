-- soak.lua SECONDS: mixed work on the GPU (or with none, the CPU), which must end with the memory it had after
-- its first tenth. `make test-soak` runs it. Nothing else may be using the card.
local hosted = require("spec.support.hosted")
local folder <close> = require("spec.support").folder()

hosted.run(function(seconds, folder)
  local on, workload, start, rounds = { device = cu.gpu() or "cpu" }, require("spec.host.workload"), cu.now(), 0
  if cu.gpu() then
    require("spec.host.memory")(on.device, { 0 }) -- makes the context current, for cuMemGetInfo
  end

  local kept = {} -- luacheck: ignore 241 (it only keeps arrays alive)
  local function round()
    for _, work in pairs(workload) do
      work(on, folder)
    end
    local n = 37 * math.random(40) -- few sizes, since cuBLAS keeps a note of each new one
    local a = cu.ones({ n, n }, { dtype = ({ "float32", "int32", "float16" })[rounds % 3 + 1] }):to_device(on.device)
    kept[math.random(16)] = host.import(host.export(cu.matmul(a, a, { precision = "split" })))
    assert.has_error(function() cu.empty(1 << 50, on) end)
    host.run(1, "_G string table math utf8", "assert(cu.ones(1e6, { device = ... }):sum() == 1e6)", on.device)
    rounds = rounds + 1
  end

  local function work_until(share)
    repeat
      round()
    until cu.now() - start > share * seconds
    kept = {}
    support.live_bytes()
    cu.trim()
    local descriptors, _, heap = host.usage()
    local resident = 4096 * math.tointeger(support.read_file("/proc/self/statm"):match(" (%d+)"))
    local now = { live = cu.memory().live, descriptors = descriptors, heap = heap, resident = resident }
    local free, total = table.unpack(cu.gpu() and { host.driver("cuMemGetInfo_v2", true, true) } or { 0, 0 })
    now.card = total - free
    print(("%4.0f s, %6d rounds: %d descriptors; arrays %s, heap %s, resident %s, on the card %s; %s"):format(
      cu.now() - start, rounds, descriptors, cu.format.bytes(now.live), cu.format.bytes(heap),
      cu.format.bytes(now.resident), cu.format.bytes(now.card), host.holdings()))
    return now
  end

  local first = work_until(0.1)
  for tenth = 2, 9 do
    work_until(tenth / 10)
  end
  local last = work_until(1)
  for name, allowed in pairs({ live = 0, descriptors = 0, heap = 4e6, resident = 32e6, card = 32e6 }) do
    assert.is_true(last[name] - first[name] <= allowed, ("%s grew by %d"):format(name, last[name] - first[name]))
  end
  print("Memory is flat.")
end, arg[1], folder.path)
