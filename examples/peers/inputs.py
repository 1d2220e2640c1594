"""The random numbers that rows work on."""

import math
from pathlib import Path

import numpy as np
from rows import Input


def random_input(folder: Path, name: str, kind: Input) -> np.memmap:
    """Every contestant reads it from one .npy file, which later rows of that size share."""
    shape, dtype = kind[0], np.dtype(kind[1])
    size, generator = math.prod(shape), np.random.default_rng(ord(name[0]))
    path = folder / f"{name}-{size}-{dtype}.npy"
    if not path.exists():
        if dtype.kind == "b":
            np.save(path, generator.random(size) < 0.5)
        elif dtype == np.float16:
            np.save(path, generator.random(size).astype(dtype))
        elif dtype.kind == "f":
            np.save(path, generator.random(size, dtype))
        elif dtype.kind == "c":
            np.save(path, generator.random(2 * size, np.finfo(dtype).dtype).view(dtype))
        else:
            limits = np.iinfo(dtype)
            np.save(path, generator.integers(limits.min, limits.max, size, dtype, endpoint=True))
    return np.load(path, mmap_mode="r").reshape(shape)
