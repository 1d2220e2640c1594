"""The machine's limits, each measured by the plainest work that reaches it."""

from functools import cache

from contestants import Luacuda

KERNELS = """
__global__ void nothing() {}
__global__ void read(const float4 *x, float *sink) {
    float4 a = x[blockIdx.x * 512 + threadIdx.x], b = x[blockIdx.x * 512 + 256 + threadIdx.x];
    if (a.x + a.y + a.z + a.w + b.x + b.y + b.z + b.w < 0) *sink = 1;
}
__global__ void arithmetic(float *sink, float y) {
    float x[8], sum = 0;
    for (int i = 0; i < 8; i++) x[i] = threadIdx.x + i;
    for (int turn = 0; turn < 128; turn++)
        for (int i = 0; i < 256; i++) x[i % 8] = fmaf(x[i % 8], y, y);
    for (int i = 0; i < 8; i++) sum += x[i];
    if (sum < 0) *sink = 1;
}"""


def bound(kernel: str, grid: int, block: int) -> str:
    return f"local k = cu.kernel([[{KERNELS}]], '{kernel}'):bind {{grid = {grid}, block = {block}}}"


def random(shape: str, dtype: str = "float32", device: str = "cuda") -> str:
    return f" local x = cu.rand({shape}, {{dtype = '{dtype}', device = '{device}'}})"


# Each: the set-up, the timed call, how much it does, and the timeit field that counts.
PROBES: dict[str, tuple[str, str, float, str]] = {
    "launch": (bound("nothing", 1, 1), "k()", 1, "queued"),
    "round trip": (bound("nothing", 1, 1), "k()", 1, "median"),
    "cuda memory": (bound("read", 2**17, 256) + random("2^28"), "k(x, x)", 2**30, "gpu"),
    "float32": (bound("arithmetic", 2**14, 256) + random("1"), "k(x, 0.5)", 2**38, "gpu"),
    "float16": (random("{8192, 8192}", "float16"), "x:matmul(x.T):free()", 2**40, "gpu"),
    "link": (
        random("2^26") + " local host = x:copy_to_host {pinned = true}",
        "x:copy_to_host {out = host}",
        2**28,
        "min",
    ),
    "cpu memory": (
        random("2^27", "float64", "cpu") + " local y = x:copy()",
        "x:dot(y)",
        2**31,
        "min",
    ),
}


@cache
def seconds_a_unit(luacuda: Luacuda, ceiling: str) -> float:
    setup, call, amount, field = PROBES[ceiling]
    code = f"{setup} return cu.timeit(function() {call} end, {{budget = 0.2}}).{field}"
    return float(luacuda.ask(code)) / amount
