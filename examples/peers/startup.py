"""The time from starting a process to its first dot product on the GPU, with caches warm."""

import statistics
import subprocess
import sys
import time

NAME = "process start to first dot"
DOTS = {
    "luacuda": 'cu = require "luacuda" a = cu.ones(1000, {device = "cuda"}) print(a:dot(a))',
    "cupy": "import cupy; a = cupy.ones(1000); print(a.dot(a), flush=True)",
    "torch": "import torch; a = torch.ones(1000).cuda(); print(a.dot(a).item(), flush=True)",
}
CONTEXT = """
import ctypes, time
start = time.perf_counter()
driver = ctypes.CDLL("libcuda.so.1")
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
print(time.perf_counter() - start)
"""


def first_dot(name: str, lua: str) -> float:
    command = [lua, "-e"] if name == "luacuda" else [sys.executable, "-c"]
    times = []
    for _ in range(4):
        start = time.perf_counter()
        with subprocess.Popen([*command, DOTS[name]], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            if float(process.stdout.readline()) != 1000:
                raise RuntimeError(f"{name} gave the wrong dot")
            times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def context_alone() -> float:
    runs = (subprocess.check_output([sys.executable, "-c", CONTEXT]) for _ in range(3))
    return statistics.median(map(float, runs))
