// What the C of a fused kernel uses. It does without <math.h>, which is slow to read.
#pragma once

#include "ops/compile/portable.h"

#define LC_OF_EITHER(name, x) \
    _Generic(x, float : __builtin_##name##f, default : __builtin_##name)(x)
#define sqrt(x) LC_OF_EITHER(sqrt, x)
#define fabs(x) LC_OF_EITHER(fabs, x)
#define floor(x) LC_OF_EITHER(floor, x)
#define ceil(x) LC_OF_EITHER(ceil, x)
#define rint(x) LC_OF_EITHER(rint, x)
#define trunc(x) LC_OF_EITHER(trunc, x)
#define copysign(x, y) _Generic(x, float : __builtin_copysignf, default : __builtin_copysign)(x, y)

#ifdef __clang__
#define LC_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LC_INDEPENDENT _Pragma("GCC ivdep")
#endif

// `r` counts a tile's rows and `c` its columns. A place is that of an element in a loop's slot.
#define LC_OUTER_ALONG for (int64_t r = 0; r < rows; r++)
#define LC_INNER_ALONG LC_INDEPENDENT for (int64_t c = 0; c < columns; c++)
#define LC_PLACE_ALONG (r * columns + c)
#define LC_OUTER_ACROSS for (int64_t c = 0; c < columns; c++)
#define LC_INNER_ACROSS LC_INDEPENDENT for (int64_t r = 0; r < rows; r++)
#define LC_PLACE_ACROSS (c * rows + r)
#define LC_OUTER_ROWS
#define LC_INNER_ROWS LC_INNER_ACROSS
#define LC_PLACE_ROWS r

#define LC_ROW_SLOT(slot) (void *)(tile->row_slots + bound[slot] * tile->row_slot_bytes)
#define LC_LOOP_SLOT(slot) (void *)(tile->loop_slots + bound[slot] * tile->loop_slot_bytes)
#define LC_WORDS(first) (tile->words + bound[first])
#define LC_MEMORY(type, word, pattern) ((type *)*LC_WORDS(word) + tile->corners[pattern])

#define LC_CONSTANT(type, word) \
    ({ \
        type value; \
        __builtin_memcpy(&value, LC_WORDS(word), sizeof value); \
        value; \
    })

// An index is the user's. One out of range gives 0, as in cu.take's own job.
#define LC_GATHER(type, source, index, extent, inner) \
    ({ \
        const int64_t position = (index) < 0 ? (index) + (extent) : (index)-1; \
        (uint64_t) position < (uint64_t)(extent) ? (source)[position * (inner)] : (type){0}; \
    })
