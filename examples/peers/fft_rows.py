"""The rows that time transforms and convolutions."""

import importlib.util

from rows import Input, Row

HAS_SCIPY = importlib.util.find_spec("scipy") is not None


def transform(device: str, name: str, kind: Input, axis: int | None = None) -> Row:
    shape, dtype = kind
    lua, python, torch = "a", "a", "a"
    if axis is not None:
        lua, python, torch = f"a, {{axis = {axis + 1}}}", f"a, axis={axis}", f"a, dim={axis}"
    code = {
        "luacuda": f"cu.fft.{name}({lua})",
        "numpy" if device == "cpu" else "cupy": f"xp.fft.{name}({python})",
        "torch": f"xp.fft.{name}({torch})",
    }
    label = f"{dtype} {name} of {'x'.join(map(str, shape))}"
    label += "" if axis is None else f", axis {axis + 1}"
    row = Row(label, device, {"a": kind}, code, group="Transforms")
    if device == "cpu" and HAS_SCIPY:
        for peer, workers in (("numpy scipy", 1), ("numpy scipy threads", -1)):
            code[peer] = f"scipy.fft.{name}({python}, workers={workers})"
            row.setup[peer] = "import scipy.fft"
    if name == "irfft":  # cuFFT's result for a spectrum that is not Hermitian is undefined
        for peer in code:
            is_ours = peer == "luacuda"
            start = "a.imag:fill(0)" if is_ours else "a.imag[...] = 0"
            row.setup[peer] = f"{start}\n{row.setup.get(peer, '')}"
    return row


def convolution(device: str, shape: tuple[int, ...], taps: tuple[int, ...]) -> Row:
    inputs: dict[str, Input] = {"a": (shape, "float32"), "k": (taps, "float32")}
    label = f"float32 convolve of {'x'.join(map(str, shape))} by {'x'.join(map(str, taps))}"
    row = Row(label, device, inputs, {"luacuda": 'cu.convolve(a, k, {mode = "same"})'})
    library, scipy = ("numpy", "scipy") if device == "cpu" else ("cupy", "cupyx.scipy")
    if len(shape) == 1:
        row.code[library] = "xp.convolve(a, k, 'same')"
    if device == "cuda" or HAS_SCIPY:
        ways = {"blocks": "signal.oaconvolve(a, k, 'same')"}
        if max(taps) < 10:
            ways["direct"] = "ndimage.convolve(a, k, mode='constant')"
        for way, code in ways.items():
            row.code[f"{library} scipy {way}"] = code
            row.setup[f"{library} scipy {way}"] = f"from {scipy} import ndimage, signal"
    return row


def rows_on(device: str) -> list[Row]:
    return [
        transform(device, "fft", ((1024,), "complex64")),
        transform(device, "fft", ((2**24,), "complex64")),
        transform(device, "ifft", ((10**6,), "complex128")),
        transform(device, "rfft", ((2**24,), "float32")),
        transform(device, "rfft", ((4096, 1000), "float64")),
        transform(device, "irfft", ((4096, 2049), "complex64")),
        transform(device, "fft", ((2048, 2048), "complex64"), axis=0),
        transform(device, "fft2", ((2048, 2048), "complex64")),
        transform(device, "rfftn", ((200, 200, 200), "float32")),
        convolution(device, (2048, 2048), (5, 5)),
        convolution(device, (2**22,), (1001,)),
    ]


def fft_rows() -> list[Row]:
    return rows_on("cpu") + rows_on("cuda")
