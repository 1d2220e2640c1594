"""The time from starting a process to its first dot product on the GPU, with caches warm."""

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
    start = time.perf_counter()
    with subprocess.Popen([*command, DOTS[name]], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        if float(process.stdout.readline()) != 1000:
            raise RuntimeError(f"{name} gave the wrong dot")
        return time.perf_counter() - start


def in_turns(names: list[str], lua: str) -> dict[str, list[float]]:
    """The first round only warms the caches."""
    rounds = [{name: first_dot(name, lua) for name in names} for _ in range(4)]
    return {name: [times[name] for times in rounds[1:]] for name in names}


def context_alone() -> float:
    runs = (subprocess.check_output([sys.executable, "-c", CONTEXT]) for _ in range(3))
    return min(map(float, runs))
