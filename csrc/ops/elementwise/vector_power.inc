// pow over whole vectors, with C's special values.

static void general_powers_double(double *out, const double *xs, const double *ys, int64_t count) {
    LC_SIMD for (int64_t i = 0; i < count; i++) out[i] = pow(xs[i], ys[i]);
}

#if defined(HAS_VECTOR_EXP2) && LC_VECTOR_BYTES >= 32

// `size` is what exp2 and log2 make of |x| ^ y.
LC_INLINE float with_special_values(float x, float y, float size) {
    const bool is_one = (y == 0) | (fabs(x) == 1);
    const bool is_whole = y == trunc(y);
    const bool is_odd = is_whole & (y / 2 != trunc(y / 2));
    const bool is_unreal = (x < 0) & (x > -INFINITY) & !is_whole;
    return is_unreal ? NAN : copysign(is_one ? 1 : size, is_odd ? x : 1);
}

// The library's vector powf is slower than this, and goes over to scalar code for a zero or a
// negative x. float64 has digits to spare for the plain formula. Each call has a loop of its own,
// since no vector stays in a register across one.
static void general_powers_float(float *out, const float *xs, const float *ys, int64_t count) {
    enum { AT_ONCE = 128 };
    const double limit = 200; // past float32's range, and short of where exp2 goes scalar
    for (int64_t start = 0; start < count; start += AT_ONCE) {
        const int64_t length = lc_min(AT_ONCE, count - start);
        const float *x = xs + start;
        const float *y = ys + start;
        double steps[AT_ONCE];
        LC_SIMD for (int64_t i = 0; i < length; i++) {
            steps[i] = log2((double)(fabs(x[i]) + (float)(x[i] == 0)));
        }
        LC_SIMD for (int64_t i = 0; i < length; i++) {
            const double exponent = y[i] * (x[i] == 0 ? -INFINITY : steps[i]);
            const double not_above = exponent > limit ? limit : exponent;
            steps[i] = not_above < -limit ? -limit : not_above;
        }
        LC_SIMD for (int64_t i = 0; i < length; i++) steps[i] = exp2(steps[i]);
        LC_SIMD for (int64_t i = 0; i < length; i++) {
            out[start + i] = with_special_values(x[i], y[i], (float)steps[i]);
        }
    }
}

#else

static void general_powers_float(float *out, const float *xs, const float *ys, int64_t count) {
    LC_SIMD for (int64_t i = 0; i < count; i++) out[i] = pow(xs[i], ys[i]);
}

#endif
