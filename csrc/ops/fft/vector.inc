// The loops for complex numbers whose parts are REAL.

static void TYPED(scale)(void *reals, int64_t count, double factor) {
    REAL *values = reals;
    LC_SIMD for (int64_t i = 0; i < count; i++) values[i] *= (REAL)factor;
}

// The first RUN powers of one root.
typedef struct {
    REAL re[RUN], im[RUN];
} TYPED(steps);

static void TYPED(list_steps)(TYPED(steps) * steps, const lc_roots *roots, int64_t power,
                              int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const lc_complex128 root = lc_root(roots, i * power);
        steps->re[i] = (REAL)root.re;
        steps->im[i] = (REAL)root.im;
    }
}

static void TYPED(twiddle)(void *line, int64_t count, const lc_roots *roots, int64_t power) {
    TYPED(steps) steps = {0};
    TYPED(list_steps)(&steps, roots, power, lc_min(RUN, count));
    for (int64_t first = 0; first < count; first += RUN) {
        const lc_complex128 base = lc_root(roots, first * power);
        const int64_t run = lc_min(RUN, count - first);
        REAL *parts = (REAL *)line + 2 * first;
        LC_SIMD for (int64_t i = 0; i < run; i++) {
            const REAL root_re = (REAL)base.re * steps.re[i] - (REAL)base.im * steps.im[i];
            const REAL root_im = (REAL)base.re * steps.im[i] + (REAL)base.im * steps.re[i];
            const REAL re = parts[2 * i];
            const REAL im = parts[2 * i + 1];
            parts[2 * i] = re * root_re - im * root_im;
            parts[2 * i + 1] = re * root_im + im * root_re;
        }
    }
}

// The reals' frequencies 0 and `half` are both real, and share the other spectrum's first.
static void TYPED(pair_ends)(const lc_fft_pairing *pairing, REAL *to, const REAL *from) {
    const int64_t last = 2 * pairing->half;
    const REAL other = pairing->to_reals ? from[last] : from[1];
    const REAL sum = (from[0] + other) * (REAL)pairing->scale;
    const REAL difference = (from[0] - other) * (REAL)pairing->scale;
    to[0] = sum;
    to[1] = pairing->to_reals ? difference : 0;
    if (pairing->to_reals) return;
    to[last] = difference;
    to[last + 1] = 0;
}

// With a = from[k], b = conj(from[half - k]) and t = (a - b) * root k * (i or -i),
// to[k] = a + b + t and to[half - k] = conj(a + b - t), times a factor.
static void TYPED(pair)(const lc_fft_pairing *pairing, void *to_line, const void *from_line,
                        int64_t begin, int64_t end) {
    REAL *to = to_line;
    const REAL *from = from_line;
    const REAL factor = (REAL)(pairing->to_reals ? pairing->scale : pairing->scale / 2);
    const lc_complex128 turn = {0, pairing->to_reals ? 1 : -1};
    TYPED(steps) steps;
    TYPED(list_steps)(&steps, pairing->roots, 1, RUN);
    if (begin == 0) TYPED(pair_ends)(pairing, to, from);
    for (int64_t first = lc_max(begin, 1); first < end; first += RUN) {
        const lc_complex128 base = lc_complex_mul(lc_root(pairing->roots, first), turn);
        const int64_t run = lc_min(RUN, end - first);
        const int64_t mirror = pairing->half - first;
        LC_INDEPENDENT for (int64_t i = 0; i < run; i++) {
            const int64_t low = 2 * (first + i);
            const int64_t high = 2 * (mirror - i);
            const REAL root_re = (REAL)base.re * steps.re[i] - (REAL)base.im * steps.im[i];
            const REAL root_im = (REAL)base.re * steps.im[i] + (REAL)base.im * steps.re[i];
            const REAL sum_re = from[low] + from[high];
            const REAL sum_im = from[low + 1] - from[high + 1];
            const REAL gap_re = from[low] - from[high];
            const REAL gap_im = from[low + 1] + from[high + 1];
            const REAL turned_re = gap_re * root_re - gap_im * root_im;
            const REAL turned_im = gap_re * root_im + gap_im * root_re;
            to[low] = (sum_re + turned_re) * factor;
            to[low + 1] = (sum_im + turned_im) * factor;
            to[high] = (sum_re - turned_re) * factor;
            to[high + 1] = (turned_im - sum_im) * factor;
        }
    }
}

static const lc_fft_loops_of TYPED(loops) = {TYPED(scale), TYPED(twiddle), TYPED(pair)};

#undef REAL
