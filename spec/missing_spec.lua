-- Without a library or a compiler: the error says what to install, and all that does not need it works.
local cu = require("luacuda")
local hosted = require("spec.support.hosted")
local outside = require("spec.support")

local it = hosted.it(it, pending)
local it_with_toolkit = cu.info().toolkit and it or pending
local it_on_gpu = outside.it_on("cuda:0", it, pending)

-- `failing` is code that must raise with `advice`, and `working` names parts of spec/host/workload.lua.
local function lacks(environment, device, failing, advice, working)
  local output, ok = hosted.run_apart(environment, function(device, failing, advice, working)
    for _ = 1, 2 do
      support.raises(function() load("local on = ... " .. failing)({ device = device }) end, advice)
    end
    for name, place in working:gmatch("(%a+)@?([%w:]*)") do
      require("spec.host.workload")[name]({ device = place ~= "" and place or device })
    end
  end, device, failing, advice, working)
  assert.is_true(ok, output)
end

local ON_CPU = "create@cpu elementwise@cpu products@cpu kernels@cpu"

-- A driver that has one function, and no others.
local function with_driver(body, advice)
  local folder <close> = outside.folder()
  outside.write_file(folder.path .. "/driver.c", ("int cuDriverGetVersion(int *version) { %s }"):format(body))
  assert.equal("", (outside.shell("unset LD_PRELOAD; cd " .. folder.path .. "; cc -shared driver.c -o libcuda.so.1")))
  lacks("LD_LIBRARY_PATH=" .. folder.path .. ":$LD_LIBRARY_PATH", "cuda", "cu.ones(1, on)", advice, ON_CPU)
end

describe("a #process", function()
  it_with_toolkit("with no driver", function()
    lacks("SPEC_HIDDEN_LIBRARY=libcuda.so", "cuda", "cu.ones(1, on)", "install the NVIDIA driver", ON_CPU)
  end)

  it_with_toolkit("with an old driver, one that lacks a function, or the toolkit's stub", function()
    with_driver("*version = 11040; return 0;", "supports CUDA 11.4, but luacuda was built with CUDA 1")
    with_driver("*version = 99000; return 0;", "install a newer driver")
    with_driver("return 34;", "stub; install the NVIDIA driver")
  end)

  it_with_toolkit("with no NVRTC", function()
    local failing = "cu.kernel('__global__ void k() {}', 'k')"
    lacks("SPEC_HIDDEN_LIBRARY=nvrtc LUACUDA_CACHE_DIR=", "cpu", failing, "install the CUDA", ON_CPU)
  end)

  it_on_gpu("with no NVRTC runs the kernels that are cached", function()
    require("spec.host.workload").elementwise({ device = "cuda:0" })
    local failing = ("cu.kernel('__global__ void k() { /* %s */ }', 'k')"):format(math.random())
    lacks("SPEC_HIDDEN_LIBRARY=nvrtc", "cuda:0", failing, "libnvrtc", "elementwise")
  end)

  it_on_gpu("with no cuBLAS multiplies integers, and floats that are few", function()
    local failing = [[
      local whole, few = cu.ones({ 1100, 1100 }, { dtype = "int16", device = "cuda" }), cu.ones({ 9, 9 }, on)
      assert(whole:matmul(whole):min() == 1100 and few:matmul(few):min() == 9)
      cu.matmul(whole / 1, whole / 1)]]
    lacks("SPEC_HIDDEN_LIBRARY=cublas", "cuda:0", failing, "libcublas", "create streams kernels " .. ON_CPU)
  end)

  it("with no OpenBLAS", function()
    local failing = "assert(cu.info().openblas:find('install')) cu.matmul(cu.eye(99), cu.eye(99))"
    lacks("SPEC_HIDDEN_LIBRARY=openblas", "cpu", failing, "install libopenblas0", "create elementwise kernels")
  end)

  it("with no libpng", function()
    lacks("SPEC_HIDDEN_LIBRARY=libpng", "cpu", "cu.imsave('never.png', cu.eye(2))", "install libpng", "create")
    local folder <close> = outside.folder()
    cu.imsave(folder.path .. "/a.png", cu.eye(2))
    local reading = ("cu.imread('%s/a.png')"):format(folder.path)
    lacks("SPEC_HIDDEN_LIBRARY=libpng", "cpu", reading, "install libpng", "create")
  end)

  it("with no libzip", function()
    local folder <close> = outside.folder()
    local path = folder.path .. "/a.npz"
    cu.save(path, {})
    for _, failing in ipairs({ "cu.load('%s')", "cu.save('%s', { a = cu.eye(2) })" }) do
      local others = ("cu.save('%s.npy', cu.eye(2)) cu.load('%s.npy') "):format(path, path)
      lacks("SPEC_HIDDEN_LIBRARY=libzip", "cpu", others .. failing:format(path), "install libzip", "create")
    end
  end)

  it("with no Jansson", function()
    local failing = "cu.load_report('spec/released/af21ed3_sweep.json')"
    lacks("SPEC_HIDDEN_LIBRARY=jansson", "cpu", failing, "install libjansson", "create")
  end)

  it("with no C compiler", function()
    for _, failing in ipairs({ "cu.cfunction('void f(void) {}', 'f')", "cu.fuse(function(x) return x end)(1)" }) do
      lacks("LUACUDA_CC=no-such-compiler", "cpu", failing, "install gcc", "create elementwise products streams")
    end
  end)

  it_on_gpu("with no C compiler runs kernels written in Lua", function()
    lacks("LUACUDA_CC=no-such-compiler", "cuda:0", "cu.cfunction('void f(void) {}', 'f')", "install gcc", "kernels")
  end)
end)
