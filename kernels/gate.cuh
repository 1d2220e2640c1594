// Holds a stream until the host has queued a job behind it, so that the job's time on the GPU can
// be read without the time it took to queue. It gives up after a moment, so it cannot deadlock.
#pragma once

__global__ void gate(const volatile uint64_t *opened, uint64_t ticket) {
    const long long start = clock64();
    while (opened && *opened < ticket && clock64() - start < 1000000) {
    }
}
