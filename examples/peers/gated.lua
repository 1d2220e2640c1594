-- The experiment that gate_rates.py repeats. Each kind of work has two rows: one never changes, and the other
-- does GATED_CALLS calls where the first does five.
local cu = require("luacuda")
local device, calls = os.getenv("GATED_DEVICE"), tonumber(os.getenv("GATED_CALLS"))
local is_cpu = device == "cpu"

local WORK = {
  ["small sum"] = { cu.add, { 1000 } },
  ["large sum"] = { cu.add, { is_cpu and 4e6 or 4e7 } },
  ["product"] = { cu.matmul, is_cpu and { 300, 300 } or { 1000, 1000 } },
}

cu.sweep({
  over = { { "work", { "small sum", "large sum", "product" } }, { "code", { "unchanged", "changed" } } },
  case = function(p)
    local operation, shape = table.unpack(WORK[p.work])
    local a = cu.ones(shape, { dtype = "float32", device = device })
    local options = { out = cu.empty(shape, { like = a }) }
    return function()
      for _ = 1, p.code == "changed" and calls or 5 do
        operation(a, a, options)
        cu.sync()
      end
    end
  end,
  budget = 0.04,
})
