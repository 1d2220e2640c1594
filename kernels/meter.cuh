// The kernels that measuring needs.
#pragma once

// Holds a stream until the host has queued a job behind it, so that the job's time on the GPU can
// be read without the time it took to queue. It gives up after a moment, so it cannot deadlock.
__global__ void gate(const volatile uint64_t *opened, uint64_t ticket) {
    const long long start = clock64();
    while (opened && *opened < ticket && clock64() - start < 1000000) {
    }
}

__device__ uint64_t nanoseconds() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Waits for the tick of the timer that reaches `earliest`. Ticks may be a microsecond apart.
__device__ uint64_t tick_from(uint64_t earliest) {
    uint64_t now = nanoseconds();
    while (now < earliest) now = nanoseconds();
    return now;
}

// The multiprocessors' clock, from the cycles between two ticks of a timer whose rate is fixed.
__global__ void read_clock(double *hertz) {
    const uint64_t start = tick_from(nanoseconds() + 1);
    const long long first_cycle = clock64();
    const uint64_t end = tick_from(start + 8000);
    const long long cycles = clock64() - first_cycle;
    *hertz = 1e9 * (double)cycles / (double)(end - start);
}
