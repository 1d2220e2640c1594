-- One step of heat flow, in place on the host program's field.
local cu = require("luacuda")

local average = cu.fuse(function(up, down, left, right) return (up + down + left + right) / 4 end)

return function(field, step)
  local function shifted(rows, columns) return field:slice({ { 2 + rows, rows - 2 }, { 2 + columns, columns - 2 } }) end
  average(shifted(-1, 0), shifted(1, 0), shifted(0, -1), shifted(0, 1), { out = shifted(0, 0) })
  if step % 50 == 0 then
    print(("Step %d on %s: Lua reads %.3f in row 6."):format(step, field.device, field:get(6, 129)))
  end
end
