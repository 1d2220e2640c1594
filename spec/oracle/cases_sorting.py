"""Sorts, searches and order statistics."""

import numpy as np
from cases import DTYPES, Case, braces

REALS = [dtype for dtype in DTYPES if "complex" not in dtype]


def stable_order(value, axis, descending):
    if not descending:
        return np.argsort(value, axis, kind="stable")
    backwards = np.argsort(np.flip(value, axis), axis, kind="stable")
    return value.shape[axis] - 1 - np.flip(backwards, axis)


def sort(maker):
    shape = maker.shape(least=1)
    lua, value = maker.array(shape, maker.pick(REALS))
    axis, descending = int(maker.random.integers(len(shape))), maker.pick([False, True])
    order = stable_order(value, axis, descending)
    name = maker.pick(["sort", "argsort", "topk", "topk positions"])
    call = f"{lua}:{name}({{axis = {axis + 1}, descending = {str(descending).lower()}}})"
    if name.startswith("topk"):
        k = int(maker.random.integers(shape[axis] + 1))
        order = order.take(range(k), axis)
        call = f"{lua}:topk({k}, {{axis = {axis + 1}, largest = {str(descending).lower()}}})"
        call = f"(select({1 + (name != 'topk')}, {call}))"
    gives_values = name in ("sort", "topk")
    return Case(call, np.take_along_axis(value, order, axis) if gives_values else order + 1)


def searchsorted(maker):
    sorted_lua, unsorted = maker.array([maker.pick([0, 1, 2, 7, 300])], maker.pick(REALS))
    lua, value = maker.array(maker.shape(), maker.pick([unsorted.dtype.name, maker.pick(REALS)]))
    side = maker.pick(["left", "right"])
    positions = np.asarray(np.searchsorted(np.sort(unsorted), value, side)) + 1
    return Case(f"{sorted_lua}:sort():searchsorted({lua}, {{side = '{side}'}})", positions)


def quantile(maker):
    shape, dtype = maker.shape(), maker.pick(REALS)
    lua, value = maker.array(shape, dtype, tame=True)
    if value.dtype.kind == "f" and maker.pick([False, True]):  # NumPy's infinities come out as NaN
        lua, value = f"cu.where({lua}:gt(2), 0 / 0, {lua})", np.where(value > 2, np.nan, value)
    axes = tuple(axis for axis in range(len(shape)) if maker.pick([False, True]))
    keeps = maker.pick([False, True])
    options = f"{{axis = {braces(axis + 1 for axis in axes)}, keepdims = {str(keeps).lower()}}}"
    q = maker.pick([0.5, 0.5, 0, 1, 0.3, [0.1, 0.9], [0, 0.2, 0.5, 0.75, 1]])
    call = f"quantile({braces(q) if isinstance(q, list) else q}, " if q != 0.5 else "median("
    wide = value.astype(float)
    if wide.size:
        exact = np.quantile(wide, q, axes, keepdims=keeps)
    else:
        exact = np.full(np.shape(q) + wide.sum(axes, keepdims=keeps).shape, np.nan)
    expected = np.asarray(exact, value.dtype if value.dtype.kind == "f" else float)
    largest = np.max(np.abs(np.nan_to_num(wide)), initial=0)
    return Case(f"{lua}:{call}{options})", expected, 2 * np.finfo(expected.dtype).eps * largest)


def unique(maker):
    dtype = maker.pick(DTYPES)
    lua, value = maker.array(maker.shape(), dtype, tame="complex" in dtype)
    values, firsts, inverse, counts = np.unique(value, True, True, True)
    results = [values, counts, firsts + 1, np.reshape(inverse + 1, value.shape)]
    which = int(maker.random.integers(4))
    return Case(f"(select({which + 1}, {lua}:unique()))", np.asarray(results[which]))


def isin(maker):
    dtype = maker.pick(DTYPES)
    lua, value = maker.array(maker.shape(), dtype)
    set_lua, members = maker.array([maker.pick([0, 1, 9, 40])], maker.pick([dtype, "int8"]))
    found = np.any(value[..., None] == members, axis=-1)
    return Case(f"{lua}:isin({set_lua})", np.asarray(found))


KINDS = [sort] * 4 + [quantile] * 2 + [searchsorted, unique, isin]
