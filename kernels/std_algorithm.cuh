// The part of <algorithm> that kernels use. CUDA 12's cuda/std does not have it.
#pragma once

namespace std {

template <class lc_T> __device__ constexpr const lc_T &min(const lc_T &lc_a, const lc_T &lc_b) {
    return lc_b < lc_a ? lc_b : lc_a;
}

template <class lc_T> __device__ constexpr const lc_T &max(const lc_T &lc_a, const lc_T &lc_b) {
    return lc_a < lc_b ? lc_b : lc_a;
}

template <class lc_T>
__device__ constexpr const lc_T &clamp(const lc_T &lc_x, const lc_T &lc_low, const lc_T &lc_high) {
    return std::min(std::max(lc_x, lc_low), lc_high);
}

} // namespace std
