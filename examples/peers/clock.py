"""Rows that hold luacuda's own measuring to work of known length."""

import time

from contestants import Luacuda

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
    for device in ("cpu", "cuda")[: 1 + has_gpu]:
        # A constant that no cache has seen.
        source = f"return function(a) a[cu.index()] = math.sqrt({time.time_ns()}) end"
        seconds = luacuda.ask(f"""
            local a = cu.ones(9, {{device = "{device}"}})
            local k, timer = cu.jit(load("{source}", "=k", "t", _ENV)()), cu.timer()
            k:launch({{threads = 9}}, a)
            return timer:elapsed()""")
        print(f"A Lua kernel's first compilation for {device} takes {float(seconds):.2f} s.")
