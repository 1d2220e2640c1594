"""The rows that time array operations, transfers and kernels in CUDA."""

import math

from rows import Row, everywhere


def dot(device: str, n: int, label: str) -> Row:
    code = everywhere("cu.dot(a, b)", "a.dot(b).item()", device)
    if device == "cpu":
        code["numpy"] = "a.dot(b)"
    row = Row(f"float32 dot of {label}", device, dict.fromkeys("ab", ((n,), "float32")), code)
    row.rule = "returned"
    if n > 10**6:
        row.exact = "np.einsum('i,i', a, b, dtype=np.float64)"
        row.limit = ("memory", 8 * n)
    elif device == "cuda":
        row.limit = ("round trip", 1.0)
    return row


SCALE = (
    'extern "C" __global__ void scale(float *y, const float *x, float alpha, int n) {'
    " int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = alpha * x[i]; }"
)


def user_kernel(bound: bool) -> Row:
    launch = "run(" if bound else "k:launch({grid = 4, block = 256}, "
    return Row(
        f"user kernel {'bound' if bound else 'launch'}, back to back",
        "cuda",
        dict.fromkeys("ab", ((1000,), "float32")),
        {
            "luacuda": launch + "a, b, 2.0, 1000) or a",
            "cupy": "k((4,), (256,), (a, b, alpha, n)) or a",
        },
        {
            "luacuda": f"k = cu.kernel([[{SCALE}]], 'scale')"
            " run = k:bind {grid = 4, block = 256}",
            "cupy": f"k = xp.RawKernel('{SCALE}', 'scale')\n"
            "alpha, n = np.float32(2), np.int32(1000)",
        },
        rule="queued",
        limit=("launch", 1.0),
    )


def random_numbers() -> Row:
    code = {
        "luacuda": 'cu.rand(1e8, {dtype = "float32", device = "cuda"})',
        "cupy": "xp.random.rand(10**8, dtype='float32')",
        "torch": "xp.rand(10**8, device='cuda')",
    }
    return Row("rand, 10^8 float32", "cuda", {}, code, check="uniform", limit=("memory", 4e8))


def add_page_locked_peers(row: Row, upload: bool) -> None:
    """luacuda locks an array by itself, which a peer's user does by hand."""
    locked = "import cupyx; host = cupyx.empty_pinned(a.shape, a.dtype)"
    if upload:
        row.code["cupy locked"] = "there.set(host) or there"
        row.setup["cupy locked"] = f"{locked}; host[:] = a; there = xp.empty(a.shape, a.dtype)"
        row.code["torch locked"] = "host.cuda(non_blocking=True)"
        row.setup["torch locked"] = "host = a.pin_memory()"
    else:
        row.code["cupy locked"] = "a.get(out=host)"
        row.setup["cupy locked"] = locked
        row.code["torch locked"] = "host.copy_(a, non_blocking=True)"
        row.setup["torch locked"] = "host = a.cpu().pin_memory()"


def transfer(name: str, size: int, label: str, first: bool = False) -> Row:
    upload = name == "to_device"
    code = {
        "luacuda": f"a:{name}()",
        "cupy": "xp.asarray(a)" if upload else "a.get()",
        "torch": "a.cuda()" if upload else "a.cpu()",
    }
    row = Row(f"{name}, {label}", "cuda", {"a": ((size // 4,), "float32")}, code, check="exact")
    row.inputs_on_host, row.limit = upload, ("link", size)
    if first:
        row.name, row.rule = row.name + ", first transfer", "first"
        row.setup = {
            "luacuda": 'local old = a; collectgarbage() cu.trim("cpu") a = old:copy() old:free()',
            "cupy": "a = a.copy()",
            "torch": "a = a.clone()",
        }
    else:
        add_page_locked_peers(row, upload)
    return row


def mandelbrot(device: str, n: int, iterations: int) -> Row:
    """By the plain method, which like the peers' loops iterates every pixel."""
    peer = "numba" if device == "cpu" else "cupy"
    options = f'{{device = "{device}", method = "plain"}}'
    return Row(
        f"Mandelbrot {n} x {iterations}, plain",
        device,
        {},
        {
            "luacuda": f"cu.mandelbrot({n}, {iterations}, {options})",
            peer: f"draw({n}, {iterations})",
        },
        {peer: f"import fractals; draw = fractals.with_{peer}()"},
        check="picture",
    )


# Each: the Lua, the Python, and the bytes moved for each element.
ARRAY_WORK = {
    "add": ("a + b", "a + b", 12),
    "cast": ('a:astype("float64")', "a.astype('float64')", 12),
    "sum": ("a:sum()", "a.sum().item()", 4),
    "exp": ("a:exp()", "xp.exp(a)", 8),
    "log": ("a:log()", "xp.log(a)", 8),
    "sum along axis 1": ("a:sum({axis = 1})", "a.sum(0)", 4),
    "sum along axis 2": ("a:sum({axis = 2})", "a.sum(1)", 4),
    "transposed copy": ("a.T:copy()", "a.T.copy()", 8),
}


def array_work(device: str, name: str, shape: tuple[int, ...], label: str) -> Row:
    lua, python, moved = ARRAY_WORK[name]
    code = everywhere(lua, python, device)
    code["torch"] = python.replace("astype('float64')", "double()").replace("copy", "contiguous")
    inputs = dict.fromkeys("ab" if name == "add" else "a", (shape, "float32"))
    row = Row(
        f"{name}, {label}", device, inputs, code, rule="returned" if name == "sum" else "drained"
    )
    if math.prod(shape) >= 10**8:
        row.limit = ("memory", moved * math.prod(shape))
    return row


def on_one_thread(name: str, power: int) -> Row:
    row = array_work("cpu", name, (10**power,), f"10^{power}, one thread")
    row.threads = 1
    if name == "sum":
        row.code["numpy"] = "a.sum()"
    return row


def into_out(row: Row) -> Row:
    """An addition that allocates nothing: luacuda's pool would otherwise be part of its lead."""
    row.name = row.name.replace("add", "add with out")
    row.code = dict.fromkeys(row.code, "xp.add(a, b, out=out)")
    row.setup = dict.fromkeys(row.code, "out = a + b")
    row.code["luacuda"] = "cu.add(a, b, {out = out})"
    return row


def small_operation() -> Row:
    row = array_work("cuda", "add", (1000,), "1000, back to back")
    row.rule, row.limit = "queued", ("launch", 1.0)
    return row


def graph() -> Row:
    row = array_work("cuda", "add", (1000,), "1000, a graph of 1000 of them")
    row.code = {"luacuda": "g()", "torch": "g.replay() or c"}
    row.setup = {
        "luacuda": "g = cu.capture(function() local c = a + b"
        " for _ = 2, 1000 do c:add(b, {out = c}) end return c end)",
        "torch": "g = xp.cuda.CUDAGraph(); a + b\nwith xp.cuda.graph(g):\n"
        "  c = a + b\n  for _ in range(999): c += b",
    }
    return row


def array_rows() -> list[Row]:
    square_work = ("sum along axis 1", "sum along axis 2", "transposed copy")
    large = 256 << 20
    return [
        user_kernel(bound=False),
        user_kernel(bound=True),
        dot("cuda", 1000, "1000"),
        dot("cuda", 2**28, "2^28"),
        random_numbers(),
        transfer("to_device", 1280000, "1.28 MB"),
        transfer("to_device", large, "256 MiB"),
        transfer("to_device", large, "256 MiB", first=True),
        transfer("copy_to_host", 1280000, "1.28 MB"),
        transfer("copy_to_host", large, "256 MiB"),
        mandelbrot("cuda", 400, 100),
        mandelbrot("cuda", 4096, 1000),
        into_out(array_work("cuda", "add", (2**28,), "2^28")),
        *(array_work("cuda", name, (2**28,), "2^28") for name in ("add", "cast", "sum")),
        *(array_work("cuda", name, (16384, 16384), "16384 square") for name in square_work),
        small_operation(),
        into_out(small_operation()),
        graph(),
        mandelbrot("cpu", 2048, 1000),
        dot("cpu", 1000, "1000"),
        dot("cpu", 2**28, "2^28"),
        *(
            on_one_thread(name, power)
            for name in ("add", "cast", "sum", "exp", "log")
            for power in (2, 4, 5, 7)
        ),
        *(into_out(on_one_thread("add", power)) for power in (2, 5, 7)),
        array_work("cpu", "add", (10**8,), "10^8"),
        into_out(array_work("cpu", "add", (10**8,), "10^8")),
    ]
