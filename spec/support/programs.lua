-- Seeded random Lua functions, for comparing the compiler's back ends with each other and with the interpreter.
--
-- Each takes its index n, integers i and j, floats x and y, a list t of small integers, and a row `own` of 8 elements
-- to write. It also has a small integer s, a private array p, and m, which is an integer or a float as its path falls.
-- With `fails`, an index may be stray and a divisor zero. With `inexact`, it calls the elementary functions.
-- With `short`, it is a few plain statements, mostly under conditions on n, as a stencil or a lookup has.
local function pick(...)
  return (select(math.random(select("#", ...)), ...))
end

local traits, counters
local small, integer, float, mixed, condition

local function rarely()
  return traits.fails and math.random(4) == 1
end

local function place_in(list, depth)
  local at, counter = small(depth), counters[#counters] or "n"
  if rarely() then
    local index = pick(counter, counter .. " + 1", "n - " .. counter, at .. " % (#" .. list .. " + 1)")
    return ("%s[%s]"):format(list, index)
  end
  return ("%s[%s]"):format(list, pick(("%s %% #%s + 1"):format(at, list), ("(%s & 7) + 1"):format(at), "2",
    ("math.max(1, math.min(%s, #%s))"):format(at, list)))
end

-- Its range is often known, so it tries what ranges decide.
function small(depth)
  if depth == 0 then
    return pick("n", "n", "s", "3", "(-2)", "#t", "offset", counters[1] or "n", counters[#counters] or "1")
  end
  local a, b = small(depth - 1), small(depth - 1)
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ", " & ", " | ", " ~ ") .. b,
    a .. pick(" // ", " % ") .. pick("4", "7", "(-3)", "#t", rarely() and b or "n"),
    a .. pick(" << ", " >> ") .. pick("1", "24", "31", "33"),
    pick("math.max", "math.min") .. "(" .. a .. ", " .. b .. ")",
    a .. " * 65536",
    place_in(pick("t", "t", "p"), depth - 1),
    "n > 1 and n <= #t + 1 and t[n - 1] or " .. a,
    pick("math.random(6)", "math.random(-2, n)", "-" .. a)
  ) .. ")"
end

function integer(depth)
  if depth == 0 then
    return pick("i", "j", "i", "j", "200", "0x7fffffffffffffff", small(0), small(1))
  end
  local a, b = integer(depth - 1), integer(depth - 1)
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ", " & ", " | ", " ~ ") .. b,
    a .. pick(" // ", " % ") .. (rarely() and b or "(" .. b .. " | 1)"),
    a .. pick(" << ", " >> ") .. pick("3", "(-2)", "64", b .. " % 140 - 70"),
    pick("-", "~", "5 << ") .. a,
    pick("math.max", "math.min") .. "(" .. a .. ", " .. b .. ")",
    "math.abs(" .. a .. ")",
    pick("math.floor", "math.ceil") .. "(bounded(" .. pick(float, mixed)(depth - 1) .. "))",
    condition(depth - 1) .. " and " .. a .. " or " .. b,
    "swap(" .. a .. ", " .. b .. ")"
  ) .. ")"
end

function float(depth)
  if depth == 0 then
    return pick("x", "y", "x", "y", "x", "y", "0.1", "2.0", "(-1e300)", "math.pi", "math.random()")
  end
  local a, b = float(depth - 1), pick(float, float, integer, mixed)(depth - 1)
  local elementary = pick("math.exp", "math.sin", "math.log", "math.atan", "cu.tanh", "math.cos")
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ", " / ", " // ", " % ") .. b,
    b .. pick(" + ", " - ", " * ", " / ") .. a,
    integer(depth - 1) .. " / " .. b,
    pick("-", "math.abs", "math.sqrt") .. "(" .. a .. ")",
    traits.inexact and pick(elementary .. "(" .. a .. ")", a .. " ^ " .. b) or a .. " ^ 2",
    "math.fmod(" .. a .. ", " .. b .. ")",
    condition(depth - 1) .. " and " .. a .. " or " .. float(0)
  ) .. ")"
end

function mixed(depth)
  if depth == 0 then
    return pick("m", "m", "m", integer(0), float(0))
  end
  local a, b = mixed(depth - 1), pick(mixed, integer)(depth - 1)
  return "(" .. pick(
    a .. pick(" + ", " - ", " * ") .. b,
    a .. pick(" // ", " % ") .. pick("2", "(-7)", "0.5"),
    pick("-", "math.abs") .. "(" .. a .. ")",
    pick("math.max", "math.min") .. "(" .. a .. ", " .. b .. ")",
    condition(depth - 1) .. " and " .. a .. " or " .. b
  ) .. ")"
end

function condition(depth)
  local side = function() return pick(integer, float, mixed, small, small)(depth) end
  local test = side() .. pick(" < ", " <= ", " > ", " >= ", " == ", " ~= ") .. pick(side(), side(), "0", "1.0")
  return "("
    .. (depth > 0 and pick(test, "not (" .. test .. ")", test .. pick(" and ", " or ") .. condition(0)) or test) .. ")"
end

local function assignment()
  return pick("i = " .. integer(2), "j = " .. integer(1), "x = " .. float(2), "y = " .. float(1), "m = " .. mixed(1),
    "m = m + " .. mixed(0), "s = " .. small(2), "i, j = swap(i, j)", place_in("p", 1) .. " = " .. small(1),
    place_in("own", 0) .. " = " .. pick(integer, mixed)(1))
end

local block

local function counted_loop(depth)
  local counter = "k" .. depth
  local range = pick("1, 3", "i % 5, -1, -2", "2, bounded(y) % 5", "1, #t, 16", "n % 3, 4", "1, math.min(n, 9)")
  table.insert(counters, counter)
  local body = ("j = j + %s\n%s\nif %s then break end"):format(counter, block(depth - 1), pick(condition(0), "false"))
  table.remove(counters)
  return ("for %s = %s do\n%s\nend"):format(counter, range, body)
end

local function control(depth, label)
  local inner = block(depth - 1)
  return pick(
    ("if %s then\n%s\nelseif %s then\n%s\nelse\n%s\nend"):format(condition(1), inner, condition(0), block(0), block(0)),
    counted_loop(depth),
    counted_loop(depth),
    ("for f = %s, 1, 0.3 do\nx = x + f\n%s\nend"):format(pick("0", "0.5"), block(0)),
    ("do local c = 0 while c < 3 and %s do c = c + 1\n%s\nend end"):format(condition(0), inner),
    ("do local c = 0 repeat c = c + 1\n%s\nuntil c > 2 or %s end"):format(block(0), condition(0)),
    ("do if %s then goto %s end\n%s\n::%s:: end"):format(condition(0), label, inner, label),
    ("if %s then return i, y, s end"):format(condition(0))
  )
end

function block(depth)
  local lines = {}
  for number = 1, math.random(1, 3) do
    local is_plain = depth == 0 or math.random(4) == 1
    lines[number] = is_plain and assignment() or control(depth, ("skip%d_%d"):format(depth, number))
  end
  return table.concat(lines, "\n")
end

local function short_statement()
  local moving = pick("n", "n + 3", "80 - n", "n * 2", "s")
  local test = moving .. pick(" < ", " <= ", " > ", " >= ", " == ", " ~= ") .. pick("#t", "n", math.random(80))
  local from_float = rarely() and pick("y * 1e9", "y * 4", "n / 1.5") or "math.abs(bounded(y) / 9)"
  local work = pick("i = i + j", "x = y * 0.5", "s = s + 2", "own[2] = own[2] + n", "p[2] = p[2] + t[2]",
    ("j = t[math.floor(%s) + 1]"):format(from_float), rarely() and "j = t[n]" or "j = t[n % #t + 1]")
  return pick(work, ("if %s then %s end"):format(pick(test, test, "x < y"), work),
    ("if %s then %s else j = n end"):format(test, work), ("if %s then return i, y, s end"):format(test))
end

local function short_block()
  return short_statement() .. "\n" .. short_statement()
end

local FRAME = [[
local cu, offset = ..., 11
local function swap(a, b) return b, a end
local function bounded(v) if v > -1e9 and v < 1e9 then return v end return 0.5 end
return function(n, i, j, x, y, t, own)
local s, m, p = n, %s, cu.private(8, "int32")
%s
%s
return i ~ j ~ s ~ p[2], x + y, m
end]]

return function(seed, wanted_traits)
  math.randomseed(seed)
  traits, counters = wanted_traits, {}
  local source = traits.short and FRAME:format("y", short_block(), short_block())
    or FRAME:format("n % 2 == 0 and i or y", block(2), block(1))
  return assert(load(source, "=program " .. seed))(require("luacuda")), source
end
