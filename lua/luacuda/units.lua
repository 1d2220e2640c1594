--- Quantities as people read them: three significant digits and a fitting unit.
local c_locale = require("luacuda.c_locale")
local check = require("luacuda.check")

local units = {}

---@param value number
---@return string
local function digits(value)
  local size = math.abs(value)
  return c_locale.number(size >= 99.95 and "%.0f" or size >= 9.995 and "%.1f" or "%.2f", value)
end

units.digits = digits

---@param name string
---@param scales { [1]: number, [2]: string }[] from the largest unit down
---@return fun(value: number): string
local function formatter(name, scales)
  return function(value)
    check.arguments("format." .. name, check.type, value, "the value", "number")
    local scale = scales[#scales]
    for _, candidate in ipairs(scales) do
      if math.abs(value) >= candidate[1] * 0.9995 then
        scale = candidate
        break
      end
    end
    local whole = scale[2] == " B" or value == 0
    return (whole and ("%.0f"):format(value) or digits(value / scale[1])) .. scale[2]
  end
end

units.time = formatter("time", { { 1, " s" }, { 1e-3, " ms" }, { 1e-6, " µs" }, { 1e-9, " ns" } })
units.bytes =
  formatter("bytes", { { 1e12, " TB" }, { 1e9, " GB" }, { 1e6, " MB" }, { 1e3, " kB" }, { 1, " B" } })
units.bandwidth = formatter("bandwidth", { { 1e12, " TB/s" }, { 1e9, " GB/s" }, { 1e6, " MB/s" } })
units.rate = formatter("rate", { { 1e12, " Top/s" }, { 1e9, " Gop/s" }, { 1e6, " Mop/s" } })

---@param share number
---@return string
function units.percent(share)
  check.arguments("format.percent", check.type, share, "the share", "number")
  return (share > 0 and share < 0.005 and "<1" or ("%.0f"):format(100 * share)) .. "%"
end

--- How `time` compares with `baseline`, in words that cannot be read the wrong way round.
--- Given timings, it draws no conclusion from a disturbed one.
---@param time number|luacuda.Timing
---@param baseline number|luacuda.Timing
---@return string
function units.versus(time, baseline)
  local disturbance
  if type(time) == "table" and type(baseline) == "table" then
    disturbance = time.disturbed or baseline.disturbed
    time, baseline = time.median, baseline.median
  end
  check.arguments("format.versus", check.type, time, "the time", "number")
  check.arguments("format.versus", check.type, baseline, "the baseline", "number")
  ---@cast time number
  ---@cast baseline number
  if disturbance then
    return ("unclear (%s)"):format(disturbance)
  end
  local ratio = math.max(time, baseline) / math.min(time, baseline)
  if ratio < 1.005 or time == baseline then
    return "the same"
  end
  return digits(ratio) .. (time < baseline and "x faster" or "x slower")
end

---@param count integer
---@param noun string whose plural ends in s
---@return string
function units.counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

return units
