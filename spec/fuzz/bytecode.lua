-- Reads damaged bytecode, and translates damaged programs that Lua still compiles. Each is read, or refused.
local bytecode = require("luacuda.jit.front.bytecode")
local check = require("luacuda.check")
local cu = require("luacuda")
local damage = require("spec.fuzz.damage")
local random_program = require("spec.support.programs")

local NESTED_FUNCTIONS = ("\x80\x80\x80\0\0\0\x80\x80\x80\x81"):rep(300)
local BYTES = { "\0", "\x80", "\x81", "\x7f\x7f\x7f\x7f\xff", ("\x7f"):rep(9) .. "\xff", NESTED_FUNCTIONS }
local EXPRESSIONS = [[nil true false 'text' {} ... a a[i] a[1][j] a.shape a.shape[i] a.dtype #a a.T cu cu.index()
  cu.shared(2) cu.shared(1e30,a) cu.atomic_add(a,1,1,x) cu.atomic_add() math math.modf(x) math.max() math.log()
  math.ult(i) swap swap() swap(a) swap(swap(i,j)) bounded(a) bounded(nil) print(i) function()end 0/0 not(a) (a==a)
  (nil==i) -true]]
local WORDS = {}
for word in EXPRESSIONS:gmatch("%S+") do
  WORDS[#WORDS + 1] = word
end

-- Puts other expressions in the place of a few variables.
local function reworded(source)
  local head, body = source:match("^(.-function%(n, i, j, x, y, t, own)(%).*)$")
  local chance = math.random(10, 200)
  local function perhaps() return math.random(chance) == 1 and WORDS[math.random(#WORDS)] end
  body = body:gsub("%f[%w_.][ijxy]%f[^%w_]", perhaps)
  return head .. ", a" .. body
end

return function(count)
  local faults, read, translated, programs = {}, 0, 0, 0
  local arguments = { 3, 1, 2, 0.5, 0.25, cu.range(1, 8), cu.zeros(8, { dtype = "int16" }), cu.eye(2) }
  local function try(name, input, fn, ...)
    local ok, problem = pcall(fn, ...)
    if not ok and not (type(problem) == "string" and problem:find("^" .. name .. ": ")) then
      faults[tostring(problem)] = ("%s\n  %q"):format(problem, input:sub(1, 2000))
    end
    return ok and 1 or 0
  end
  local fn, source
  for turn = 0, count - 1 do
    if turn % math.max(50, count // 1000) == 0 then -- a translation takes as long as 200 readings
      fn, source = random_program(math.random(1 << 40), { fails = true, inexact = true })
      source = reworded(source)
      local chunk = load(source, "=program")
      if chunk then
        local kernel = cu.jit(load(string.dump(chunk, turn % 3 == 0))(cu))
        translated = translated + try("source", source, kernel.source, kernel, table.unpack(arguments))
        programs = programs + 1
      end
    end
    local bytes = damage(string.dump(fn, turn % 2 == 0), BYTES)
    read = read + try("parse", bytes, function(...) return (check.arguments(...)) end, "parse", bytecode.parse, bytes)
  end
  local summary = "%d dumps, %d of them read; %d programs, %d of them translated"
  return faults, summary:format(count, read, programs, translated)
end
