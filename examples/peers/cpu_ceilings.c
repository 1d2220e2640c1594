// Prints the least time in which all the CPU's threads read a byte of memory.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { STREAMS = 4, TRIALS = 12, LINE = 8, AHEAD = 256 };
static const size_t WORDS = (size_t)1 << 28;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// One word of each cache line, from several places at once, so that nothing but memory bounds it.
static uint64_t read_lines(const uint64_t *words) {
    const size_t length = WORDS / STREAMS;
    uint64_t sum = 0;
#pragma omp parallel for schedule(dynamic, 16384) reduction(+ : sum)
    for (size_t i = 0; i < length; i += LINE) {
        for (size_t stream = 0; stream < STREAMS; stream++) {
            __builtin_prefetch(words + stream * length + i + AHEAD);
            sum += words[stream * length + i];
        }
    }
    return sum;
}

int main(void) {
    const size_t bytes = WORDS * sizeof(uint64_t);
    uint64_t *words = aligned_alloc(2 << 20, bytes);
    if (!words) return 1;
    madvise(words, bytes, MADV_HUGEPAGE);
#pragma omp parallel for
    for (size_t i = 0; i < WORDS; i++) words[i] = 1;
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = now();
        if (read_lines(words) != WORDS / LINE) abort();
        const double seconds = now() - start;
        if (seconds < least) least = seconds;
    }
    printf("memory %g\n", least / (double)bytes);
    free(words);
    return 0;
}
