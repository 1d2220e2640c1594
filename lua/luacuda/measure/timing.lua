--- A function's timing: how it prints, and where it would mislead.
local check = require("luacuda.check")
local core = require("luacuda.core")
local units = require("luacuda.units")

local NOISY_WIDTH = 0.1 -- of the median's interval, over the median
local SLOW_FLOAT64 = 8 -- times float32; a card that is made for float64 has 2

---@class luacuda.Timing
local Timing = { __name = "luacuda.timing" }

---@return string
function Timing:__tostring()
  check.arguments("tostring", check.self, self, Timing, "a timing")
  local time, parts = units.time, {}
  local text = ("%s a call (95%%: %s to %s; %s of %d%s)"):format(
    time(self.median), time(self.low), time(self.high), units.counted(self.samples, "sample"), self.loops,
    self.discarded > 0 and (", %d discarded"):format(self.discarded) or "")
  text = text .. (#self.devices > 0 and " on " .. table.concat(self.devices, ", ") or "")
  if self.gpu then
    parts = { "GPU busy " .. time(self.gpu), "queued " .. time(self.queued), "issue " .. time(self.issue),
      ("%.4g launch%s"):format(self.launches, self.launches == 1 and "" or "es") }
  end
  parts[#parts + 1] = self.uploaded > 0 and "uploaded " .. units.bytes(self.uploaded) or nil
  parts[#parts + 1] = self.downloaded > 0 and "downloaded " .. units.bytes(self.downloaded) or nil
  parts[#parts + 1] = self.rate and units.rate(self.rate)
  parts[#parts + 1] = self.bandwidth and units.bandwidth(self.bandwidth)
  parts[#parts + 1] = self.warning and "warning: " .. self.warning
  return #parts > 0 and text .. "\n" .. table.concat(parts, ", ") or text
end

local empty_call ---@type number?

---@return number seconds that calling a function which does nothing takes
local function time_empty_call()
  local now, nothing, least = core.functions.now, function() end, math.huge
  for _ = 1, 5 do
    local start = now()
    for _ = 1, 1000 do
      nothing()
    end
    least = math.min(least, (now() - start) / 1000)
  end
  return least
end

---@param timing luacuda.Timing
---@param options luacuda.TimeitOptions
---@param used { blas: boolean, float64: boolean } OpenBLAS, and float64 arrays on a GPU
---@return string?
local function find_warning(timing, options, used)
  local warnings, width = { timing.disturbed }, (timing.high - timing.low) / timing.median
  if used.blas and core.is_blas_held_back() then
    warnings[#warnings + 1] = "OpenBLAS is below the CPU's level (see cu.info)"
  end
  local device = used.float64 and timing.devices[#timing.devices]
  local slowdown = device and core.hardware(device).float64_slowdown or 1
  if slowdown >= SLOW_FLOAT64 then
    warnings[#warnings + 1] = ("%s does float64 arithmetic %d times slower than float32"):format(device, slowdown)
  end
  empty_call = empty_call or time_empty_call()
  if timing.compilations > 0 then
    warnings[#warnings + 1] = "compiled while timed"
  end
  if timing.median < 3 * empty_call or timing.median * timing.loops < 1e-6 then
    warnings[#warnings + 1] = "too short to resolve"
  elseif width > NOISY_WIDTH and not timing.disturbed then
    warnings[#warnings + 1] = ("noisy (%s)"):format(units.percent(width))
  end
  local stays_on_device = timing.uploaded + timing.downloaded < (options.bytes or 0) / 2
  if stays_on_device and not options.cold
    and options.bytes <= core.hardware(timing.devices[#timing.devices] or "cpu").cache then
    warnings[#warnings + 1] = "the data fits in cache (cold = true times memory)"
  end
  return warnings[1] and table.concat(warnings, "; ")
end

--- Adds the rates and the warning to what was measured.
---@param timing luacuda.Timing
---@param options luacuda.TimeitOptions
---@param used { blas: boolean, float64: boolean } OpenBLAS, and float64 arrays on a GPU
---@return luacuda.Timing
return function(timing, options, used)
  timing.rate = options.flops and options.flops / timing.median
  timing.bandwidth = options.bytes and options.bytes / timing.median
  timing.warning = find_warning(timing, options, used)
  return setmetatable(timing, Timing)
end
