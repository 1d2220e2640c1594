// Part of a row in one precision, REAL. INTEGER is as wide.
#define TYPED(name) LC_PASTE(name##_, REAL)
#define WIDTH ((int)(LC_VECTOR_BYTES / sizeof(REAL)))

typedef REAL TYPED(reals) __attribute__((vector_size(LC_VECTOR_BYTES)));
typedef INTEGER TYPED(integers) __attribute__((vector_size(LC_VECTOR_BYTES)));

// Takes a burst of steps with no escape test, which is a third of a step's work. If one of the
// pixels still inside turns out to have escaped, it changes nothing and returns false.
LC_INLINE bool TYPED(leap)(TYPED(reals) * x, TYPED(reals) * y, const TYPED(reals) * cx, REAL cy,
                           TYPED(integers) * count, INTEGER done) {
    TYPED(reals) next_x[VECTORS];
    TYPED(reals) next_y[VECTORS];
    LC_UNROLL for (int v = 0; v < VECTORS; v++) {
        next_x[v] = x[v];
        next_y[v] = y[v];
    }
    for (int step = 0; step < STEPS_BETWEEN_LOOKS; step++) {
        LC_UNROLL for (int v = 0; v < VECTORS; v++) {
            const TYPED(reals) xx = next_x[v] * next_x[v];
            const TYPED(reals) yy = next_y[v] * next_y[v];
            next_y[v] = (next_x[v] + next_x[v]) * next_y[v] + cy;
            next_x[v] = xx - yy + cx[v];
        }
    }
    TYPED(integers) escaped = {0};
    LC_UNROLL for (int v = 0; v < VECTORS; v++) {
        escaped |=
            (count[v] == done) & ~(next_x[v] * next_x[v] + next_y[v] * next_y[v] <= LC_ESCAPE);
    }
    if (any_lane((any_mask)escaped)) return false;
    LC_UNROLL for (int v = 0; v < VECTORS; v++) {
        x[v] = next_x[v];
        y[v] = next_y[v];
        count[v] += (count[v] == done) & STEPS_BETWEEN_LOOKS;
    }
    return true;
}

// Counts, for each pixel, the steps before it escapes. A pixel known never to is `settled`.
LC_INLINE void TYPED(iterate)(const TYPED(reals) * cx, REAL cy, INTEGER iterations, bool fast,
                              TYPED(integers) * steps) {
    TYPED(reals) x[VECTORS] = {0};
    TYPED(reals) y[VECTORS] = {0};
    TYPED(reals) seen_x[VECTORS] = {0};
    TYPED(reals) seen_y[VECTORS] = {0};
    TYPED(integers) count[VECTORS] = {0};
    TYPED(integers) settled[VECTORS] = {0};
    TYPED(integers) going = {0};
    LC_UNROLL for (int v = 0; v < VECTORS; v++) {
        const TYPED(reals) dx = cx[v] - (REAL)0.25;
        const TYPED(reals) q = dx * dx + cy * cy;
        if (fast) {
            settled[v] = LC_IN_CARDIOID(REAL, dx, q, cy * cy) | LC_IN_BULB(REAL, cx[v], cy * cy);
        }
        going |= ~settled[v];
    }
    for (INTEGER done = 0; done < iterations && any_lane((any_mask)going);) {
        const INTEGER burst =
            (INTEGER)lc_min(done < STEPS_BEFORE_LEAPS ? 8 : STEPS_BETWEEN_LOOKS, iterations - done);
        const bool leapt = done >= STEPS_BEFORE_LEAPS && burst == STEPS_BETWEEN_LOOKS &&
                           TYPED(leap)(x, y, cx, cy, count, done);
        for (INTEGER step = 0; !leapt && step < burst; step++) {
            LC_UNROLL for (int v = 0; v < VECTORS; v++) {
                const TYPED(reals) xx = x[v] * x[v];
                const TYPED(reals) yy = y[v] * y[v];
                count[v] -= xx + yy <= LC_ESCAPE;
                y[v] = (x[v] + x[v]) * y[v] + cy;
                x[v] = xx - yy + cx[v];
            }
        }
        done += burst;
        going = (TYPED(integers)){0};
        LC_UNROLL for (int v = 0; v < VECTORS; v++) {
            const TYPED(integers) inside = count[v] == done;
            if (fast) { // Brent's method: an orbit that meets itself exactly repeats for ever
                settled[v] |= inside & (x[v] == seen_x[v]) & (y[v] == seen_y[v]);
                if ((done & (done - 1)) == 0) {
                    seen_x[v] = x[v];
                    seen_y[v] = y[v];
                }
            }
            going |= inside & ~settled[v];
        }
    }
    LC_UNROLL for (int v = 0; v < VECTORS; v++) {
        steps[v] = (settled[v] & iterations) | (~settled[v] & count[v]);
    }
}

static void TYPED(draw)(const lc_mandelbrot_job *job, int64_t row, int64_t first_column,
                        int64_t end_column) {
    const REAL cy = LC_COORDINATE(REAL, row, job->rows, job->ymin, job->ymax);
    const INTEGER iterations = (INTEGER)lc_max(job->iterations, 1); // 0 and 1 both give pixel 0
    for (int64_t start = first_column; start < end_column; start += (int64_t)VECTORS * WIDTH) {
        union {
            TYPED(reals) vectors[VECTORS];
            REAL lanes[VECTORS * WIDTH];
        } cx;
        union {
            TYPED(integers) vectors[VECTORS];
            INTEGER lanes[VECTORS * WIDTH];
        } steps;
        const int count = (int)lc_min((int64_t)VECTORS * WIDTH, end_column - start);
        const double first = (double)start; // doubles convert and compare in vectors on every level
        LC_SIMD for (int lane = 0; lane < VECTORS * WIDTH; lane++) {
            const double column = first + (lane < count ? lane : 0);
            cx.lanes[lane] = LC_COORDINATE(REAL, column, job->columns, job->xmin, job->xmax);
        }
        if (job->fast) {
            TYPED(iterate)(cx.vectors, cy, iterations, true, steps.vectors);
        } else {
            TYPED(iterate)(cx.vectors, cy, iterations, false, steps.vectors);
        }
        int32_t *pixels = job->out + row * job->columns + start;
        LC_SIMD for (int lane = 0; lane < count; lane++) {
            pixels[lane] = (int32_t)(steps.lanes[lane] - 1);
        }
    }
}

#undef TYPED
#undef WIDTH
#undef REAL
#undef INTEGER
