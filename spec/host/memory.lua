-- Float64 values in memory that the host program owns, on either device. For hosted functions.
local Memory = {}
Memory.__index = Memory

Memory.kept = {} -- until the state closes, as may be the arrays that it is lent to

function Memory:tensor(fields)
  fields.data, fields.device_type = fields.data or self.address, fields.device_type or self.on_gpu and 2 or 1
  return fields
end

function Memory:read()
  local values, here = {}, host.address_of(self.bytes)
  if self.on_gpu then
    host.sync()
    host.driver("cuMemcpyDtoH_v2", here, self.address, #self.bytes)
  end
  for i = 1, self.count do
    values[i] = string.unpack("d", host.peek(here + 8 * (i - 1), 8))
  end
  return values
end

return function(device, values)
  local parts = {}
  for i, value in ipairs(values) do
    parts[i] = string.pack("d", value)
  end
  -- Padded, since Lua shares short strings and this one will be written to.
  local self = { bytes = table.concat(parts) .. ("\0"):rep(64), count = #values, on_gpu = device ~= "cpu" }
  Memory.kept[self], self.address = true, host.address_of(self.bytes)
  if self.on_gpu then
    host.driver("cuInit", 0)
    host.driver("cuCtxSetCurrent", host.driver("cuDevicePrimaryCtxRetain", true, 0))
    self.address = host.driver("cuMemAlloc_v2", true, #self.bytes)
    host.driver("cuMemcpyHtoD_v2", self.address, host.address_of(self.bytes), #self.bytes)
    host.driver("cuCtxSynchronize")
  end
  return setmetatable(self, Memory)
end
