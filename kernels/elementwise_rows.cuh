// Each row of ops/elementwise/portable.h as a struct, whose `apply` computes one element.
#pragma once

#include "kernels/common.cuh"
#include "ops/elementwise/portable.h"

#define LC_MAP_STRUCT(NAME, name, input_count, rule, result_kind, integers, floats, complexes) \
    struct map_##NAME { \
        static constexpr int inputs = input_count; \
        static constexpr lc_map_result result = LC_RESULT_##result_kind; \
        template <lc_dtype D, class R, class T> static LC_INLINE R apply(T x, T y, T z) { \
            using U = either<sizeof(T) == 8, uint64_t, uint32_t>; \
            if constexpr (is_complex<D>) { \
                return cast<R>(LC_EXPRESSION(complexes)); \
            } else if constexpr (is_float<D>) { \
                return cast<R>(LC_EXPRESSION(floats)); \
            } else { \
                return cast<R>(LC_EXPRESSION(integers)); \
            } \
        } \
    };
LC_MAP_OPS(LC_MAP_STRUCT)
