--- The C that surrounds a generated kernel. `$name` is filled in by program.lua.
local runtime = {}

local SHARED = [=[
typedef struct { int32_t raised, has_index; int64_t index, extent; char text[104]; } lc_fault;

LC_FUNCTION double lc_real(uint64_t bits) { union { uint64_t bits; double real; } both = {bits}; return both.real; }
LC_FUNCTION float lc_float(uint32_t bits) { union { uint32_t bits; float real; } both = {bits}; return both.real; }
LC_FUNCTION uint32_t lc_bits(float real) { union { float real; uint32_t bits; } both = {real}; return both.bits; }
LC_FUNCTION uint16_t lc_to_bfloat16(double real) {
    const float near = (float)real; // rounded to odd, so that two roundings make one
    const uint32_t bits = (lc_bits(near) - (fabs(near) > fabs(real))) | (near != real);
    return real != real ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define LC_DTYPE(name, T, V, load, from_whole, from_real) \
    typedef T lc_##name; \
    LC_FUNCTION V lc_load_##name(T x) { return load; } \
    LC_FUNCTION T lc_whole_as_##name(int64_t x) { return from_whole; } \
    LC_FUNCTION T lc_real_as_##name(double x) { return from_real; } \
    LC_FUNCTION T lc_sum_##name(T a, T b) { \
        return (V)0.5 > 0 ? lc_real_as_##name((V)(lc_load_##name(a) + lc_load_##name(b))) : lc_whole_as_##name( \
          (uint64_t)a + (uint64_t)b); \
    } \
    LC_ATOMIC(name, T)
#define LC_INTEGER(name, T, low, high) \
    LC_DTYPE(name, T, int64_t, (int64_t)x, (T)x, x >= (double)high ? high : x > (double)low ? (T)x : x == x ? low : 0)
#undef bool
LC_DTYPE(bool, uint8_t, int, x, x != 0, x != 0)
#ifndef __cplusplus
#define bool _Bool
#endif
LC_INTEGER(int8, int8_t, INT8_MIN, INT8_MAX)
LC_INTEGER(int16, int16_t, INT16_MIN, INT16_MAX)
LC_INTEGER(int32, int32_t, INT32_MIN, INT32_MAX)
LC_INTEGER(int64, int64_t, INT64_MIN, INT64_MAX)
LC_INTEGER(uint8, uint8_t, 0, UINT8_MAX)
LC_INTEGER(uint16, uint16_t, 0, UINT16_MAX)
LC_INTEGER(uint32, uint32_t, 0, UINT32_MAX)
LC_INTEGER(uint64, uint64_t, 0, UINT64_MAX)
#ifdef LC_HAS_FLOAT16
LC_DTYPE(float16, uint16_t, float, lc_from_float16(x), lc_to_float16((double)x), lc_to_float16(x))
#endif
LC_DTYPE(bfloat16, uint16_t, float, lc_float((uint32_t)x << 16), lc_to_bfloat16((double)x), lc_to_bfloat16(x))
LC_DTYPE(float32, float, float, x, (float)x, (float)x)
LC_DTYPE(float64, double, double, x, (double)x, x)

#define LC_VIEW(name, T, ndim) \
    typedef struct { T *p; int64_t n[ndim + !ndim], s[ndim + !ndim]; } name; \
    LC_FUNCTION name make_##name(T *p, const int64_t *n, const int64_t *s) { \
        name view = {p}; \
        for (int axis = 0; axis < ndim; axis++) view.n[axis] = n[axis], view.s[axis] = s[axis]; \
        return view; \
    }
$views

typedef struct { lc_fault *fault; void *escape; int64_t index[8]; $fields } lc_context;

LC_COLD void lc_raise(lc_fault *fault, void *escape, const char *site, const char *problem, int64_t index,
  int64_t extent) {
    if (LC_CLAIM(&fault->raised)) {
        char *to = fault->text;
        while (*site) *to++ = *site++;
        fault->has_index = !*problem, fault->index = index, fault->extent = extent;
        while (*problem) *to++ = *problem++;
        *to = 0;
    }
    LC_LEAVE(escape);
}
#define LC_REQUIRE(holds, problem) if (!(holds)) lc_raise(c->fault, c->escape, site, ": " problem, 0, 0)

LC_FUNCTION int64_t lc_check(const lc_context *c, int64_t index, int64_t extent, const char *site) {
    if ((uint64_t)index - 1 >= (uint64_t)extent) lc_raise(c->fault, c->escape, site, "", index, extent);
    return index - 1;
}
LC_FUNCTION int64_t lc_whole(const lc_context *c, double x, const char *site) {
    LC_REQUIRE(x == floor(x) && x >= -0x1p63 && x < 0x1p63, "number has no integer representation");
    return (int64_t)x;
}
LC_FUNCTION int64_t lc_remainder(const lc_context *c, int64_t a, int64_t b, const char *site) {
    LC_REQUIRE(b != 0, "integer division by zero");
    return b == -1 ? 0 : a % b;
}
LC_FUNCTION int64_t lc_modulo(const lc_context *c, int64_t a, int64_t b, const char *site) {
    const int64_t rest = lc_remainder(c, a, b, site);
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}
LC_FUNCTION int64_t lc_divide(const lc_context *c, int64_t a, int64_t b, const char *site) {
    const int64_t rest = lc_remainder(c, a, b, site);
    return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b - (rest != 0 && (a ^ b) < 0);
}
LC_FUNCTION int64_t lc_shift(int64_t x, int64_t left) {
    return left <= -64 || left >= 64 ? 0 : left < 0 ? (uint64_t)x >> -left : (uint64_t)x << left;
}
LC_FUNCTION int64_t lc_abs(int64_t x) { return x < 0 ? (int64_t)(0 - (uint64_t)x) : x; }
// Has the sign of i - x, or is NaN.
LC_FUNCTION double lc_order(int64_t i, double x) {
    return (double)i != x ? (double)i - x : x >= 0x1p63 ? -1 : (double)(i - (int64_t)x);
}

#define LC_EXTREMES(T) \
    LC_FUNCTION T lc_min_##T(T a, T b) { return b < a ? b : a; } \
    LC_FUNCTION T lc_max_##T(T a, T b) { return a < b ? b : a; }
#define LC_FLOATS(T, f) \
    LC_EXTREMES(T) \
    LC_FUNCTION T lc_pow##f(T a, T b) { return b == 2 ? a * a : pow##f(a, b); } \
    LC_FUNCTION T lc_log##f(T x, T base) { \
        return base == 2 ? log2##f(x) : base == 10 ? log10##f(x) : log##f(x) / log##f(base); \
    } \
    LC_FUNCTION T lc_fmod##f(T a, T b) { \
        const T rest = fmod##f(a, b); \
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest; \
    }
LC_EXTREMES(int64_t)
LC_FLOATS(float, f)
LC_FLOATS(double, )

LC_FUNCTION bool lc_step(const lc_context *c, bool rises, bool falls, const char *site) {
    LC_REQUIRE(rises || falls, "'for' step is zero");
    return rises;
}
LC_FUNCTION int64_t lc_limit(double limit, int64_t step) {
    return lc_real_as_int64(step > 0 ? floor(limit) : ceil(limit));
}
LC_FUNCTION int64_t lc_turns(int64_t first, int64_t last, int64_t step) {
    return step > 0 ? ((uint64_t)last - first) / step : ((uint64_t)first - last) / (0 - (uint64_t)step);
}

// The indexes, from 1, of place `place` in a space of these extents.
LC_FUNCTION void lc_locate(int64_t *index, const int64_t *extents, int ndim, int64_t place, int64_t total) {
    for (int axis = ndim - 1; axis > 0; axis--) {
        const int64_t outer = total >> 32 ? place / extents[axis] : (uint32_t)place / (uint32_t)extents[axis];
        index[axis] = place - outer * extents[axis] + 1, place = outer;
    }
    index[0] = place + 1;
}

$functions
]=]

runtime.FOR_CPU = [=[
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define LC_FUNCTION static inline __attribute__((always_inline))
#define LC_COLD static __attribute__((cold, noinline, noreturn))
#define LC_CLAIM(flag) !__atomic_exchange_n(flag, 1, __ATOMIC_RELAXED)
#define LC_LEAVE(escape) __builtin_longjmp((void **)escape, 1)
#define LC_ATOMIC(name, T) \
    LC_FUNCTION void lc_add_##name(T *place, T more) { \
        T old, sum; \
        __atomic_load(place, &old, __ATOMIC_RELAXED); \
        do sum = lc_sum_##name(old, more); \
        while (!__atomic_compare_exchange(place, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
    }
#ifdef __FLT16_MAX__
#define LC_HAS_FLOAT16
typedef union { uint16_t bits; _Float16 real; } lc_half;
LC_FUNCTION float lc_from_float16(uint16_t bits) { return (lc_half){.bits = bits}.real; }
LC_FUNCTION uint16_t lc_to_float16(double real) { return (lc_half){.real = (_Float16)real}.bits; }
#endif
]=] .. SHARED .. [=[
static __attribute__((noinline)) void run(const int64_t *restrict w, int64_t begin, int64_t end, void *escape) {
    lc_context context = {(lc_fault *)w[0], escape};
    const lc_context *c = &context;
    $filling
    $entry
}
const int lc_codes[] = {$count, 0$codes};
void lc_entry(const int64_t *w, int64_t begin, int64_t end, void *unused) {
    void *escape[5];
    if (!__builtin_setjmp(escape)) run(w, begin, end, escape);
}
]=]

runtime.FOR_GPU = [=[
#define LC_FUNCTION __device__ __forceinline__
#define LC_COLD __device__ __noinline__ __attribute__((noreturn))
#define LC_CLAIM(flag) !*(volatile int *)(flag) && !atomicExch(flag, 1)
#define LC_LEAVE(escape) asm volatile("exit;"); __builtin_unreachable()
// The hardware adds words; narrower elements are swapped within theirs.
template <class T, class Sum> LC_FUNCTION void lc_atomic(T *place, T more, Sum sum) {
    if constexpr (sizeof(T) == 8 && (T)0.5 == 0) {
        atomicAdd((uint64_t *)place, (uint64_t)more);
    } else if constexpr (sizeof(T) >= 4) {
        atomicAdd(place, more);
    } else {
        uint32_t *word = (uint32_t *)((uintptr_t)place & ~3ULL), seen = *word, old;
        const uint32_t shift = (uintptr_t)place % 4 * 8, mask = ((1U << 8 * sizeof(T)) - 1) << shift;
        do old = seen,
          seen = atomicCAS(word, old, old & ~mask | (uint32_t)sum((T)(old >> shift), more) << shift & mask);
        while (seen != old);
    }
}
#define LC_ATOMIC(name, T) \
    LC_FUNCTION void lc_add_##name(T *place, T more) { \
        lc_atomic(place, more, [](T a, T b) { return lc_sum_##name(a, b); }); \
    }
#define LC_HAS_FLOAT16
LC_FUNCTION float lc_from_float16(uint16_t bits) {
    float real;
    asm("cvt.f32.f16 %0, %1;" : "=f"(real) : "h"(bits));
    return real;
}
LC_FUNCTION uint16_t lc_to_float16(double real) {
    uint16_t bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(real));
    return bits;
}
]=] .. SHARED .. [=[
extern "C" __global__ void lua_kernel($words) {
    const int64_t w[] = {$names};
    lc_context context = {(lc_fault *)w[0]};
    const lc_context *c = &context;
    $filling
    $entry
}
]=]

--- Each runs `$body` once an index.
runtime.ENTRIES = {
  cpu = [=[
    lc_locate(context.index, w + 2, $ndim, begin, w[1]);
    for (int64_t place = begin; place < end; place++) {
        { $body }
        bool carry = true;
        for (int axis = $ndim - 1; axis >= 0; axis--) {
            context.index[axis] += carry;
            carry = axis > 0 && context.index[axis] > w[2 + axis];
            if (carry) context.index[axis] = 1;
        }
    }]=],
  gpu = [=[
    const int64_t place = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (place >= w[1]) return;
    lc_locate(context.index, w + 2, $ndim, place, w[1]);
    $body]=],
  grid = [=[
    context.index[0] = (int64_t)blockIdx.x * blockDim.x + threadIdx.x + 1;
    context.index[1] = (int64_t)blockIdx.y * blockDim.y + threadIdx.y + 1;
    context.index[2] = (int64_t)blockIdx.z * blockDim.z + threadIdx.z + 1;
    $body]=],
}

--- A fused function over contiguous arrays. On a GPU a thread loads four elements of each before it
--- uses the first, as the memory's latency demands.
runtime.DENSE_SHARE = 4
runtime.DENSE = {
  cpu = [=[
    #pragma GCC ivdep
    for (int64_t place = begin; place < end; place++) { $declare { const int turn = 0; $load $body } }]=],
  gpu = [=[
    const int64_t first = (int64_t)blockIdx.x * blockDim.x * 4 + threadIdx.x;
    $declare
    #pragma unroll
    for (int turn = 0; turn < 4; turn++) {
        const int64_t place = first + turn * blockDim.x;
        if (place < w[1]) { $load }
    }
    #pragma unroll
    for (int turn = 0; turn < 4; turn++) {
        const int64_t place = first + turn * blockDim.x;
        if (place < w[1]) { $body }
    }]=],
}

return runtime
