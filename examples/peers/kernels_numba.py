"""The kernels of kernels.lua in Numba, on all threads and with no index checks."""

import math
from typing import Any

import numba
import numpy as np
from numba import prange

SETTINGS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
helper, kernel = numba.njit(**SETTINGS), numba.njit(parallel=True, **SETTINGS)
single = np.float32  # a plain constant would make the arithmetic float64


@helper
def escape(i: int, j: int, n: int, iterations: int) -> int:
    cx, cy, x, y, pixel = -2 + j / n * 3, -1.5 + i / n * 3, 0.0, 0.0, 0
    for step in range(iterations):
        if x * x + y * y > 100:
            break
        x, y, pixel = x * x - y * y + cx, 2 * x * y + cy, step
    return pixel


@kernel
def mandelbrot(out: np.ndarray, iterations: int) -> None:
    n = len(out)
    for turn in prange(n):
        i = np.int64(turn) * 1000003 % n  # shuffled, so that every thread gets as much work
        for j in range(n):
            out[i, j] = escape(i, j, n, iterations)


@kernel
def heat(out: np.ndarray, u: np.ndarray) -> None:
    for i in prange(1, len(u) - 1):
        for j in range(1, u.shape[1] - 1):
            around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            out[i, j] = u[i, j] + single(0.2) * (around - single(4) * u[i, j])


@kernel
def convolution(out: np.ndarray, image: np.ndarray, weights: np.ndarray) -> None:
    for i in prange(len(out)):
        for j in range(out.shape[1]):
            total = single(0)
            for down in range(len(weights)):
                for across in range(weights.shape[1]):
                    total += weights[down, across] * image[i + down, j + across]
            out[i, j] = total


@helper
def normal_cdf(x: float) -> float:
    k = 1 / (1 + 0.2316419 * abs(x))
    high = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
    series = k * (0.31938153 + k * (-0.356563782 + k * high))
    tail = 0.3989422804014327 * math.exp(-0.5 * x * x) * series
    return 1 - tail if x > 0 else tail


@kernel
def black_scholes(
    out: np.ndarray, prices: np.ndarray, strikes: np.ndarray, years: np.ndarray
) -> None:
    rate, volatility = 0.02, 0.3
    for i in prange(len(out)):
        price, strike, time = 5 + 25 * prices[i], 1 + 99 * strikes[i], 0.25 + 10 * years[i]
        spread = volatility * math.sqrt(time)
        d = (math.log(price / strike) + (rate + 0.5 * volatility * volatility) * time) / spread
        out[i] = price * normal_cdf(d) - strike * math.exp(-rate * time) * normal_cdf(d - spread)


@kernel
def interpolation(out: np.ndarray, x: np.ndarray, curve: np.ndarray) -> None:
    for i in prange(len(out)):
        place = x[i] * single(len(curve) - 2)
        below = math.floor(place)
        out[i] = curve[below] + (place - single(below)) * (curve[below + 1] - curve[below])


@kernel
def monte_carlo(out: np.ndarray, darts: int) -> None:
    for i in prange(len(out)):
        hits = 0
        for _ in range(darts):
            x, y = np.random.random(), np.random.random()
            if x * x + y * y < 1:
                hits += 1
        out[i] = 4 * hits / darts


@kernel
def histogram(out: np.ndarray, x: np.ndarray) -> None:
    """Numba has no atomics on the CPU, so each thread counts apart."""
    threads, bins = numba.get_num_threads(), len(out)
    counts = np.zeros((threads, bins), out.dtype)
    for thread in prange(threads):
        own = counts[thread]
        for value in x[thread * len(x) // threads : (thread + 1) * len(x) // threads]:
            own[math.floor(value * single(bins))] += 1
    out[:] = counts.sum(0)


@kernel
def gravity(out: np.ndarray, x: np.ndarray, y: np.ndarray, mass: np.ndarray) -> None:
    for i in prange(len(x)):
        pull = single(0)
        for j in range(len(x)):
            dx, dy = x[j] - x[i], y[j] - y[i]
            squared = dx * dx + dy * dy + single(0.01)
            pull += mass[j] * dx / (squared * np.sqrt(squared))
        out[i] = pull
