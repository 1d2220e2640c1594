// Vector levels. Every vector*.c is compiled once for each level, with LC_LEVEL naming it, and one
// level is chosen at run time. Such a file holds inner loops, over contiguous elements.
#pragma once

#include "base/util.h"

#include <stdbool.h>

// The best first.
#ifdef __x86_64__
#define LC_EACH_LEVEL(before) before##avx512, before##avx2, before##portable
#else
#define LC_EACH_LEVEL(before) before##portable
#endif

// The chosen level's place in that list, and its name.
int lc_cpu_level(void);
const char *lc_cpu_level_name(void);
// The levels that this CPU runs, the best first, separated by spaces.
const char *lc_cpu_levels(void);

// Whether the chosen level is AVX-512 and AMX's int8 instructions may be used. The first call asks
// Linux for them, after which a thread's alternate signal stack must have room for their state.
bool lc_cpu_has_amx(void);

// Sets what makes a C compiler vectorise at the chosen level, beyond the AVX2 and FMA that it
// starts from where the CPU has them. Returns how many options that is.
enum { LC_MOST_LEVEL_OPTIONS = 5 };
int lc_cpu_level_options(const char **options);

// Declares the table of loops that a vector.c defines as LC_LEVELLED(name), and a function `name`
// that gives the chosen level's.
#define LC_DECLARE_LOOPS(type, name) \
    extern const type LC_EACH_LEVEL(name##_); \
    static inline const type *name(void) { \
        static const type *const tables[] = {LC_EACH_LEVEL(&name##_)}; \
        return tables[lc_cpu_level()]; \
    }

#ifdef LC_LEVEL
#define LC_LEVELLED(name) LC_PASTE(name##_, LC_LEVEL)

#if defined(__AVX512F__)
#define LC_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define LC_VECTOR_BYTES 32
#else
#define LC_VECTOR_BYTES 16
#endif

#define LC_SIMD _Pragma("omp simd")
// For a loop over structs, which GCC does not vectorise under LC_SIMD.
#ifdef __clang__
#define LC_INDEPENDENT
#else
#define LC_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define LC_UNROLL _Pragma("GCC unroll 16")
#endif
