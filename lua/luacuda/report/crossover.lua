--- Where, along one parameter of a report, one side starts to keep winning.
local cells = require("luacuda.report.cells")
local check = require("luacuda.check")

---@alias luacuda.CrossoverPoint { at: number, from: table?, to: table? } the two sides' rows at one value

local crossover = {}

---@param rows table[]
---@param key string
---@param sides luacuda.CrossoverOptions
---@return luacuda.CrossoverPoint[] points in rising order
function crossover.points(rows, key, sides)
  local points, by_position = {}, {}
  for _, row in ipairs(rows) do
    local side = row[sides.by] == sides.from and "from" or row[sides.by] == sides.to and "to"
    for name, value in pairs(sides.where) do
      side = row[name] == value and side
    end
    local at = row[key]
    if side and row.median then
      check.that(type(at) == "number" and at == at, ("each row's '%s'"):format(key), "a number", at)
      if not by_position[at] then
        by_position[at] = { at = at }
        points[#points + 1] = by_position[at]
      end
      if by_position[at][side] then
        check.fail("several rows have %s = %s and %s = %s; choose among them with where", key, at, sides.by,
          row[sides.by])
      end
      by_position[at][side] = row
    end
  end
  table.sort(points, function(a, b)
    return a.at < b.at
  end)
  return points
end

--- A disturbed point counts for neither side. One that lies where the winning may start leaves no answer.
---@param points luacuda.CrossoverPoint[]
---@param key string
---@param sides luacuda.CrossoverOptions
---@return number? size
---@return string? reason why there is none
function crossover.find(points, key, sides)
  local start, last_loss, doubt
  for _, point in ipairs(points) do
    local from, to = point.from, point.to
    local disturbance = from and to and (from.disturbed or to.disturbed)
    if disturbance then
      doubt = doubt or not start and ("unclear at %s = %s: %s"):format(key, cells.text(point.at), disturbance)
    elseif from and to and to.median < from.median then
      start = start or point.at
    elseif from and to then
      start, last_loss, doubt = nil, point.at, nil
    end
  end
  if doubt then
    return nil, doubt
  elseif start then
    return start
  elseif not last_loss then
    return nil, ("no %s was measured for both %s and %s"):format(key, sides.from, sides.to)
  end
  return nil, ("%s still loses to %s at %s = %s"):format(sides.to, sides.from, key, cells.text(last_loss))
end

return crossover
