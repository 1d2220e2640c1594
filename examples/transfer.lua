-- What does it cost to move data to the GPU and back?
local cu = require("luacuda")
local format = cu.format
local quick = arg[1] == "--quick"
local sizes = quick and { 1e3, 1e4, 1e5, 1e6, 1e7 } or { 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 }
if not cu.gpu() then
  return print("This experiment needs a GPU.")
end

local function case(p)
  local host = cu.randint(0, 255, p.bytes, { dtype = "uint8", seed = 1, pinned = p.memory == "locked" })
  local there = host:to_device()
  if p.way == "up" then
    return function() return host:to_device({ out = there }) end
  end
  return function() return there:copy_to_host({ out = host }) end
end

local report = cu.sweep({
  title = "Copies between the host and " .. cu.gpu(),
  over = { { "bytes", sizes }, { "way", { "up", "down" } }, { "memory", { "pageable", "locked" } } },
  case = case,
  check = "memory",
  budget = quick and 0.02 or 0.2,
})
print(report:pivot({ rows = "bytes", columns = { "memory", "way" } }))
report:plot()

local smallest = report:find({ bytes = sizes[1], way = "up", memory = "locked" })
local locked = report:find({ bytes = sizes[#sizes], way = "up", memory = "locked" })
local pageable = report:find({ bytes = sizes[#sizes], way = "up", memory = "pageable" })
if not (smallest.disturbed or locked.disturbed) then
  local bandwidth = locked.bytes / locked.median
  print(("A transfer costs %s, and then runs at %s."):format(format.time(smallest.median), format.bandwidth(bandwidth)))
  print(("Below %s, the wait is most of it."):format(format.bytes(smallest.median * bandwidth)))
end
print(("Page-locked memory against pageable: %s."):format(format.versus(locked, pageable)))
