"""Rows that hold luacuda's own measuring to work of known length."""

import os
import subprocess
import tempfile

from contestants import Luacuda
from kernel_rows import TILED_PRODUCT, eight_kernels, lua_runner, lua_zeros

NAME = "timeit against known work"
COMPILING = "Lua kernel: first compilation"
SPIN = """cu.kernel([[__global__ void spin(long long nanoseconds) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}]], "spin"):bind {grid = 1, block = 1}"""
COMPARISONS = 50


def report(luacuda: Luacuda, has_gpu: bool) -> None:
    print()
    for microseconds in (10, 1000, 100000) if has_gpu else ():
        timing = f"cu.timeit(function() spin({1000 * microseconds}) end)"
        read = 1e6 * float(luacuda.ask(f"local spin = {SPIN} return {timing}.gpu"))
        within = abs(read - microseconds) <= max(2, microseconds / 50)
        verdict = "within" if within else "NOT within"
        print(f"A kernel of {microseconds} µs reads {read:.1f} µs in gpu: {verdict} 2 µs or 2%.")
    for device in ("cpu", "cuda")[: 1 + has_gpu]:
        different = luacuda.ask(f"""
            local a, count = cu.rand({{96, 96}}, {{device = "{device}"}}), 0
            local function case() return {{"same", function() return a:matmul(a) end}} end
            for _ = 1, {COMPARISONS} do
              if cu.compare({{case(), case()}}, {{budget = 0.05}})[2].different then
                count = count + 1
              end
            end
            return count""")
        print(f"Identical cases on {device} are called different in {different} of {COMPARISONS}.")


def report_compiling(luacuda: Luacuda, has_gpu: bool) -> None:
    """Each kernel in a new process with an empty cache, on small arrays of its dtypes and ranks."""
    print()
    for device in ("cpu", "cuda")[: 1 + has_gpu]:
        seconds = {}
        for kernel in (*eight_kernels(1), TILED_PRODUCT):
            arrays = [kernel.out, *kernel.inputs.values()]
            small = [(tuple(min(n, 200) for n in shape), dtype) for shape, dtype in arrays]
            if kernel.name == "convolution":
                small[0] = ((194, 194), "float32")
            arguments = [lua_zeros(kind, device) for kind in small] + ["1"] * bool(kernel.number)
            script = f"""cu = require "luacuda"
                local run = {lua_runner(kernel.name, ", ".join(arguments))}
                local timer = cu.timer() run() print(timer:elapsed())"""
            with tempfile.TemporaryDirectory() as cache:
                environment = os.environ | {"LUACUDA_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
                output = subprocess.check_output([luacuda.lua, "-e", script], env=environment)
            seconds[kernel.name] = float(output)
        slowest = max(seconds, key=seconds.__getitem__)
        span = f"{min(seconds.values()):.2f} to {seconds[slowest]:.2f} s ({slowest})"
        print(f"A Lua kernel's first compilation for {device} takes {span}.")
