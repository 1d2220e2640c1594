--- cu.timeit: samples one function until its figure is steady.
local Measurement = require("luacuda.measure.measurement")
local check = require("luacuda.check")

---@param fn function
---@param options luacuda.TimeitOptions?
---@return luacuda.Timing
return function(fn, options)
  options = check.arguments("timeit", function()
    check.callable(fn, "argument 1")
    return Measurement.read_options(options, "flops", "bytes")
  end)
  local measurement <close> = Measurement.new(fn, options)
  Measurement.sample_in_turn({ measurement })
  return measurement:finish()
end
