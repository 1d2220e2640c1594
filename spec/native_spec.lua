-- Users' own CUDA and C: structs, variables, host arrays, libraries, headers and host code.
local core = require("luacuda.core")
local cu = require("luacuda")
local support = require("spec.support")

local raises = support.raises
local it_on_gpu = support.it_on("cuda:0", it, pending)
local it_compiles = cu.info().toolkit and it or pending

local ONE = { grid = 1, block = 1 }
local COPYING = { grid = 1, block = 4, copy = true }

local function on_gpu(values, dtype)
  return cu.array(values, { dtype = dtype, device = "cuda:0" })
end

-- Both C and CUDA. `report` writes each field of a scene.
local STRUCTS = [[
typedef struct { float x, y, z; } point;
struct span { const float *__restrict__ from; float *to; int n; };
enum mode { OFF, ON };
struct scene { char tag; double weight; point corners[2]; short grid[2][2]; bool lit; enum mode mode; struct span s; };
union either { int whole; float part; };
struct table { int values[1000]; };
#pragma pack(push, 1)
struct tight { char first; double second; };
#pragma pack(pop)
KERNEL void report(double *out, struct scene s, int last) {
    const double all[] = {(double)s.tag, s.weight, s.corners[0].x, s.corners[1].z, (double)s.grid[0][1],
        (double)s.grid[1][0], (double)s.lit, (double)s.mode, s.s.from[1], (double)s.s.n, (double)last};
    for (int i = 0; i < 11; i++) out[i] = all[i];
}
KERNEL void twice(struct span s) { for (int i = 0; i < s.n; i++) s.to[i] = 2 * s.from[i]; }
KERNEL void odd(double *out, union either e, struct tight t, struct table big) {
    out[0] = e.part;
    out[1] = t.first + t.second;
    out[2] = big.values[0] + big.values[999];
}
]]

local function compile_on(device, name)
  if device == "cpu" then
    return cu.cfunction(STRUCTS, name, { defines = { KERNEL = "" } })
  end
  return cu.kernel(STRUCTS, name, { defines = { KERNEL = "__global__" } }):bind(ONE)
end

describe("a struct passed by value", function()
  support.each_device(it, pending, function(device, it)
    local array = support.arrays_on(device)

    it("is a table of its fields, which may be structs, lists and arrays", function()
      local out, floats = cu.zeros(11, { device = device }), array({ 8, 9 }, "float32")
      local corners = { { 1, 2, 3 }, { 4, 5, 6 } }
      local scene = { 7, 0.25, corners, { { 1, -2 }, { 3, 4 } }, true, 1, { floats, floats, 2 } }
      compile_on(device, "report")(out, scene, 5)
      assert.same({ 7, 0.25, 1, 6, -2, 3, 1, 1, 9, 2, 5 }, out:totable())
    end)

    it("may be a union, packed or large, in a graph too", function()
      local out, odd, values = cu.zeros(3, { device = device }), compile_on(device, "odd"), cu.range(1, 1000):totable()
      odd(out, string.pack("f", 1.5), { 2, 0.5 }, { values })
      assert.same({ 1.5, 2.5, 1001 }, out:totable())
      local graph = cu.capture(function()
        out:fill(0)
        odd(out, string.pack("f", 4), { 1, 1 }, { values })
      end)
      values[1000] = 0
      graph()
      assert.same({ 4, 2, 1001 }, out:totable())
      graph:free()
    end)

    it("has arrays that a graph keeps alive", function()
      local twice, to = compile_on(device, "twice"), array({ 0, 0 }, "float32")
      local from = array({ 1, 2 }, "float32")
      local graph = cu.capture(function()
        twice({ from, to, 2 })
        twice({ to, to, 1 })
      end)
      from:free()
      local usurper = array({ 50, 60 }, "float32")
      graph()
      assert.same({ { 4, 4 }, { 50, 60 } }, { to:totable(), usurper:totable() })
      graph:free()
    end)

    it("has arrays that order streams and compiled functions", function()
      local twice, to = compile_on(device, "twice"), array({ 0, 0 }, "float32")
      local from = cu.zeros(1 << 22, { dtype = "float32", device = device })
      local first, second = cu.stream(device), cu.stream(device)
      first:run(function()
        for _ = 1, 8 do
          cu.add(from, 1, { out = from })
        end
      end)
      second:run(twice, { from, to, 2 })
      assert.same({ 16, 16 }, to:totable())
      cu.compile(function(x) twice({ x + 1, to, 2 }) end)(array({ 1, 2 }, "float32"))
      assert.same({ 4, 6 }, to:totable())
    end)

    it("is checked field by field", function()
      local twice, a = compile_on(device, "twice"), array({ 1, 2, 3 }, "float32")
      raises(function() twice(a) end, "argument 1", "want a table of 3 fields, got an array")
      raises(function() twice({ a, a }) end, "3 fields, got one of 2")
      raises(function() twice({ a, a, 1, 1 }) end, "3 fields, got one of 4")
      raises(function() twice({ a, a, n = 1 }) end, "in order", "'n'")
      raises(function() twice({ a, a, [4] = 1 }) end, "field 3", "got nil")
      raises(function() twice({ a, a, 0.5 }) end, "field 3: want an integer")
      raises(function() twice({ a:astype("int32"), a, 1 }) end, "field 1: want an array of float32")
      raises(function() twice({ a, a:slice(1, 1, 3, 2), 1 }) end, "field 2", "contiguous")
      raises(function() twice({ a, a:broadcast_to(3), 1 }) end, "field 2", "read-only")
      assert.same({ 1, 2, 3 }, a:totable())
      twice({ a:broadcast_to(3), a, 1 })
      assert.same({ 2, 2, 3 }, a:totable())
      local odd, out = compile_on(device, "odd"), cu.zeros(3, { device = device })
      raises(function() odd(out, { 1 }, { 1, 1 }, {}) end, "argument 2", "string of 4 bytes", "string.pack")
      raises(function() odd(out, "abc", { 1, 1 }, {}) end, "4 bytes, got one of 3")
      raises(function() odd(out, "abcd", { 1, 1 }, { { 1 } }) end, "field 1: want a table of 1000 elements")
    end)
  end)

  it("is bytes to a C function where its definition is not plain", function()
    local source = [[
      typedef float pair[2];
      typedef struct named named;
      struct named { pair p; int n; };
      struct bits { int low : 4, high : 4; };
      float f(named a, struct bits b, pair c) { return a.p[1] + a.n + b.high + c[1]; }]]
    local f = cu.cfunction(source, "f")
    assert.equal(33, f({ string.pack("ff", 1, 2), 20 }, string.pack("i4", 0x31), cu.full(2, 8, { dtype = "float32" })))
  end)

  it("is limited in bytes and in arrays", function()
    raises(function() cu.cfunction("struct s { char c[5000]; }; void f(struct s a) {}", "f") end, "4096 bytes")
    local f = cu.cfunction("struct s { const double *p[65]; }; void f(struct s a) {}", "f")
    local arrays = {}
    for i = 1, 65 do
      arrays[i] = cu.ones(1)
    end
    raises(function() f({ arrays }) end, "element 65", "at most 64 arrays")
  end)

  local CLASSES = [[
    struct vec { float x, y; __device__ vec(float a, float b) : x(a), y(b) {} };
    enum class side : unsigned char { left, right };
    template <class T> struct ray { vec from; T length = 1; side which; };
    struct shifted { char a; alignas(2) char b; int c; };
    class hidden { short secret; public: __device__ int get() const { return secret; } };
    __global__ void vectors(float *out, float3 v, dim3 d, uchar4 c, side s, ray<double> r) {
      const float all[] = {v.x, v.z, (float)d.y, (float)c.w, (float)s, r.from.y, (float)r.length, (float)r.which};
      for (int i = 0; i < 8; i++) out[i] = all[i];
    }
    __global__ void unread(int2 v, shifted s, hidden h, int *out) { *out = v.y + s.b + h.get(); }]]

  it_compiles("has fields that the compiler tells, or else is bytes", function()
    local vectors, out = cu.kernel(CLASSES, "vectors"):bind(COPYING), cu.zeros(8, { dtype = "float32" })
    local v, c = { 1, 2, 3 }, { 1, 2, 3, 4 }
    raises(function() vectors(out, { 1, 2 }, v, c, 1, {}) end, "argument 2", "3 fields")
    raises(function() vectors(out, v, { 1, -1, 1 }, c, 1, {}) end, "argument 3", "field 2", "uint32")
    raises(function() vectors(out, v, v, c, 256, {}) end, "argument 5", "uint8")
    raises(function() vectors(out, v, v, c, 1, { { 1, "x" }, 1, 1 }) end, "field 1: field 2: want a number")
    local unread = cu.kernel(CLASSES, "unread"):bind(ONE)
    raises(function() unread({ 1, 2 }, { 1, 2, 3 }, "ab", 0) end, "argument 2", "string of 8 bytes")
    raises(function() unread({ 1, 2 }, "12345678", { 1 }, 0) end, "argument 3", "string of 2 bytes")
    local old = cu.kernel("__global__ void k(float2) {}", "k", { options = { "-std=c++14", "-G" } })
    raises(function() old:launch(ONE, {}) end, "2 fields")
    local report = cu.kernel(STRUCTS, "report", { defines = { KERNEL = "__global__" } }):bind(COPYING)
    local fixed = out:broadcast_to(8)
    local scene = { 1, 1, { v, v }, { { 1, 1 }, { 1, 1 } }, true, 1, { fixed, fixed, 1 } }
    raises(function() report(cu.zeros(11), scene, 0) end, "field 7: field 2", "read-only")
    local odd = cu.kernel(STRUCTS, "odd", { defines = { KERNEL = "__global__" } }):bind(COPYING)
    raises(function() odd(cu.zeros(3), "abcd", { 1, 1 }, { {} }) end, "argument 4", "1000 elements")
  end)

  it_on_gpu("may be a vector, a dim3, an enum or a class", function()
    local out = cu.zeros(8, { dtype = "float32", device = "cuda:0" })
    local vectors = cu.kernel(CLASSES, "vectors")
    vectors:launch(ONE, out, { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9, 255 }, 1, { { 10, 11 }, 0.5, 1 })
    assert.same({ 1, 3, 5, 255, 1, 11, 0.5, 1 }, out:totable())
    local sum = on_gpu({ 0 }, "int32")
    cu.kernel(CLASSES, "unread"):launch(ONE, { 1, 2 }, string.pack("bxbxi4", 0, 30, 0), string.pack("i2", 400), sum)
    assert.equal(432, sum[1])
  end)
end)

describe("a kernel's variable", function()
  local SOURCE = [[
    __constant__ float weights[2][2];
    __device__ int calls = 5;
    __device__ float3 points[2];
    struct setting { int a, b, c; };
    namespace inner { __constant__ setting chosen; }
    __global__ void weigh(float *x) { x[threadIdx.x] *= weights[1][threadIdx.x]; atomicAdd(&calls, 1); }
    __global__ void read(float *x) { x[0] = calls + inner::chosen.b; x[1] = points[1].y; }]]

  it_compiles("must be one that the source has", function()
    local weigh = cu.kernel(SOURCE, "weigh")
    for _, name in ipairs({ "absent", "read", "setting", "chosen" }) do
      raises(function() weigh:global(name) end, "no __constant__ or __device__ variable '" .. name .. "'")
    end
    raises(function() weigh:global() end, "the name")
    raises(function() weigh:global("calls", "float") end, "unknown dtype")
    raises(function() weigh:global("calls", nil, "cpu") end, "a GPU")
    local found, problem = pcall(weigh.global, weigh, "inner::chosen")
    assert.is_true(found or problem:find(cu.info().no_gpu, 1, true) ~= nil, problem)
  end)

  it_on_gpu("is an array of its type, which the source's kernels share", function()
    local weigh, read = cu.kernel(SOURCE, "weigh"), cu.kernel(SOURCE, "read")
    local weights, calls, points = weigh:global("weights"), weigh:global("calls"), read:global("points")
    assert.same({ "float32", { 2, 2 }, "cuda:0" }, { weights.dtype, weights.shape, weights.device })
    assert.same({ "int32", { 1 }, "float32", { 2, 3 } }, { calls.dtype, calls.shape, points.dtype, points.shape })
    assert.same({ "uint8", { 12 } }, { read:global("inner::chosen").dtype, read:global("inner::chosen").shape })
    weights:assign(on_gpu({ { 1, 2 }, { 3, 4 } }, "float32"))
    points:assign({ { 1, 2, 3 }, { 4, 5, 6 } })
    calls:fill(10)
    read:global("inner::chosen", "int32"):assign({ 100, 200, 300 })
    local x = on_gpu({ 1, 10 }, "float32")
    weigh:launch({ grid = 1, block = 2 }, x)
    assert.same({ { 3, 40 }, { 12 } }, { x:totable(), calls:totable() })
    calls:free()
    read:launch(ONE, x)
    assert.same({ { 212, 5 }, { 12 } }, { x:totable(), read:global("calls"):totable() })
    raises(function() read:global("inner::chosen", "float64") end, "12 bytes", "float64")
  end)

  it_on_gpu("is ordered against launches on other streams, and read anew by a graph", function()
    local weigh = cu.kernel(SOURCE, "weigh")
    local weights, x, run = weigh:global("weights"), on_gpu({ 1, 1 }, "float32"), weigh:bind({ grid = 1, block = 2 })
    local long = cu.zeros(1 << 22, { dtype = "float32", device = "cuda:0" })
    local first, second = cu.stream("cuda:0"), cu.stream("cuda:0")
    first:run(function()
      for _ = 1, 8 do
        cu.add(long, 1, { out = long })
      end
      weights:assign(long:slice(1, 1, 2))
    end)
    second:run(run, x)
    assert.same({ 8, 8 }, x:totable())
    local graph = cu.capture(function()
      run(x)
      run(x)
    end)
    weights:fill(2)
    graph()
    assert.same({ 32, 32 }, x:totable())
    graph:free()
  end)
end)

describe("a launch with copy = true", function()
  local SOURCE = [[
    __global__ void add(const double *a, const double *b, double *c) {
      c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
    }]]

  it_compiles("checks host arrays before it moves any", function()
    local add, a = cu.kernel(SOURCE, "add"), cu.ones(5)
    raises(function() add:launch(ONE, a, a, a) end, "to_device", "copy = true")
    raises(function() add:launch({ threads = 1, copy = 1 }, a, a, a) end, "copy")
    raises(function() add:launch(COPYING, a, a:astype("int32"), a) end, "argument 2", "float64")
    raises(function() add:launch(COPYING, a, a, cu.ones(1):broadcast_to(4)) end, "argument 3", "read-only")
    raises(function() add:launch(COPYING, a, a, a:slice(1, 2, 5)) end, "argument 3", "overlaps")
  end)

  it_on_gpu("uploads host arrays, and downloads those that are not const", function()
    local add = cu.kernel(SOURCE, "add")
    local a, c = cu.array({ 1, 2, 3, 4 }, { dtype = "float64" }), cu.zeros(5)
    c[5] = 9
    local b = on_gpu({ 10, 20, 30, 40 }, "float64")
    local live, before = support.live_bytes("cuda:0"), core.counters()
    add:launch(COPYING, a, b, c)
    local after = core.counters()
    assert.same({ 72, 40 }, { after.uploaded - before.uploaded, after.downloaded - before.downloaded })
    assert.same({ 11, 22, 33, 44, 9 }, c:totable())
    assert.equal(live, support.live_bytes("cuda:0"))
    add:bind(COPYING)(a, b, a)
    assert.same({ 11, 22, 33, 44 }, a:totable())
  end)

  it_on_gpu("takes strided views and structs' arrays, in a graph too", function()
    local add, spaced = cu.kernel(SOURCE, "add"):bind(COPYING), cu.zeros(8)
    local a = cu.array({ 1, 2, 3, 4 }, { dtype = "float64" })
    add(a, cu.ones(1):broadcast_to(4), spaced:slice(1, 1, 7, 2))
    assert.same({ 2, 0, 3, 0, 4, 0, 5, 0 }, spaced:totable())
    local twice = cu.kernel(STRUCTS, "twice", { defines = { KERNEL = "__global__" } })
    local from, to = cu.ones(2, { dtype = "float32" }), cu.zeros(2, { dtype = "float32" })
    local graph = cu.capture(function() twice:launch({ grid = 1, block = 1, copy = true }, { from, to, 2 }) end)
    from:fill(3)
    graph()
    assert.same({ 6, 6 }, to:totable())
    graph:free()
  end)
end)

describe("a function of a built library", function()
  local function build(folder, name, source)
    support.write_file(folder.path .. "/code.c", source)
    local command = "unset LD_PRELOAD; cd %s && cc -shared -fPIC -Wl,-soname,libother.so.1 code.c -o '%s'"
    local output, ok = support.shell(command:format(support.quote(folder.path), name))
    assert.is_true(ok, output)
    return folder.path .. "/" .. name
  end

  it("is called through its declaration, with checked arguments", function()
    local folder <close> = support.folder()
    local path = build(folder, "a b.so", [[
      struct range { int first, last; };
      double total(const double *x, struct range r, unsigned long by) {
        double sum = 0;
        for (int i = r.first; i <= r.last; i++) sum += x[i];
        return sum * by;
      }
      int rand(void) { return 4; }]])
    local declaration = "struct range { int first, last; }; double total(const double[], struct range, unsigned long)"
    local total = cu.cfunction(declaration, "total", { library = path })
    assert.equal(10, total(cu.array({ 1.0, 2.0, 3.0 }), { 1, 2 }, 2))
    raises(function() total(cu.range(1, 3), { 1, 2 }, 2) end, "argument 1", "float64")
    local other = build(folder, "other.so", "int rand(void) { return 5; }")
    local function rand_of(library) return cu.cfunction("int rand(void);", "rand", { library = library })() end
    assert.same({ 4, 5, 4 }, { rand_of(path), rand_of(other), rand_of(path) })
  end)

  it("may be found by the loader, and says what is missing", function()
    local libm = { library = "libm.so.6" }
    assert.equal(24, cu.cfunction("double ldexp(double x, int by); // scales", "ldexp", libm)(3, 3))
    raises(function() cu.cfunction("int absent(void);", "absent", libm) end, "'libm.so.6' has no function 'absent'")
    raises(function() cu.cfunction("int f(void);", "g", libm) end, "no declaration of a function 'g'")
    raises(function() cu.cfunction("int f(int, ...);", "f", libm) end, "parameter 2")
    raises(function() cu.cfunction("int f(void);", "f", { library = "./absent.so" }) end, "cannot load", "absent.so")
    raises(function() cu.cfunction("int f(void);", "f", { library = "Makefile" }) end, "put ./ before")
    raises(function() cu.cfunction("int f(void);", "f", { library = 5 }) end, "library must be a path")
    raises(function() cu.kernel("", "f", libm) end, "library")
  end)
end)

describe("a user's CUDA file", function()
  it_compiles("may use uint and its kin, or declare them as it likes", function()
    local function takes(source, ...)
      raises(function() cu.kernel(source, "k"):launch(ONE, -1, -1) end, ...)
    end
    takes("__global__ void k(uint, ulong) { static_assert(sizeof(uchar) + sizeof(ushort) == 3); }", "uint32")
    takes("typedef unsigned int uint; __global__ void k(uint, ulong) {}", "uint32")
    takes("typedef unsigned char uint; __device__ int ushort; __global__ void k(uint, ulong) {}", "uint8")
    raises(function() cu.kernel("__global__ void k(uint *p) { p = 1.5; }", "k") end, "cannot be assigned")
  end)

  it_compiles("may include the standard headers", function()
    local includes = {}
    for name in ([[algorithm array cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring limits tuple
      type_traits utility cuda_runtime.h cuda_fp16.h inttypes.h math.h stdio.h string.h time.h]]):gmatch("%S+") do
      includes[#includes + 1] = ("#include <%s>\n"):format(name)
    end
    local source = table.concat(includes) .. [[
      template <class T> __global__ void k(T *x, std::uint8_t n) {
        static_assert(std::is_same_v<T, float> && std::numeric_limits<short>::max() == SHRT_MAX);
        static_assert(std::clamp(5, 1, 3) == 3 && std::min(1, 2) == 1 && std::max(1, 2) == 2);
        std::array<T, 2> two = {std::sqrt(x[0]) + std::abs(x[1]), std::pow(x[0], 2.0f) * T(M_SQRT2)};
        std::swap(two[0], two[1]);
        using namespace std;
        const size_t at = get<0>(make_tuple(1, 2));
        x[at] = isnan(x[0]) ? min(two[0], two[1]) : sqrt(abs(two[0]));
      }]]
    local kernel = cu.kernel(source, "k<float>")
    raises(function() kernel:launch(COPYING, cu.ones(2, { dtype = "float32" }), 256) end, "uint8")
    local message = raises(function() cu.kernel("#include <limits>\n__global__ void k() { oops; }", "k") end, "oops")
    assert.is_nil(message:find("warning"))
  end)

  it_compiles("may include the toolkit's headers, which name some standard ones", function()
    local source = [[#include <cuda/std/complex>
      __global__ void k(float *x) { *x = abs(cuda::std::complex<float>(x[0], x[1])); }]]
    assert.equal("k", cu.kernel(source, "k").name)
  end)

  it_compiles("is cached though it names the toolkit's headers in quotes", function()
    local source = '#include "cuda_runtime.h"\n#include "device_launch_parameters.h"\n__global__ void k(float3) {}'
    cu.kernel(source, "k")
    local before = core.counters().compilations
    cu.kernel(source, "k")
    assert.equal(before, core.counters().compilations)
  end)

  it_compiles("is told what host code to cut, and compiles without it", function()
    local lines = {
      "#include <iostream>",
      "// #include <vector>",
      "#define CHECK(call) \\",
      "  { if (call) exit(1); }",
      "namespace app {",
      "__global__ void k(float *x) { printf(\"} cudaFree( {\"); }",
      "void run(float *x) {",
      "  k<<<1, 1>>>(x); /* } */",
      "}",
      "}",
      "static float halve(float x) { return x / 2; }",
      "int main()",
      "{",
      "  float *x; CHECK(cudaMalloc(&x, 4));",
      "  std::cout << '}';",
      "}",
    }
    local function compile() return cu.kernel(table.concat(lines, "\r\n"), "app::k", { defines = { N = 1 } }) end
    local cuts = "\n  lines 7 to 9: run(), which uses <<<>>>\n  line 11: halve(), or mark it __device__ if a kernel " ..
      "calls it\n  lines 12 to 16: main(), which uses cudaMalloc, cout\n"
    raises(compile, "Cut\n  line 1: #include <iostream>" .. cuts, "kernel.cu(1)")
    lines[1] = ""
    raises(compile, "Cut" .. cuts)
    for _, line in ipairs({ 7, 8, 9, 11, 12, 13, 14, 15, 16 }) do
      lines[line] = ""
    end
    assert.equal("app::k", compile().name)
    lines[1] = "struct __align__(8) broken { oops x; };"
    assert.is_nil(raises(compile, "oops"):find("Cut"))
  end)
end)
