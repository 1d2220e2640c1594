// Random values, a run of Philox blocks at a time.
#include "ops/random/random.h"

static void uniform_floats(const lc_random_job *job, float *restrict values, uint64_t first,
                           int64_t count) {
    const uint64_t seed = job->draw.seed;
    const uint64_t draw = job->draw.number;
    const int digits = job->digits;
    for (int64_t i = 0; i < count; i++) {
        const lc_philox_block bits = lc_philox(seed, draw, first + (uint64_t)i);
        LC_UNROLL for (int word = 0; word < 4; word++) {
            values[4 * i + word] = lc_uniform_float(bits.word[word], digits);
        }
    }
}

static void uniform_doubles(const lc_random_job *job, double *restrict values, uint64_t first,
                            int64_t count) {
    const uint64_t seed = job->draw.seed;
    const uint64_t draw = job->draw.number;
    for (int64_t i = 0; i < count; i++) {
        const lc_philox_block bits = lc_philox(seed, draw, first + (uint64_t)i);
        values[2 * i] = lc_uniform_double(lc_philox_wide(bits, 0));
        values[2 * i + 1] = lc_uniform_double(lc_philox_wide(bits, 1));
    }
}

static void other_block(const lc_random_job *job, void *values, uint64_t block) {
    if (job->distribution == LC_INTEGERS) {
        uint64_t *pair = values;
        lc_random_integers(job->draw.seed, job->draw.number, block, job->span, job->reject_below,
                           pair);
        pair[0] += job->low;
        pair[1] += job->low;
        return;
    }
    const lc_philox_block bits = lc_philox(job->draw.seed, job->draw.number, block);
    if (job->dtype == LC_FLOAT64) {
        lc_normal_doubles(bits, values);
    } else {
        lc_normal_floats(bits.word[0], bits.word[1], values);
        lc_normal_floats(bits.word[2], bits.word[3], (float *)values + 2);
    }
}

static void draw_values(const lc_random_job *job, void *values, int64_t first_block,
                        int64_t count) {
    if (job->distribution != LC_UNIFORM) {
        for (int64_t i = 0; i < count; i++) {
            other_block(job, (char *)values + 16 * i, (uint64_t)(first_block + i));
        }
    } else if (job->dtype == LC_FLOAT64) {
        uniform_doubles(job, values, (uint64_t)first_block, count);
    } else {
        uniform_floats(job, values, (uint64_t)first_block, count);
    }
}

const lc_random_table LC_LEVELLED(lc_random_loops) = {draw_values};
