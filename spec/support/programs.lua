-- Seeded random Lua functions of two integers and two floats, which return an integer and a float.
-- Each local keeps one type and no operation can fail, so the interpreter's answer is the right one.
local function pick(...)
  return (select(math.random(select("#", ...)), ...))
end

local integer, float, condition

function integer(depth)
  if depth == 0 then
    return pick("i", "j", "i", "j", "7", "(-3)", "200", "0x7fffffffffffffff", "offset")
  end
  local a, b = integer(depth - 1), integer(depth - 1)
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ", " & ", " | ", " ~ ") .. b,
    a .. pick(" // ", " % ") .. "(" .. b .. " | 1)",
    a .. pick(" << ", " >> ") .. pick("3", "(-2)", "64", b .. " % 140 - 70"),
    pick("-", "~", "5 << ") .. a,
    pick("math.max", "math.min") .. "(" .. a .. ", " .. b .. ")",
    "math.abs(" .. a .. ")",
    "math.floor(bounded(" .. float(depth - 1) .. "))",
    condition(depth - 1) .. " and " .. a .. " or " .. b,
    "swap(" .. a .. ", " .. b .. ")"
  ) .. ")"
end

function float(depth)
  if depth == 0 then
    return pick("x", "y", "x", "y", "0.1", "2.0", "(-1e300)", "math.pi")
  end
  local a, b = float(depth - 1), pick(float, float, integer)(depth - 1)
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ", " / ", " // ", " % ") .. b,
    b .. pick(" + ", " - ", " * ", " / ") .. a,
    integer(depth - 1) .. " / " .. b,
    pick("-", "math.abs", "math.sqrt") .. "(" .. a .. ")",
    a .. " ^ 2",
    "math.fmod(" .. a .. ", " .. b .. ")",
    condition(depth - 1) .. " and " .. a .. " or " .. float(0)
  ) .. ")"
end

function condition(depth)
  local side = function() return pick(integer, float)(depth) end
  local test = side() .. pick(" < ", " <= ", " > ", " >= ", " == ", " ~= ") .. pick(side(), side(), "0", "1.0")
  return "("
    .. (depth > 0 and pick(test, "not (" .. test .. ")", test .. pick(" and ", " or ") .. condition(0)) or test) .. ")"
end

local function block(depth)
  local lines = {}
  for n = 1, math.random(2, 3) do
    local label = ("skip%d_%d"):format(depth, n)
    lines[n] = depth == 0
      and pick("i = " .. integer(2), "j = " .. integer(2), "x = " .. float(2), "y = " .. float(2), "i, j = swap(i, j)")
      or pick(
        ("if %s then %s elseif %s then %s else %s end"):format(condition(1), block(depth - 1), condition(0), block(0),
          block(0)),
        ("for k = %s do j = j + k %s if %s then break end end"):format(
          pick("1, 3", "i % 5, -1, -2", "2, bounded(y) % 5"), block(depth - 1), condition(0)),
        ("for t = 0, 1, 0.3 do x = x + t %s end"):format(block(0)),
        ("do local n = 0 while n < 3 and %s do n = n + 1 %s end end"):format(condition(0), block(depth - 1)),
        ("do local n = 0 repeat n = n + 1 %s until n > 2 or %s end"):format(block(0), condition(0)),
        ("do if %s then goto %s end %s ::%s:: end"):format(condition(0), label, block(depth - 1), label),
        ("if %s then return i, y end"):format(condition(0))
      )
  end
  return table.concat(lines, "\n")
end

return function(seed)
  math.randomseed(seed)
  local source = ([[
    local offset = 11
    local function swap(a, b) return b, a end
    local function bounded(v) if v > -1e9 and v < 1e9 then return v end return 0.5 end
    return function(i, j, x, y)
    %s
    return i ~ j, x + y
    end]]):format(block(2))
  return assert(load(source, "=program " .. seed))(), source
end
