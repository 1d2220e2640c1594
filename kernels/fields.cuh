// Makes the compiler tell a struct's fields, or a variable's type, as signature.cuh does a kernel's
// parameters. A type is three numbers: its code, its offset in its parent and its count. A struct's
// fields follow it, and a C array's one element. ops/kernel/cuda_inspect.c writes the overloads of
// lc_takes_braces and lc_split, one for each number of fields up to LC_MOST_FIELDS.
#pragma once

#include "kernels/signature.cuh"

template <int lc_n> struct lc_count { static constexpr int lc_value = lc_n; };
template <class... lc_T> struct lc_types {};

template <class lc_A, class lc_B> struct lc_join;
template <int... lc_a, int... lc_b> struct lc_join<lc_list<lc_a...>, lc_list<lc_b...>> {
    typedef lc_list<lc_a..., lc_b...> lc_type;
};

// The number of fields is a guess, which lc_split then proves or fails to compile: the most empty
// braces that an aggregate takes, or else the most values that initialise the type.
struct lc_anything {
    template <class lc_T> __device__ operator lc_T() const;
};

template <class lc_T, class... lc_A>
__device__ auto lc_takes_values(int, lc_A... lc_values)
    -> decltype(void(lc_T{lc_values...}), lc_count<sizeof...(lc_A)>());
template <class lc_T, class... lc_A> __device__ lc_count<0> lc_takes_values(long, lc_A...);
template <class lc_T> __device__ lc_count<0> lc_takes_braces(lc_T *, ...);

template <class lc_T, int lc_left, class... lc_A> __device__ constexpr int lc_most_values() {
    if constexpr (lc_left < 0) {
        return 0;
    } else {
        constexpr int lc_more = lc_most_values<lc_T, lc_left - 1, lc_anything, lc_A...>();
        return lc_more ? lc_more : decltype(lc_takes_values<lc_T>(0, lc_A()...))::lc_value;
    }
}

template <class lc_T, int lc_n> __device__ constexpr int lc_most_braces() {
    if constexpr (lc_n == 0) {
        return 0;
    } else if constexpr (decltype(lc_takes_braces((lc_T *)0, lc_count<lc_n>()))::lc_value) {
        return lc_n;
    } else {
        return lc_most_braces<lc_T, lc_n - 1>();
    }
}

template <class lc_T> __device__ constexpr int lc_field_count() {
    if constexpr (!__is_class(lc_T) || __is_polymorphic(lc_T)) {
        return 0;
    } else if constexpr (__is_aggregate(lc_T) && lc_most_braces<lc_T, LC_MOST_FIELDS>()) {
        return lc_most_braces<lc_T, LC_MOST_FIELDS>();
    } else {
        return lc_most_values<lc_T, LC_MOST_FIELDS>();
    }
}

template <class lc_T> struct lc_plain { typedef lc_T lc_type; };
template <class lc_T> struct lc_plain<const lc_T> : lc_plain<lc_T> {};
template <class lc_T> struct lc_plain<volatile lc_T> : lc_plain<lc_T> {};
template <class lc_T> struct lc_plain<const volatile lc_T> : lc_plain<lc_T> {};
template <class lc_T> struct lc_plain<lc_T *__restrict__> : lc_plain<lc_T *> {};

#define LC_TYPE_OF(lc_field) typename lc_plain<decltype(lc_field)>::lc_type
#define LC_ADDRESS_OF(lc_field) \
    (&(const volatile char &)lc_field) // reinterpret_cast refuses __restrict__
typedef const volatile char *lc_address;

__device__ constexpr int lc_round_up(int lc_n, int lc_step) {
    return (lc_n + lc_step - 1) / lc_step * lc_step;
}

// lc_holds tells whether an object's fields lie where lc_type says.
template <class lc_T, int lc_offset,
          bool lc_splits = (lc_parameter<lc_T>::lc_code % 10 == 4 && lc_field_count<lc_T>() > 0)>
struct lc_layout {
    typedef lc_list<lc_parameter<lc_T>::lc_code, lc_offset, 0> lc_type;
    static __device__ __forceinline__ bool lc_holds(lc_address) { return true; }
};

template <class lc_T, size_t lc_n, int lc_offset>
struct lc_layout<lc_T[lc_n], lc_offset, false> : lc_layout<typename lc_plain<lc_T>::lc_type, 0> {
    typedef lc_layout<typename lc_plain<lc_T>::lc_type, 0> lc_item;
    typedef lc_list<6 + 10000 * int(sizeof(lc_T[lc_n])), lc_offset, int(lc_n)> lc_head;
    typedef typename lc_join<lc_head, typename lc_item::lc_type>::lc_type lc_type;
};

// No constant expression gives an unnamed field's offset, so each is put at the first place that
// its type's alignment allows.
template <class lc_T, int lc_end, class lc_Fields> struct lc_place {
    typedef lc_list<> lc_type;
    static __device__ __forceinline__ bool lc_holds(lc_address, const lc_address *) { return true; }
};
template <class lc_T, int lc_end, class lc_F, class... lc_Rest>
struct lc_place<lc_T, lc_end, lc_types<lc_F, lc_Rest...>> {
    static constexpr bool lc_is_packed = alignof(lc_T) < alignof(lc_F);
    static constexpr int lc_at = lc_round_up(lc_end, lc_is_packed ? alignof(lc_T) : alignof(lc_F));
    typedef lc_layout<lc_F, lc_at> lc_first;
    typedef lc_place<lc_T, lc_at + int(sizeof(lc_F)), lc_types<lc_Rest...>> lc_others;
    typedef
        typename lc_join<typename lc_first::lc_type, typename lc_others::lc_type>::lc_type lc_type;

    static __device__ __forceinline__ bool lc_holds(lc_address lc_whole,
                                                    const lc_address *lc_fields) {
        return *lc_fields == lc_whole + lc_at && lc_first::lc_holds(*lc_fields) &&
               lc_others::lc_holds(lc_whole, lc_fields + 1);
    }
};

template <class lc_T, int lc_offset> struct lc_layout<lc_T, lc_offset, true> {
    typedef lc_count<lc_field_count<lc_T>()> lc_n;
    typedef lc_place<lc_T, 0, decltype(lc_split((lc_T *)0, lc_n(), (lc_address *)0))> lc_places;
    typedef lc_list<5 + 10000 * int(sizeof(lc_T)), lc_offset, lc_n::lc_value> lc_head;
    typedef typename lc_join<lc_head, typename lc_places::lc_type>::lc_type lc_type;

    static __device__ __forceinline__ bool lc_holds(lc_address lc_whole) {
        lc_address lc_fields[lc_n::lc_value];
        lc_split((lc_T *)lc_whole, lc_n(), lc_fields);
        return lc_places::lc_holds(lc_whole, lc_fields);
    }
};

template <class lc_Kernel, int lc_i> struct lc_parameter_at;
template <class lc_P, class... lc_Rest> struct lc_parameter_at<void(lc_P, lc_Rest...), 0> {
    typedef lc_layout<lc_P, 0> lc_type;
};
template <class lc_P, class... lc_Rest, int lc_i>
struct lc_parameter_at<void(lc_P, lc_Rest...), lc_i> : lc_parameter_at<void(lc_Rest...), lc_i - 1> {
};

// The optimiser removes this instruction if the places are right. It is not a real one, so the
// assembler refuses it, and PTX shows it.
template <class lc_Layout> __global__ void lc_prove(lc_address lc_object) {
    if (!lc_Layout::lc_holds(lc_object)) asm volatile("lc_misplaced_field;");
}
