"""Rows that hold luacuda's own measuring to work of known length."""

import os
import subprocess
import tempfile
from collections.abc import Callable

from contestants import Luacuda
from kernel_rows import TILED_PRODUCT, eight_kernels, lua_runner, lua_zeros
from program_rows import LUA_PROGRAMS, all_programs, label_of

NAME = "timeit against known work"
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


def kernel_calls(device: str) -> dict[str, str]:
    """Lua for a function that runs each kernel, on small arrays of its dtypes and ranks."""
    calls = {}
    for kernel in (*eight_kernels(1), TILED_PRODUCT):
        arrays = [kernel.out, *kernel.inputs.values()]
        small = [(tuple(min(n, 200) for n in shape), dtype) for shape, dtype in arrays]
        if kernel.name == "convolution":
            small[0] = ((194, 194), "float32")
        arguments = [lua_zeros(kind, device) for kind in small] + ["1"] * bool(kernel.number)
        calls[kernel.name] = lua_runner(kernel.name, ", ".join(arguments))
    return calls


def program_calls(device: str) -> dict[str, str]:
    """The same for each program, at its full size, on which its kernels depend."""
    calls = {}
    for program in all_programs(1 if device == "cpu" else 2):
        arrays = ", ".join(lua_zeros((shape, "float32"), device) for shape in program.shapes)
        calls[label_of(program)] = f"""(function(compiled, arrays)
            local square = cu.zeros({{99, 99}}, {{like = arrays[1]}})
            square:matmul(square) -- loading BLAS is no part of compiling
            return function() compiled(table.unpack(arrays)) end
            end)(cu.compile({LUA_PROGRAMS}.{program.name}), {{{arrays}}})"""
    return calls


def report_first_calls(lua: str, what: str, calls: dict[str, str]) -> None:
    """Each in a new process with an empty cache."""
    seconds = {}
    for name, call in calls.items():
        script = f"""cu = require "luacuda"
            local run = {call}
            local timer = cu.timer() run() print(timer:elapsed())"""
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"LUACUDA_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
            seconds[name] = float(subprocess.check_output([lua, "-e", script], env=environment))
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"{what} takes {min(seconds.values()):.2f} to {seconds[slowest]:.2f} s ({slowest}).")


def report_compiling(luacuda: Luacuda, has_gpu: bool, wanted: Callable[[str], object]) -> None:
    for name, calls in COMPILING.items():
        for device in ("cpu", "cuda")[: 1 + has_gpu] if wanted(name) else ():
            report_first_calls(luacuda.lua, f"{name} for {device}", calls(device))


COMPILING = {
    "Lua kernel: a first compilation": kernel_calls,
    "compiled: a first call": program_calls,
}
