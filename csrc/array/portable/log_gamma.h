// log |gamma(x)|. The vector library has none, and CUDA's loses its digits near the zeros.
//
// Short of where Stirling's series serves, it is minus the logarithm of 1 / gamma(x), which is kept
// to twice a double's digits. Where that is nearly 1, the logarithm still has all of its own.
#pragma once

#include "array/portable/twofold.h"

#define LC_STIRLING_FROM 8
#define LC_REFLECTION_FROM (-100) // where its two terms no longer cancel

// 1 / gamma(1 + t) for t within 1/2 of 0, by `terms` of its Taylor series. The first
// `twofold_terms` are added with both their parts, and an even number are left.
LC_INLINE lc_twofold lc_inverse_gamma_near_one(double t, int terms, int twofold_terms) {
    static const double series[][2] = {
        {0x1p0, 0},
        {0x1.2788cfc6fb619p-1, -0x1.6cb90701fbfabp-58},
        {-0x1.4fcf4026afa2ep-1, 0x1.8a3db7a90c42ap-56},
        {-0x1.5815e8fa27048p-5, 0x1.b85ea59bc3638p-60},
        {0x1.5512320b43fbep-3, 0x1.77e9bfd84d0f8p-57},
        {-0x1.59af103c34092p-5, -0x1.ef8da0241c465p-59},
        {-0x1.3b4af28483e21p-7, -0x1.38dbcf40c139bp-61},
        {0x1.d919c527f60b2p-8, -0x1.a91714b11611fp-62},
        {-0x1.317112ce3a2a8p-10, 0x1.0b48922be53b9p-64},
        {-0x1.c364fe6f1563dp-13, 0x1.6707f71f86f2ep-69},
        {0x1.0c8a78cd9f9d2p-13, -0x1.6193e5e682992p-67},
        {-0x1.51ce8af47eabep-16, 0x1.26de8c501cb48p-75},
        {-0x1.4fad41fc34fbbp-20, -0x1.01776ab160dc8p-75},
        {0x1.302509dbc0de3p-20, -0x1.bf09003481b1ap-75},
        {-0x1.b9986666c225dp-23, -0x1.d12e45de59d01p-79},
        {0x1.a44b7ba22d629p-28, -0x1.4d6f19c81365fp-82},
        {0x1.57bc3fc384334p-28, -0x1.30a82205f48c5p-86},
        {-0x1.44b4cedca388fp-30, -0x1.f1c4c0ce1c9c5p-84},
        {0x1.cae7675c18607p-34, -0x1.d04082c7c66aap-89},
        {0x1.11d065bfaf067p-37, 0x1.16b58cf85bbf4p-91},
        {-0x1.0423bac8ca3fbp-38, 0x1.56e661d0c83bp-92},
        {0x1.1f20151323cdp-41, 0x1.c8f6862a8bddcp-96},
        {-0x1.72cb88ea5ae6ep-46, -0x1.de95486d20bfdp-100},
        {-0x1.815f72a05f16fp-48, -0x1.a4cb318673048p-103},
        {0x1.6198491a83bcdp-50, -0x1.07669bbb14734p-104},
        {-0x1.10613dde57a89p-53, 0x1.0ac528c8febccp-107},
        {0x1.5e3fee81de0eap-60, -0x1.bf04525509a98p-115},
        {0x1.a0dc770fb8a4ap-60, -0x1.92dc0de693e1ep-114},
        {-0x1.0f635344a29eap-62, 0x1.c5c86e6ee752p-120},
        {0x1.43d79a4b90ce8p-66, 0x1.1cc98752f9af2p-124},
        {0x1.435a100c67b42p-73, 0x1.cc8bd883afb88p-129},
        {-0x1.f0aee5efb2fccp-73, 0x1.41119dde8b2c8p-128},
        {0x1.089cd2aab3897p-75, -0x1.f245358d858b4p-129},
        {-0x1.0c11b581fb5bap-79, -0x1.e8f7ed7596709p-133},
    };
    double upper = 0; // two chains of steps, which overlap
    double lower = 0;
    LC_UNROLLED for (int k = terms - 2; k >= twofold_terms; k -= 2) {
        upper = upper * (t * t) + series[k + 1][0];
        lower = lower * (t * t) + series[k][0];
    }
    lc_twofold sum = {upper * t + lower, 0};
    LC_UNROLLED for (int k = twofold_terms - 1; k >= 0; k--) {
        const lc_twofold term = {series[k][0], series[k][1]};
        sum = lc_twofold_add(lc_twofold_times(sum, t), term);
    }
    return sum;
}

// Stirling's series, given log(x / LC_STIRLING_FROM), whose error is less than log(x)'s.
LC_INLINE double lc_stirling(double x, double logarithm) {
    static const double series[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                    1.0 / 1188, -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400};
    const double log_from_less_one = 1.079441541679836;
    const double constant = 0.4189385332046727; // (log(2 pi) - 1) / 2
    const double inverse = 1 / x;
    double sum = 0;
    LC_UNROLLED for (int k = 7; k >= 0; k--) sum = sum * (inverse * inverse) + series[k];
    return (x - 0.5) * (logarithm + log_from_less_one) + (constant + sum * inverse);
}

// It has no branch, so loops vectorise.
LC_INLINE double lc_log_gamma_of_positive(double x) {
    const double nearest = (x + 0x1p52) - 0x1p52;
    lc_twofold divisor = {1, 0};
    LC_UNROLLED for (int k = 1; k < LC_STIRLING_FROM; k++) {
        divisor = lc_twofold_times(divisor, lc_blend(k < nearest, x - k, 1));
    }
    lc_twofold inverse = lc_inverse_gamma_near_one(x - nearest, 21, 3);
    inverse = lc_twofold_times(inverse, lc_blend(nearest == 0, x, 1));
    inverse = lc_twofold_over(inverse, divisor);

    const double logarithm =
        log(lc_blend(x >= LC_STIRLING_FROM, x / LC_STIRLING_FROM, inverse.high));
    const double if_small = 0 - (logarithm + inverse.low / inverse.high);
    const double value = lc_blend(x < LC_STIRLING_FROM, if_small, lc_stirling(x, logarithm));
    return lc_blend(x == 0, INFINITY, value);
}

LC_OUT_OF_LINE double lc_log_gamma_of_negative(double x) {
    const double nearest = rint(x);
    if (x == nearest) return INFINITY;
    if (x < LC_REFLECTION_FROM) {
        return log(M_PI / fabs(x * sin(M_PI * (x - nearest)))) - lc_log_gamma_of_positive(-x);
    }
    lc_twofold inverse = lc_inverse_gamma_near_one(x - nearest, 34, 24);
    for (int k = 0; k <= -nearest; k++) inverse = lc_twofold_times(inverse, x + k);
    inverse = lc_twofold_rounded(inverse);
    return -(log(fabs(inverse.high)) + inverse.low / inverse.high);
}

LC_INLINE double lc_log_gamma(double x) {
    return x < 0 ? lc_log_gamma_of_negative(x) : lc_log_gamma_of_positive(x);
}
