// Makes the compiler tell a kernel's parameter types, through typedefs and extern "C". The lowered
// name of &lc_describe<lc_signature<decltype(kernel)>::lc_type> holds one number a parameter:
//   form + 10 * class + 100 * size + 1000 * const + 10000 * alignment
// where form is an lc_parameter_kind, and class 0 for bool, 1 signed, 2 unsigned, 3 float and 4
// bfloat16. In a C function 5 is complex, with the size of a part. A struct has its bytes in place
// of an alignment.
// Every name here has a prefix, since the user's macros are in force.
#pragma once

struct __half;
struct __nv_bfloat16;

template <class lc_T> struct lc_element { static constexpr int lc_code = 0, lc_alignment = 1; };

#define LC_ELEMENT(lc_T, lc_class, lc_size, lc_align) \
    template <> struct lc_element<lc_T> { \
        static constexpr int lc_code = 10 * (lc_class) + 100 * (lc_size), lc_alignment = lc_align; \
    };
#define LC_SCALAR(lc_T, lc_class) LC_ELEMENT(lc_T, lc_class, sizeof(lc_T), sizeof(lc_T))
#define LC_VECTORS(lc_stem, lc_class, lc_size) \
    LC_ELEMENT(lc_stem##2, lc_class, lc_size, alignof(lc_stem##2)) \
    LC_ELEMENT(lc_stem##3, lc_class, lc_size, alignof(lc_stem##3)) \
    LC_ELEMENT(lc_stem##4, lc_class, lc_size, alignof(lc_stem##4))

LC_SCALAR(bool, 0)
LC_SCALAR(char, 1)
LC_SCALAR(signed char, 1)
LC_SCALAR(short, 1)
LC_SCALAR(int, 1)
LC_SCALAR(long, 1)
LC_SCALAR(long long, 1)
LC_SCALAR(unsigned char, 2)
LC_SCALAR(unsigned short, 2)
LC_SCALAR(unsigned int, 2)
LC_SCALAR(unsigned long, 2)
LC_SCALAR(unsigned long long, 2)
LC_SCALAR(float, 3)
LC_SCALAR(double, 3)
LC_ELEMENT(__half, 3, 2, 2)
LC_ELEMENT(__nv_bfloat16, 4, 2, 2)
LC_VECTORS(uchar, 2, 1)
LC_VECTORS(int, 1, 4)
LC_VECTORS(uint, 2, 4)
LC_VECTORS(float, 3, 4)
LC_ELEMENT(double2, 3, 8, 16)

template <class lc_T> struct lc_element<volatile lc_T> : lc_element<lc_T> {};

template <class lc_T, bool lc_is_enum = __is_enum(lc_T)> struct lc_parameter {
    static constexpr bool lc_is_number = lc_element<lc_T>::lc_code / 100 == sizeof(lc_T);
    static constexpr bool lc_is_struct = __is_class(lc_T) || __is_union(lc_T);
    static constexpr int lc_code = lc_is_number   ? lc_element<lc_T>::lc_code
                                   : lc_is_struct ? 4 + 10000 * int(sizeof(lc_T))
                                                  : 3;
};
template <class lc_T> struct lc_parameter<lc_T, true> : lc_parameter<__underlying_type(lc_T)> {};
template <class lc_T> struct lc_parameter<lc_T *, false> {
    static constexpr int lc_code = (lc_element<lc_T>::lc_code ? 1 : 2) + lc_element<lc_T>::lc_code +
                                   10000 * lc_element<lc_T>::lc_alignment;
};
template <class lc_T> struct lc_parameter<const lc_T *, false> {
    static constexpr int lc_code = lc_parameter<lc_T *>::lc_code + 1000;
};

template <int... lc_codes> struct lc_list {};
template <class lc_F> struct lc_signature;
template <class... lc_P> struct lc_signature<void(lc_P...)> {
    typedef lc_list<lc_parameter<lc_P>::lc_code...> lc_type;
};

// A variable is the code of a pointer to its element, that element's bytes, and its extents.
template <class lc_T, int... lc_extents> struct lc_variable {
    static_assert(sizeof(lc_T[1]), "a function is no variable");
    typedef lc_list<lc_parameter<lc_T *>::lc_code, int(sizeof(lc_T)), lc_extents...> lc_type;
};
template <class lc_T, size_t lc_n, int... lc_extents>
struct lc_variable<lc_T[lc_n], lc_extents...> : lc_variable<lc_T, lc_extents..., int(lc_n)> {};

template <class lc_T> __device__ char lc_describe;

#undef LC_ELEMENT
#undef LC_SCALAR
#undef LC_VECTORS
