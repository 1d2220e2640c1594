-- The reader of dumps, and the instructions that differ between the versions of Lua.
local bytecode = require("luacuda.jit.front.bytecode")
local check = require("luacuda.check")
local cu = require("luacuda")
local support = require("spec.support")

local function parse(bytes)
  return check.arguments("parse", bytecode.parse, bytes)
end

-- What a kernel of this body leaves in its array of three integers.
local function result_of(body)
  local out = cu.zeros(3, { dtype = "int64" })
  cu.jit(assert(load("return function(out, n)\n" .. body .. "\nend"))()):launch({ threads = 1 }, out, 3)
  return out:totable()
end

describe("bytecode", function()
  it("of an unknown version or format is refused", function()
    local bytes = string.dump(function() end)
    for _, header in ipairs({ "\27Lua\x53\0", "\27Lua\x56\0", "\27Lua\x54\1", "\27LJ\2\0\0" }) do
      support.raises(function() parse(header .. bytes:sub(7)) end, "only the bytecode of Lua 5.4 and 5.5")
    end
  end)

  it("gives integers of every size, and texts that an inner function has too", function()
    local long = ("x"):rep(300)
    local constants = { 1 << 40, -(1 << 40), math.maxinteger, math.mininteger, 0.5, "word", long }
    local source = "local function inner() return 'later', 'word' end local later = { %q, %q, %q, %q, %q, %q, %q }"
    local prototype = parse(string.dump(assert(load(source:format(table.unpack(constants))))))
    assert.same(constants, table.move(prototype.constants, 0, #constants - 1, 1, {}))
    assert.equal("later", prototype.locals[#prototype.locals].name)
  end)

  it("gives lines that are far apart", function()
    for padding = 0, 3 do -- Lua 5.5 aligns them
      local source = "local " .. ("x"):rep(padding + 1) .. " = 1" .. ("\n"):rep(1000) .. "return 2"
      local code = parse(string.dump(assert(load(source, ("n"):rep(padding))))).code
      assert.same({ 1, 1001 }, { code[2].line, code[3].line })
    end
  end)

  it("shifts a constant, and by one", function()
    assert.same({ 40, 12, 1 }, result_of("out[1], out[2], out[3] = 5 << n, n << 2, n >> 1"))
  end)

  it("keeps the counters, limits and steps of nested loops apart", function()
    assert.same({ 27, 27, 2 }, result_of([[
      for i = 1, n do
        for j = 7, 2, -n do out[1] = out[1] + i + j // 2 end
        for x = 0.5, n, 1.5 do out[2] = out[2] + x * 2 + i end
      end
      for _ = n, 4 do out[3] = out[3] + 1 end]]))
  end)

  local it_with_globals = _VERSION == "Lua 5.4" and pending or it
  it_with_globals("may declare the globals that it reads, but not define one", function()
    assert.same({ 3, 0, 0 }, result_of("global math; out[1] = math.abs(-n)"))
    support.raises(function() result_of("global math = 1") end, "cannot define a global")
  end)
end)
