-- Is a copy into a new host array slower than one into an array that has been used?
local cu = require("luacuda")
local quick = arg[1] == "--quick"
local device = cu.gpu() or "cpu"
local sizes = quick and { 1e5, 1e6, 1e7 } or { 1e5, 1e6, 1e7, 1e8, 1e9 }

local host

local function new_host_array(p)
  if host then host:free() end
  cu.trim() -- or the pool would hand out a buffer that has been used
  host = cu.empty(p.bytes, { dtype = "uint8" })
end

local report = cu.sweep({
  title = ("Copies from %s to the host"):format(device),
  over = { { "bytes", sizes }, { "use", { "first", "later" } } },
  case = function(p)
    local source = cu.randint(0, 255, p.bytes, { dtype = "uint8", device = device, seed = 1 })
    new_host_array(p)
    return function() return source:copy_to_host({ out = host }) end
  end,
  setup = function(p)
    if p.use == "first" then new_host_array(p) end
  end,
  check = "use",
  budget = quick and 0.02 or 0.2,
})
print(report:pivot({ rows = "bytes", columns = "use" }))

local largest = sizes[#sizes]
local first = report:find({ bytes = largest, use = "first" })
local later = report:find({ bytes = largest, use = "later" })
print(("At %s, the first use against later ones: %s."):format(cu.format.bytes(largest), cu.format.versus(first, later)))
