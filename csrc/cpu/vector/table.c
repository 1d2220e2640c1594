// Gathers one level's loops.
#include "cpu/vector/loops.h"

const lc_loops LC_LEVELLED(loops) = {
    .name = LC_QUOTE(LC_LEVEL),
    .map = LC_LEVELLED(map),
    .cast = LC_LEVELLED(cast),
    .move = LC_LEVELLED(move),
    .reduce = LC_LEVELLED(reduce),
    .product = LC_LEVELLED(product),
    .mandelbrot = LC_LEVELLED(mandelbrot),
    .random = LC_LEVELLED(random),
};
