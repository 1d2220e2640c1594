local cu = require("luacuda")
local core = require("luacuda.core")
local layouts = require("spec.support.layouts")
local reference = require("spec.support.reference")
local support = require("spec.support")

local raises = support.raises
local it_on_gpu = support.it_on("cuda:0", it, pending)
local it_compiles = cu.info().toolkit and it or pending

local SOURCE = [[
#include <stdint.h>
#include <math.h>
typedef float real;
extern "C" __global__ void saxpy(real *y, const real *__restrict__ x, real alpha, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += alpha * x[i];
}
// __global__ void commented_out(int);
__global__ void __launch_bounds__(128) numbers(double *out, int8_t a, uint16_t b, int64_t c, size_t d, bool e,
  double f) {
    __shared__ double staged[8];
    staged[threadIdx.x] = threadIdx.x == 0 ? a : threadIdx.x == 1 ? b : threadIdx.x == 2 ? c : threadIdx.x == 3 ? d
                        : threadIdx.x == 4 ? e : threadIdx.x == 5 ? f : INFINITY;
    __syncthreads();
    out[6 - threadIdx.x] = staged[6 - threadIdx.x];
}
template <class T, int Scale> __global__ void scale(T *values) { values[threadIdx.x] *= Scale; }
__global__ void mark(int *out, int width) {
    out[(blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x] = gridDim.z;
}
__global__ void wide(float4 *values, void *anything) { values[0].w = *(char *)anything; }
__global__ void dynamic(int *out, int last) {
    extern __shared__ volatile int space[];
    space[last] = 5;
    out[0] = space[last];
}
]]

local function on_gpu(values, dtype)
  return cu.array(values, { dtype = dtype, device = "cuda" })
end

describe("a user's kernel", function()
  it_compiles("compiles with or without a GPU, and tells what it uses", function()
    local kernel = cu.kernel(SOURCE, "numbers")
    assert.same({ "numbers", 64 }, { kernel.name, kernel.shared })
    assert.is_true(kernel.registers > 0)
    assert.matches("^kernel numbers: %d+ registers", tostring(kernel))
  end)

  it_compiles("shows the compiler's message with the user's own line", function()
    raises(function() cu.kernel("\xEF\xBB\xBF__global__ void k() {\r\n\r\n  oops = 1;\r\n}", "k",
      { defines = { A = 1 } }) end, "kernel.cu(3)", "oops")
    raises(function() cu.kernel(SOURCE, "sapxy") end, "no __global__ function 'sapxy'", "'saxpy', 'numbers'")
    raises(function() cu.kernel(SOURCE, "saxpy", { options = { "--no-such" } }) end, "--no-such")
    raises(function() cu.kernel("struct s { int a; }; __global__ void k(int, int s::*) {}", "k") end, "parameter 2")
  end)

  it_compiles("is found where a reading of the source misleads", function()
    local source =
      "#if 0\n__global__ void gone() {}\n#endif\nnamespace n { __global__ void inner() {} }\n__global__ void k() {}"
    assert.same({ "k", "n::inner" }, { cu.kernel(source, "k").name, cu.kernel(source, "n::inner").name })
  end)

  it_compiles("takes defines, even those named as templates' parameters are", function()
    local source = "__global__ void k(T *x) { static_assert(N == 16 && HALF == 0.5 && ON); T a[N] = {}; *x = a[1]; }"
    assert.equal("k",
      cu.kernel(source, "k", { defines = { T = "float", N = 2 ^ 4, HALF = 0.5, ON = true, type = 1 } }).name)
  end)

  it_compiles("sees a change in a header of the user's", function()
    local folder <close> = support.folder()
    local function shared_bytes(size)
      support.write_file(folder.path .. "/size.h", "#define SIZE " .. size)
      local source = '#include "size.h"\n__global__ void k(int *x) { __shared__ volatile int s[SIZE]; *x = s[*x]; }'
      return cu.kernel(source, "k", { options = { "-I" .. folder.path } }).shared
    end
    assert.same({ 16, 32 }, { shared_bytes(4), shared_bytes(8) })
  end)

  it_compiles("is cached under options that name no file", function()
    local function compile() cu.kernel(SOURCE, "saxpy", { options = { "-lineinfo", "-DHALF=1/2" } }) end
    compile()
    local before = core.counters().compilations
    compile()
    assert.equal(before, core.counters().compilations)
  end)

  it_compiles("is refused when its source ends early for the compiler", function()
    raises(function() cu.kernel("__global__ void k() {}\n\xff", "k") end, "0xFF")
  end)

  it_compiles("checks its configuration and arguments", function()
    local saxpy, host = cu.kernel(SOURCE, "saxpy"), cu.ones(4, { dtype = "float32" })
    raises(function() saxpy:launch({ grid = 1 }) end, "threads", "block")
    raises(function() saxpy:launch({ thread = 1 }) end, "did you mean 'threads'")
    raises(function() saxpy:launch({ grid = 0, block = 1 }) end, "grid {0}")
    raises(function() saxpy:launch({ grid = { 1, 70000 }, block = 1 }) end, "65535")
    raises(function() saxpy:launch({ grid = 1, block = { 64, 64 } }) end, "1024")
    raises(function() saxpy.launch({ threads = 4 }) end, "colon")
    raises(function() saxpy:launch({ threads = 4 }, host) end, "takes 4 arguments, got 1")
    raises(function() saxpy:launch({ threads = 4 }, host, host, 1, 4) end, "argument 1", "to_device")
    raises(function() saxpy:launch({ threads = 4 }, cu.ones(4), host, 1, 4) end, "float32", "float64")
    raises(function() saxpy:launch({ threads = 4 }, 1, host, 1, 4) end, "want an array of float32")
  end)

  it_on_gpu("runs, with Lua numbers converted", function()
    local saxpy, y = cu.kernel(SOURCE, "saxpy"), cu.zeros(1000, { dtype = "float32", device = "cuda" })
    local x, before = cu.range(1, 1000, { like = y }), core.counters().launches
    saxpy:launch({ grid = 4, block = 256 }, y, x, 2, 1000)
    saxpy:launch({ threads = 1000 }, y, x, 0.5, 1e3)
    saxpy:bind({ threads = y.shape })(y, x, 0.5, 1000)
    saxpy:launch({ threads = 0 }, y, x, 9, 1000)
    assert.equal(before + 3, core.counters().launches)
    assert.is_true(cu.equal(y, cu.range(3, 3000, 3)))
    local out = cu.zeros(7, { device = "cuda" })
    cu.kernel(SOURCE, "numbers"):launch({ grid = 1, block = 7 }, out, -128, 65535, -1 << 40, 1 << 50, true, 0.1)
    assert.same({ -128, 65535, -1 << 40, 1 << 50, 1, 0.1, math.huge }, out:totable())
  end)

  it_on_gpu("runs templates, grids, vectors, halves and dynamic shared memory", function()
    local values = on_gpu({ 1, 2 }, "int16")
    cu.kernel(SOURCE, "scale<short, 3>"):launch({ grid = 1, block = 2 }, values)
    assert.same({ 3, 6 }, values:totable())
    local marks = cu.zeros({ 16, 64 }, { dtype = "int32", device = "cuda" })
    cu.kernel(SOURCE, "mark"):launch({ threads = { 64, 16 } }, marks, 64)
    assert.is_true(cu.equal(marks, cu.ones({ 16, 64 })))
    local four = on_gpu({ 0, 0, 0, 0, 0 }, "float32")
    cu.kernel(SOURCE, "wide"):launch({ grid = 1, block = 1 }, four, values)
    assert.equal(3, four[4])
    raises(function() cu.kernel(SOURCE, "wide"):launch({ threads = 1 }, four:slice(1, 2, 5), values) end,
      "aligned to 16")
    local half = on_gpu({ 1.5 }, "float16")
    cu.kernel("#include <cuda_fp16.h>\n__global__ void k(half *x, half y) { *x += y; }",
      "k"):launch({ grid = 1, block = 1 }, half, 2)
    assert.equal(3.5, half[1])
    local dynamic = cu.kernel(SOURCE, "dynamic")
    dynamic:launch({ grid = 1, block = 1, shared = 60000 }, marks, 14999)
    assert.equal(5, marks[1][1])
    raises(function() dynamic:launch({ grid = 1, block = 1, shared = 1e6 }, marks, 0) end, "too much")
  end)

  it_on_gpu("refuses what its parameters cannot take", function()
    local run, y = cu.kernel(SOURCE, "saxpy"):bind({ threads = 2 }), on_gpu({ 1, 2, 3 }, "float32")
    raises(function() run(y, y:slice(1, 1, 3, 2), 1, 2) end, "argument 2", "contiguous")
    raises(function() run(y, y, y, 2) end, "argument 3", "number")
    raises(function() run(y, y, "1", 2) end, "argument 3", "string")
    raises(function() run(y, y, 1, 2.5) end, "argument 4", "integer")
    raises(function() run(y, y, 1, 1 << 31) end, "argument 4", "out of range for int32")
    raises(function() run(y:broadcast_to(3), y, 1, 2) end, "read-only")
    raises(function() cu.kernel(SOURCE, "numbers"):bind({ grid = 1, block = 256 }) end, "allows 128")
    assert.same({ 1, 2, 3 }, y:totable())
  end)

  it_on_gpu("that faults is named, and leaves the CPU working #process", function()
    local output, ok = support.run_lua([[
      local a, locked = cu.ones(1, { device = "cuda" }), cu.ones(3, { pinned = true })
      local graph = cu.capture(function() return a + a + a end)
      cu.kernel("__global__ void stray(double *a) { a[1LL << 40] = 1; }", "stray"):launch({ threads = 1 }, a)
      print(select(2, pcall(cu.sync)))
      print(select(2, pcall(cu.ones, 3, { device = "cuda" })))
      print(cu.dot(locked, cu.ones(3)), cu.timer():elapsed() >= 0)
      graph:free()
      cu.trim()
    ]])
    assert.is_true(ok, output)
    assert.matches("'stray'.*new process.*\n.*new process.*\n3.0\ttrue\n$", output)
  end)
end)

-- The types of a pointer and of a number that stand for each dtype.
local C_TYPES = {
  bool = "bool", int8 = "int8_t", int16 = "short", int32 = "int", int64 = "long long", uint8 = "unsigned char",
  uint16 = "uint16_t", uint32 = "unsigned", uint64 = "size_t", float16 = "__half", bfloat16 = "__nv_bfloat16",
  float32 = "float", float64 = "double", complex64 = "cuFloatComplex", complex128 = "cuDoubleComplex",
}

describe("a kernel's parameter", function()
  local source = { "#include <cuComplex.h>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>" }
  for _, dtype in ipairs(reference.dtypes) do
    local takes_number = not reference.traits[dtype].part
    source[#source + 1] = ("__global__ void of_%s(T *to, const T *from, %s number) { to[0] = from[1]; %s }")
      :format(dtype, takes_number and "T" or "int", takes_number and "to[1] = number;" or ""):gsub("T", C_TYPES[dtype])
  end

  for turn, dtype in ipairs(reference.dtypes) do
    support.it_on("cuda:0", it, pending)("takes " .. dtype .. " and no other dtype", function()
      local kernel = cu.kernel(table.concat(source, "\n"), "of_" .. dtype)
      local from, values = layouts.random({ 2 }, dtype, "cuda:0", "contiguous")
      local to, is_complex = from:copy(), reference.traits[dtype].part
      kernel:launch({ threads = 1, block = 1 }, to, from, is_complex and 0 or values[1])
      reference.check(layouts.values(to), { values[2], values[is_complex and 2 or 1] }, dtype)
      local other = cu.zeros(2, { dtype = reference.dtypes[turn % #reference.dtypes + 1], device = "cuda:0" })
      raises(function() kernel:launch({ threads = 1 }, other, from, 0) end, "argument 1", other.dtype)
    end)
  end
end)

describe("the built-in kernels #build", function()
  local toolkit = cu.info().toolkit
  local newest = toolkit and toolkit:find("^12%.[0-7]$") and "sm_90" or "sm_120"
  local all = os.getenv("KERNELS") == "all"
  local architectures = all and { "sm_75", "sm_80", "sm_86", "sm_90", newest } or { "sm_75", newest }
  if toolkit and toolkit:find("^12%.") then
    architectures[1] = "sm_61"
    architectures[#architectures + 1] = all and "sm_52" or nil
  end
  for _, arch in ipairs(architectures) do
    it_compiles("compile for " .. arch, function()
      assert.is_true((all and cu.precompile or core.precompile_sample)(arch) > (all and 1100 or 120))
    end)
  end
end)
