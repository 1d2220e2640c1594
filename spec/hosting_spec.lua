-- Many Lua states in one host program, and what the host finds as it left it.
local hosted = require("spec.support.hosted")
local outside = require("spec.support")

local it = hosted.it(it, pending)

local function succeeds(output, ok)
  assert.is_true(ok, output)
  return output
end

-- The variables under which de_DE can be chosen. It has a decimal comma, and other letters and order.
local function german_locale(folder)
  if outside.run_lua("io.write(os.setlocale('de_DE') or '')") == "de_DE" then
    return ""
  end
  succeeds(outside.shell(("unset LD_PRELOAD; localedef -i de_DE -f ISO-8859-1 %s/de_DE"):format(folder)))
  return "LOCPATH=" .. folder
end

describe("a host program #process", function()
  outside.each_device(it, pending, function(device, it_here)
    it_here("runs eight states at once, from their first use of each library #threads", function()
      local folder <close> = outside.folder()
      local cache = device == "cpu" and "LUACUDA_CACHE_DIR=" .. folder.path or ""
      local output = hosted.run_apart("OMP_NUM_THREADS=3 " .. cache, function(...)
        local code = [[
          local device, folder = ...
          local count = 0
          for _ = 1, 3 do
            for _, work in pairs(require("spec.host.workload")) do
              work({ device = device }, folder)
              cu.trim()
              count = count + (os.getenv("PATH") and cu.info() and 1)
            end
          end
          return count]]
        return table.concat({ host.run(8, "_G string table math utf8 io os debug package", code, ...) }, " ")
      end, device, folder.path)
      local count = 0
      for _ in pairs(require("spec.host.workload")) do
        count = count + 3
      end
      assert.equal(tostring(count):rep(8, " "), output)
    end)

    it_here("opens and closes 1000 states, and holds no more than after 20", function()
      succeeds(hosted.run_apart("", function(device)
        local code = [[
          local on = { device = ... }
          a, stream = cu.ones({ 70, 70 }, on), cu.stream(on.device)
          graph = cu.capture(function() return cu.matmul(a, a) + 1 end)
          cu.fuse(function(x) return x + 1 end)(stream:run(graph))
          kept = setmetatable({}, { __gc = function() late = { a + a, cu.capture(cu.neg, a) } end })
        ]]
        local function open_and_close(count)
          for i = 1, count do
            host.run(i % 2, "_G string table math utf8 debug", code, device)
          end
          cu.trim()
          collectgarbage()
          return host.holdings(), host.usage()
        end
        local holdings, descriptors, _, heap = open_and_close(20)
        local holdings_then, descriptors_then, _, heap_then = open_and_close(1000)
        assert.same({ holdings, descriptors, 0 }, { holdings_then, descriptors_then, cu.memory().live })
        assert.is_true(heap_then - heap < 200000, heap_then - heap)
      end, device))
    end)

    it_here("keeps its signal handlers, locale, environment and CUDA context", function()
      local folder <close> = outside.folder()
      local environment = ("%s LUACUDA_CACHE_DIR="):format(german_locale(folder.path))
      succeeds(hosted.run_apart(environment, function(device, folder)
        assert.equal("de_DE", os.setlocale("de_DE"))
        host.catch_signals()
        local work, before = require("spec.host.workload"), host.settings()
        local function leaves_settings(fn, ...)
          fn(...)
          for line in host.settings():gmatch("[^\n]+") do
            assert.is_truthy(before:find(line, 1, true), "now: " .. line)
          end
          assert.equal(before, host.settings())
        end
        leaves_settings(cu.info)
        leaves_settings(pcall, cu.kernel, "__global__ void k() { wrong }", "k")
        leaves_settings(work.kernels, { device = device })
        if device ~= "cpu" then
          host.driver("cuCtxCreate_v2", true, 0, 0)
          before = host.settings()
        end
        for _, name in ipairs({ "products", "transfers", "streams", "measuring", "files" }) do
          leaves_settings(work[name], { device = device }, folder)
        end
        leaves_settings(collectgarbage)
        leaves_settings(cu.trim)
      end, device, folder.path))
    end)

    it_here("needs no io, os, debug or package", function()
      local folder <close> = outside.folder()
      local messages = hosted.host.run(0, "_G string table math utf8", hosted.dump(function(device, folder)
        local a = cu.ones({ 9, 9 }, { device = device })
        local function square() return a:matmul(a) end
        cu.save(folder .. "/a.npy", a)
        cu.imsave(folder .. "/a.png", a)
        cu.compare({ { "one", square }, { "two", square } }, { budget = 0.01 }):save(folder .. "/a.html")
        local _, report = cu.crossover(cu.add, { sizes = { 2, 4 }, budget = 0.01 })
        report:save(folder .. "/a.json")
        local messages = { cu.cfunction("int one(void) { return 1; }", "one")(), square():sum(), #tostring(report) > 0 }
        for i, call in ipairs({ { cu.load, folder .. "/a.npy" }, { cu.jit, square }, { cu.fuse, square } }) do
          messages[2 + i] = select(2, pcall(table.unpack(call)))
        end
        return table.concat(messages, "\n")
      end), device, folder.path)
      assert.matches("^1\n729.0\nload: this needs io.*\njit: this needs debug.*\nfuse: this needs debug", messages)
    end)
  end)

  it("is told which of Lua's libraries it must open", function()
    outside.raises(function() hosted.host.run(0, "_G string table math", "") end, "needs Lua's utf8 library")
  end)

  it("is told of single functions that it has left out", function()
    hosted.run(function()
      _G.collectgarbage, _G.string.dump = nil, nil
      support.raises(function() cu.jit(function() end) end, "needs string.dump")
      support.raises(function() cu.timeit(print) end, "collectgarbage, which the host")
      support.raises(function() cu.profile(print) end, "collectgarbage, which the host")
    end)
  end)

  it("gets the same code and files under a decimal comma", function()
    local folder <close> = outside.folder()
    local function outputs(locale, folder)
      assert.equal(locale, os.setlocale(locale))
      local a = cu.array({ { 0.5, 1e-7 } })
      local factor = load("return function(x) x[1][1] = x[1][2] * 1.5 + 1e-3 end", "=f\xe4ctor")()
      local texts = { tostring(a), cu.jit(factor):source(a) }
      texts[3] = require("luacuda.kernel").prepare("", { defines = { a_b = 0.1, ab = 2.5e-9, B = 1 } }, "k.cu")
      local report = cu.report({
        { n = 1.5, median = 2.5e-6, Zeta = 0.25, alpha = { 0.5 }, [" \xa0=x"] = "\xe4" },
        { n = 2.5, median = 1.25e-3, Zeta = 0.75, alpha = "x" },
      })
      for _, extension in ipairs({ "csv", "json", "md", "svg", "html" }) do
        report:save(folder .. "/report." .. extension)
        texts[#texts + 1] = support.read_file(folder .. "/report." .. extension):gsub("[-%d]+.%d%d:%d%d[:%d]*", "now")
      end
      cu.save(folder .. "/a.npy", a)
      texts[#texts + 1] = support.read_file(folder .. "/a.npy") .. tostring(cu.load(folder .. "/a.npy"))
      support.write_file(folder .. "/" .. locale .. ".txt", table.concat(texts, "\n"))
    end
    local environment = german_locale(folder.path)
    for _, locale in ipairs({ "C", "de_DE" }) do
      succeeds(hosted.run_apart(environment, outputs, locale, folder.path))
    end
    assert.equal("", (outside.shell(("unset LD_PRELOAD; cd %s && diff -a C.txt de_DE.txt"):format(folder.path))))
  end)

  it("can fork while its other threads compute", function()
    succeeds(hosted.run_apart("LUACUDA_CACHE_DIR=", function()
      host.run(4, "_G string table math utf8 package", [[
        local function compiled(n) return cu.cfunction(("int f(void) { return %d; }"):format(n), "f")() == n end
        local function use_each_lock() assert(cu.ones(9):sum() == 9 and cu.memory() and compiled(math.random(1e9))) end
        for _ = 1, 4 do
          use_each_lock()
          for _ = 1, 50000 do
            cu.memory()
          end
          assert(require("spec_helper").in_child(use_each_lock), "a child hung or failed")
        end]])
    end))
  end)
end)
