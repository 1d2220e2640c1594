-- What only a whole process shows: start, exit, fork and the environment.
local cu = require("luacuda")
local support = require("spec.support")

local in_child = require("spec_helper").in_child
local it_on_gpu = support.it_on("cuda:0", it, pending)

describe("a #process", function()
  support.each_device(it, pending, function(device, it)
    it("exits in silence with live arrays, after threaded work", function()
      local work = ("a = cu.rand({400, 400}, {device = %q}) b = cu.matmul(a, a) "):format(device)
      assert.same({ "", true }, { support.run_lua(work) })
      assert.same({ "", true }, { support.run_lua(work .. "os.exit(0)") })
    end)
  end)

  it("transposes within the 256 KiB of stack that hosts are asked for", function()
    local source = "local a = require('luacuda').ones({600, 600}) print((a.T + a.T + a.T):sum())"
    local output = support.shell("ulimit -s 256 && " .. support.lua .. " -e " .. support.quote(source))
    assert.equal("1080000.0\n", output)
  end)

  it("refuses work from a finalizer that runs after the module's own", function()
    local source = "setmetatable({}, {__gc = function() print(pcall(cu.ones, 3)) end}) cu = require 'luacuda'"
    assert.matches("false.*shut down", (support.shell(support.lua .. " -e " .. support.quote("keep = " .. source))))
  end)

  it("refuses to open in a finalizer, when its own might never run", function()
    local source = "keep = setmetatable({}, {__gc = function() print(pcall(require, 'luacuda')) end})"
    assert.matches("false.*inside a finalizer", (support.shell(support.lua .. " -e " .. support.quote(source))))
  end)

  it("computes on the CPU after a fork", function()
    local a = cu.ones({ 300, 300 })
    local expected = cu.matmul(a, a)
    assert.is_true(in_child(function()
      assert.is_true(cu.equal(cu.matmul(a, a), expected))
    end))
  end)

  it_on_gpu("is told that the GPU cannot follow a fork", function()
    local host = cu.ones(100000)
    local there = host:to_device()
    assert.is_true(in_child(function()
      support.raises(function() cu.dot(there, there) end, "fork")
      there:free()
      assert.equal(100000, cu.dot(host, host))
    end))
    assert.equal(100000, cu.dot(there, there))
  end)

  it("says once why to_device stays on the CPU", function()
    local output, ok = support.run_lua(
      "print(cu.ones(1):to_device().device, cu.to_device({1}).device, select('#', cu.gpu()), cu.gpu(), #cu.devices())",
      "CUDA_VISIBLE_DEVICES="
    )
    assert.is_true(ok)
    assert.matches("^luacuda: no GPU[^\n]+\ncpu\tcpu\t1\tnil\t1\n$", output)
  end)

  it("runs OpenBLAS's kernels for this CPU, and leaves the environment alone", function()
    local output = support.run_lua(
      "print(cu.info().openblas_core, os.getenv('OPENBLAS_CORETYPE'), os.getenv('OPENBLAS_NUM_THREADS'))",
      "env -u OPENBLAS_CORETYPE OPENBLAS_NUM_THREADS=3"
    )
    local wanted = ({ avx512 = "SkylakeX", avx2 = "Haswell" })[cu.info().vector_levels:match("%S+")] or "%w+"
    assert.matches("^" .. wanted .. "\tnil\t3\n$", output)
  end)

  local with_avx2 = cu.info().vector_levels:find("avx2") and it or pending
  with_avx2("warns when OpenBLAS is made to run old kernels", function()
    assert.matches("Prescott kernels", (support.run_lua("cu.info()", "OPENBLAS_CORETYPE=Prescott")))
  end)

  local with_avx512 = cu.info().vector_levels:find("avx512") and it or pending
  with_avx512("warns in cu.info and in timings when OpenBLAS is held one level down", function()
    local source = [[
      local a = cu.ones({ 30, 30 })
      local function warning(fn) return (cu.timeit(fn, { budget = 0.01 }).warning or ""):match("OpenBLAS") end
      print(tostring(cu.info()):match("warning.*"),
        warning(function() a:matmul(a) end), warning(function() a:sum() end))]]
    assert.matches("^warning +OpenBLAS runs its Haswell.*unset OPENBLAS_CORETYPE\tOpenBLAS\tnil\n$",
      (support.run_lua(source, "OPENBLAS_CORETYPE=Haswell")))
    assert.equal("nil\tnil\tnil\n", (support.run_lua(source, "env -u OPENBLAS_CORETYPE")))
  end)

  for _, level in ipairs({ "avx2", "portable" }) do
    local at_level = cu.info().vector_levels:find(level) and it or pending
    at_level("passes the CPU's specs at the " .. level .. " level #build", function()
      local environment = "env -u LUACUDA_SPEC_NEEDS_GPU -u VERBOSE CUDA_VISIBLE_DEVICES= LUACUDA_VECTOR=" .. level
      assert.equal(level .. "\n", (support.run_lua("print(cu.info().vector)", environment)))
      local specs = support.lua .. " spec/support/run.lua --tags=conformance,loops,lanes --exclude-tags=one_level"
      local output, ok = support.shell(environment .. " " .. specs)
      assert.is_true(ok, output)
      assert.matches("^%d%d%d+ passed, 0 failed", output)
    end)
  end
end)
