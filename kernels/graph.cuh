// What a CUDA graph needs before each replay.
#pragma once

// Tells the graph's random kernels the seed, and how many draws have been taken.
__global__ void set_draw_base(uint64_t *base, uint64_t seed, uint64_t draws) {
    base[0] = seed;
    base[1] = draws;
}
