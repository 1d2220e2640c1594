-- Cards that are not at hand: the real NVRTC, over spec/driver, which takes their code and runs none of it.
local cu = require("luacuda")
local support = require("spec.support")

local BUILD = package.searchpath("luacuda.core", package.cpath):match("^(.*)/luacuda/core%.so$")
local toolkit = cu.info().toolkit
local it = toolkit and it or pending
local is_cuda_12 = toolkit and toolkit:find("^12%.")
local knows_blackwell = toolkit and not toolkit:find("^12%.[0-7]$")

-- Gives what the code prints, and what the driver was given.
local function on_cards(cards, code, environment)
  local folder <close> = support.folder()
  local log = folder.path .. "/log"
  support.write_file(log, "")
  local output, ok = support.run_lua(code, ("LUACUDA_PTX= %s FAKE_CARDS='%s' FAKE_LOG=%s LD_LIBRARY_PATH=%s/driver")
    :format(environment or "", cards, log, BUILD))
  assert.is_true(ok, output)
  return output, support.read_file(log)
end

local function kinds_loaded(log)
  local seen, kinds = {}, {}
  for kind in log:gmatch("loaded (%a+_%d+)\n") do
    kinds[#kinds + 1] = not seen[kind] and kind or nil
    seen[kind] = true
  end
  return table.concat(kinds, " ")
end

-- A kernel of each origin: built in, the user's, from Lua and compiled.
local WORK = [[
  local a = cu.ones({ 300, 300 }, { dtype = "int32", device = "cuda" })
  local rows = cu.empty({ 128, 40000 }, { dtype = "float32", device = "cuda" })
  cu.sum(a:matmul(a.T + 1))
  cu.kernel("__global__ void k(int *x) { *x = 1; }", "k"):launch({ threads = 1 }, a)
  cu.jit(function(total) cu.atomic_add(total, 1, 0.5) end):launch({ threads = 9 }, cu.zeros(1, { device = "cuda" }))
  local scaled = cu.compile(function(x) return x / (x * x):sum({ axis = 2, keepdims = true }) end)
  assert(tostring(scaled:explain(rows)):find("fused"))
  cu.sync()
  print(a.device)]]

local LISTING = [[print(table.concat(cu.devices(), " "), cu.gpu(), cu.info().no_gpu)]]

describe("a card #build", function()
  for arch, wanted in pairs({
    [52] = is_cuda_12 and "sm_52",
    [61] = is_cuda_12 and "sm_61",
    [86] = "sm_86",
    [120] = knows_blackwell and "sm_120" or "compute_90",
  }) do
    it(("of sm_%d %s"):format(arch, wanted and "gets " .. wanted or "is not listed, and the toolkit for it is named"),
      function()
        if not wanted then
          return assert.matches("^cpu\tnil\tthe Fake .* too old for CUDA 13; install the CUDA 12 Toolkit",
            (on_cards(arch, LISTING)))
        end
        local output, log = on_cards(arch, WORK)
        assert.same({ "cuda:0\n", wanted }, { output, kinds_loaded(log) })
      end)
  end

  it("that is newer than any toolkit gets PTX", function()
    assert.matches("^compute_%d+$", kinds_loaded(select(2, on_cards(990, WORK))))
  end)

  it("that is too old for every toolkit does not block the next, which keeps its number", function()
    local output = on_cards("35 86", LISTING .. WORK .. [[
      print(select(2, pcall(cu.ones, 1, { device = "cuda:0" })))
      print(cu.ones(1):to_device().device, cu.stream().device, cu.ones(1, { pinned = true }).pinned)]])
    assert.matches("^cpu cuda:1\tcuda:1\tnil\ncuda:1\n.*'cuda:0' is not available: the Fake 35 .* sm_50 or later\n"
      .. "cuda:1\tcuda:1\ttrue\n$", output)
  end)

  it("can be run as an older one, through PTX", function()
    local output, log = on_cards(89, "print(cu.info().gpus[1].arch) " .. WORK, "LUACUDA_PTX=sm_86")
    assert.same({ "sm_86\ncuda:0\n", "compute_86" }, { output, kinds_loaded(log) })
    for _, wrong in ipairs({ "1", "sm_90", "sm_86a" }) do
      assert.matches("LUACUDA_PTX must be from sm_%d+ to sm_89", (on_cards(89, LISTING, "LUACUDA_PTX=" .. wrong)))
    end
  end)

  it("transfers when page-locking is refused", function()
    assert.equal("false\tfalse\t300000.0\n", (on_cards(86, [[
      local asked, plain = cu.ones(100000, { pinned = true }), cu.full(100000, 2.0)
      local total = asked:to_device():copy_to_host({ pinned = true }) + plain:to_device():copy_to_host()
      print(asked.pinned, plain.pinned, total:sum())]], "FAKE_NO_LOCKING=1")))
  end)

  it("reports a cuBLAS that cannot start", function()
    local output = on_cards(86, [[
      for _, dtype in ipairs({ "float32", "int8" }) do
        local a = cu.empty({ 1000, 1000 }, { dtype = dtype, device = "cuda" })
        print(pcall(cu.matmul, a, a))
      end]])
    assert.equal(2, select(2, output:gsub("false\t[^\n]*cuBLAS could not start on cuda:0", "")), output)
  end)
end)

describe("a card with slow float64 #build", function()
  -- In the longest stretch of PTX with no label, which is the loop over a thread's terms.
  local function count_float64_steps(arch, dtype, call)
    local code = ("local a = cu.empty(1 << 20, { dtype = %q, device = 'cuda' }) %s"):format(dtype, call)
    local _, log = on_cards(arch, code, "LUACUDA_PTX=sm_" .. arch)
    local most = 0
    for stretch in log:gsub("\n%$L__%w+_%d+:", "\0"):gmatch("[^\0]+") do
      local _, sums = stretch:gsub("add%.rn%.f64", "")
      local _, widenings = stretch:gsub("cvt%.f64%.f32", "")
      most = math.max(most, sums + widenings)
    end
    return most
  end

  for _, case in ipairs({
    { "float32", "a:sum()" }, { "float16", "a:mean()" }, { "float32", "a:dot(a)" }, { "bfloat16", "a:norm()" },
  }) do
    it(("spends few float64 instructions on 16 terms of %s in %s"):format(case[2], case[1]), function()
      assert.is_true(count_float64_steps(80, case[1], case[2]) >= 32)
      local steps = count_float64_steps(86, case[1], case[2])
      assert.is_true(steps > 0 and steps <= 4, steps)
    end)
  end

  it("is named in a timing of float64 work, and in no other", function()
    local code = [[
      for _, dtype in ipairs({ "float64", "float32" }) do
        local a, host = cu.empty(99, { dtype = dtype, device = "cuda" }), cu.zeros(99)
        local timing = cu.timeit(function() return a + a, a:sum(), host:to_device() end, { budget = 0.01 })
        print((timing.warning or ""):match("cuda:0 does float64.-float32"))
      end]]
    assert.equal("cuda:0 does float64 arithmetic 32 times slower than float32\nnil\n", (on_cards(86, code)))
    assert.equal("nil\nnil\n", (on_cards(80, code)))
  end)
end)
