-- Arrays that are reached in the awkward ways that Lua allows.
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises

describe("an array", function()
  support.each_device(it, pending, function(device, it)
    local on = { device = device }

    it("works in an older object's finalizer until its own has run", function()
      local before, seen = support.live_bytes(device), {}
      local function finalize(holder)
        seen[holder.name] = select(2, pcall(cu.sum, holder.array))
        seen.made = seen.made or cu.ones(2, on) + 1
      end
      local function drop_both()
        local older = setmetatable({ name = "older" }, { __gc = finalize })
        older.array = cu.ones(3, on)
        setmetatable({ name = "newer", array = older.array:slice(1, 1, 2), older }, { __gc = finalize })
      end
      drop_both()
      support.live_bytes()
      assert.same({ 2, "sum: the array has been freed", 4 }, { seen.newer, seen.older, seen.made:sum() })
      seen.made = nil
      assert.equal(before, support.live_bytes(device))
    end)

    it("is released with a coroutine that dies, is closed, or is left suspended", function()
      local before = support.live_bytes(device)
      for _, ending in ipairs({ error, coroutine.yield }) do
        for _, closes in ipairs({ true, false }) do
          local view
          local thread = coroutine.create(function()
            local a <close> = cu.ones(9, on)
            local _ <close> = cu.stream(device)
            view = a:slice(1, 1, 2)
            ending(cu.capture(cu.neg, a))
          end)
          coroutine.resume(thread)
          assert.equal(2, view:sum())
          if closes then
            coroutine.close(thread)
            raises(function() view:sum() end, "freed")
          end
        end
      end
      assert.equal(before, support.live_bytes(device))
    end)

    it("leaves no capture, stream or profile running when its coroutine yields inside one", function()
      local stream = cu.stream(device)
      for _, enter in ipairs({ cu.capture, cu.profile, function(fn) stream:run(fn) end }) do
        raises(coroutine.wrap(function() enter(coroutine.yield) end), "yield")
        assert.equal(2, cu.ones(2, on):sum())
      end
      getmetatable(stream).__close(stream)
      assert.equal(1, cu.timeit(function() end, { loops = 1, samples = 1 }).samples)
    end)

    it("is not freed by a table's metamethods during a call, since none of them runs", function()
      local a = cu.eye(2, on)
      local function trap(contents)
        local function spring() a:free() end
        return setmetatable(contents, { __index = spring, __len = spring, __pairs = spring, __call = spring })
      end
      a:assign(trap({ trap({ 1, 2 }), trap({ 3, 4 }) }))
      local joined = cu.concat(trap({ a:slice(trap({ trap({ 2, 2 }) })), a }), trap({ axis = 1 }))
      assert.same({ 3, 2 }, joined:reshape(trap({ -1 })):take(trap({ 1, 4 }), trap({})):totable())
      assert.equal(10, a:sum(trap({})))
    end)

    it("is refused by a kernel when reading a captured table frees it", function()
      local a, armed = cu.zeros(2, on), false
      local settings = setmetatable({}, { __index = function() return armed and a:free() or 1 end })
      local kernel = cu.jit(function(x) x[1] = settings.value end)
      kernel:launch({ threads = 1 }, a)
      armed = true
      raises(function() kernel:launch({ threads = 1 }, a) end, "has been freed")
    end)

    it("and every other object refuses a stranger in each metamethod", function()
      local has_toolkit, kernel = pcall(cu.kernel, "__global__ void k() {}", "k")
      local a = cu.ones(2, on)
      local objects = { a, cu.stream(device), cu.capture(cu.neg, a), cu.report({}), cu.info() }
      objects[#objects + 1] = has_toolkit and kernel or nil
      for _, object in ipairs(objects) do
        for name, metamethod in pairs(getmetatable(object)) do
          local key = name == "__index" and (object == kernel and "name" or "device") or {}
          for _, stranger in ipairs({ {}, "text", io.stdout, object == a and objects[2] or a }) do
            if name:find("^__") and type(metamethod) == "function" then
              local message = raises(function() metamethod(stranger, key) end)
              assert.is_truthy(message:find("must be") or message:find("cannot be compared"), message)
            end
          end
        end
      end
      for _, object in ipairs({ objects[3], objects[2], a }) do
        for _, name in ipairs({ "__gc", "__close", "__gc" }) do
          getmetatable(object)[name](object)
        end
      end
      raises(objects[3], "freed")
      raises(function() objects[2]:sync() end, "closed")
      raises(function() return a + 1 end, "freed")
    end)

    it("that a finalizer makes as the state closes is refused afterwards #process", function()
      local source = ([[
        first = setmetatable({}, { __gc = function()
          print(select(2, pcall(cu.sum, late)), select(2, pcall(function() return late.pinned end)), graph)
          late:free() graph:free()
        end })
        cu = require "luacuda"
        last = setmetatable({}, { __gc = function()
          late = cu.ones(9, { device = %q })
          graph = cu.capture(cu.neg, late)
        end })
      ]]):format(device)
      local output, ok = support.shell(support.lua .. " -W -e " .. support.quote(source))
      assert.matches("^sum: [^\t]*shut down[^\t]*\t[^\t]*shut down[^\t]*\tgraph %(freed%)\n$", output)
      assert.is_true(ok)
    end)
  end)
end)
