"""luacuda reads the archives and tables that NumPy writes."""

import itertools
import tempfile

import numpy as np
from cases import DTYPES, Case

FOLDER = tempfile.TemporaryDirectory()
NUMBERS = itertools.count()


def new_path(extension):
    return f"{FOLDER.name}/{next(NUMBERS)}.{extension}"


def archive(maker):
    path, value = new_path("npz"), maker.values(maker.shape(), maker.pick(DTYPES), tame=False)
    stored = value.astype(value.dtype.newbyteorder(maker.pick("<>")), order=maker.pick("CF"))
    maker.pick([np.savez, np.savez_compressed])(path, np.arange(3), größe=stored)
    return Case(f"cu.load([[{path}]])['größe']", value)


def table(maker):
    path, dtype = new_path("csv"), maker.pick([name for name in DTYPES if "complex" not in name])
    value = maker.values((maker.pick([1, 3, 200]), maker.pick([1, 2, 7])), dtype, tame=False)
    form = maker.pick(["%.18e", "%.17g", "%30.25g"]) if "float" in dtype else "%d"
    separator = maker.pick(" ,;\t")
    header = maker.pick(["", separator.join("abcdefg"[: value.shape[1]])])
    np.savetxt(path, value, form, separator, header=header)
    return Case(f"cu.load_csv([[{path}]], {{dtype = '{dtype}', decimal = '.'}})", value)


KINDS = [archive, table]
