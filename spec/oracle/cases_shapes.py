"""Cases for constructors, rearrangements, contractions and the functions of dtypes."""

import numpy as np
from cases import DTYPES, Case, Maker, braces, widen


def attempt(lua, compute):
    try:
        return Case(lua, np.asarray(compute()))
    except (ValueError, TypeError, IndexError):
        return Case(lua, None)


def lua_axes(axes):
    return braces(axis + (axis >= 0) for axis in axes)


def some_axes(maker, ndim):
    """Different axes, some of them counted from the end."""
    axes = maker.random.permutation(ndim)[: maker.random.integers(ndim + 1)]
    return tuple(int(axis) - maker.pick([0, ndim]) for axis in axes)


def small_array(maker, least=0):
    ndim = maker.random.integers(least, 5)
    return maker.array([maker.pick([0] + [1, 2, 3, 5] * 5) for _ in range(ndim)])


def view(maker):
    lua, value = small_array(maker)
    axes = some_axes(maker, value.ndim)
    places = [int(place) for place in maker.random.permutation(value.ndim)[: len(axes)]]
    other = [maker.pick([1, 2, extent, extent]) for extent in [3, *value.shape]]
    other_lua, other_value = maker.array(other)
    choices = {
        "flip()": lambda: np.flip(value),
        f"flip({{axis = {lua_axes(axes)}}})": lambda: np.flip(value, axes),
        f"moveaxis({lua_axes(axes)}, {lua_axes(places)})": lambda: np.moveaxis(value, axes, places),
        "matrix_transpose()": lambda: np.matrix_transpose(value),
        f"broadcast_arrays({other_lua})": lambda: np.broadcast_arrays(value, other_value)[0],
    }
    call = maker.pick(list(choices))
    return attempt(f"({lua}:{call})", choices[call])


def unstack(maker):
    shape = [maker.pick([1, 2, 3]) for _ in range(maker.random.integers(1, 4))]
    (lua, value), axis = maker.array(shape), int(maker.random.integers(len(shape)))
    last = np.asarray(np.unstack(value, axis=axis)[-1])
    return Case(f"select(-1, {lua}:unstack({{axis = {axis + 1}}}))", last)


def constructor(maker):
    lua, value = small_array(maker)
    rows, columns, k = (int(n) for n in maker.random.integers([0, 0, -6], 7))
    like, has_end = f"like = {lua}:astype('complex128').real", maker.pick([True, False])
    choices = {
        f"{lua}:zeros_like()": lambda: np.zeros_like(value),
        f"{lua}:ones_like({{dtype = 'int16'}})": lambda: np.ones_like(value, np.int16),
        f"{lua}:full_like(2.5)": lambda: np.full_like(value, 2.5),
        f"{lua}:empty_like():fill(1)": lambda: np.ones_like(value),
        f"{lua}:tril({{k = {k}}})": lambda: np.tril(value.mT.mT, k),  # which refuses a vector
        f"{lua}:triu({{k = {k}}})": lambda: np.triu(value.mT.mT, k),
        f"cu.eye({rows}, {columns}, {{k = {k}, {like}}})": lambda: np.eye(rows, columns, k),
        f"cu.linspace({k}, 9, {rows}, {{endpoint = {str(has_end).lower()}, {like}}})": (
            lambda: np.linspace(k, 9, rows, endpoint=has_end)
        ),
    }
    call = maker.pick(list(choices))
    return attempt(call, choices[call])


def meshgrid(maker):
    vectors = [maker.array([maker.pick([0, 1, 2, 3, 4])]) for _ in range(maker.pick([1, 2, 3]))]
    indexing, which = maker.pick(["xy", "ij"]), int(maker.random.integers(len(vectors)))
    call = f"cu.meshgrid({', '.join(lua for lua, _ in vectors)}, {{indexing = '{indexing}'}})"
    grids = np.meshgrid(*(value for _, value in vectors), indexing=indexing)
    return Case(f"(select({which + 1}, {call}))", grids[which])


def repeat(maker):
    lua, value = small_array(maker)
    axis = maker.pick([None, *range(-value.ndim, value.ndim)])
    options = "nil" if axis is None else f"{{axis = {axis + (axis >= 0)}}}"
    extent = value.size if axis is None else value.shape[axis]
    counts = maker.random.integers(4, size=maker.pick([(), (), extent, extent, 1, 7]))
    text = braces(counts) if counts.ndim else counts
    return attempt(f"{lua}:repeat_({text}, {options})", lambda: np.repeat(value, counts, axis))


def tile(maker):
    lua, value = small_array(maker)
    counts = [maker.pick([0] + [1, 2, 2, 3] * 4) for _ in range(maker.random.integers(7))]
    return Case(f"{lua}:tile({braces(counts)})", np.tile(value, counts))


def roll(maker):
    lua, value = small_array(maker)
    if value.ndim == 0 or maker.pick([True, False, False]):
        shift = int(maker.random.integers(-40, 40))
        return Case(f"{lua}:roll({shift})", np.roll(value, shift))
    axes = maker.random.integers(-value.ndim, value.ndim, maker.pick([1, 2, 3]))
    shifts = maker.random.integers(-9, 10, maker.pick([1, 2, len(axes), len(axes)]))
    call = f"{lua}:roll({braces(shifts)}, {{axis = {lua_axes(axes)}}})"
    return attempt(call, lambda: np.roll(value, shifts, axes))


def pad(maker):
    lua, value = small_array(maker, least=1)
    widths = maker.random.integers(maker.pick([3, 14]), size=(value.ndim, 2))
    text = braces(map(braces, widths))
    if maker.pick([True, False]):
        widths, text = maker.pick([(widths[0], braces(widths[0])), (2, "2")])
    mode = maker.pick(["constant", "edge", "reflect", "symmetric", "wrap"])
    options = {"constant_values": 1} if mode == "constant" else {}
    call = f"{lua}:pad({text}, {{mode = '{mode}'{', constant_values = 1' * bool(options)}}})"
    return attempt(call, lambda: np.pad(value, widths, mode, **options))


def product(lua, compute, values):
    """A case for a sum of products, with an error that goes by the size of its terms."""
    dtype = np.result_type(*values)
    values = [value.astype(dtype) for value in values]
    case = attempt(lua, lambda: compute(*values))
    if case.expected is None or dtype.kind not in "fc":
        return case
    wide = [widen(value) for value in values]
    limits = np.finfo(dtype)
    tolerance = 8 * float(limits.eps) * compute(*map(np.abs, wide)) + 64 * limits.smallest_subnormal
    return Case(lua, np.asarray(compute(*wide)).astype(dtype), tolerance)


def factors(maker, shapes):
    dtype = maker.pick(DTYPES)
    arrays = [maker.array(shape, maker.pick([dtype] * 3 + [None]), tame=True) for shape in shapes]
    return ", ".join(lua for lua, _ in arrays), [value for _, value in arrays]


def outer(maker):
    shapes = [[maker.pick([0, 1, 3, 4]) for _ in range(maker.pick([0, 1, 1, 2]))] for _ in "ab"]
    lua, values = factors(maker, shapes)
    return product(f"cu.outer({lua})", np.outer, values)


def tensordot(maker):
    shapes = [[maker.pick([0] + [1, 2, 3] * 5) for _ in range(maker.pick(range(5)))] for _ in "ab"]
    count = int(maker.random.integers(min(map(len, shapes)) + 1))
    axes = [[int(axis) for axis in maker.random.permutation(len(s))[:count]] for s in shapes]
    text = braces(map(lua_axes, axes))
    if maker.pick([True, False]):
        axes, text = [list(range(-count, 0)), list(range(count))], count
    for first, second in zip(*axes, strict=True):
        shapes[1][second] = shapes[0][first] + (maker.random.random() < 0.03)
    lua, values = factors(maker, shapes)
    call = f"cu.tensordot({lua}, {{axes = {text}}})"
    return product(call, lambda a, b: np.tensordot(a, b, axes), values)


def einsum(maker):
    extents = {letter: maker.pick([0] + [1, 2, 3, 4] * 8) for letter in "ijklA"}
    batch, inputs, shapes = maker.pick([[], [], [2], [3, 2]]), [], []
    for _ in range(maker.pick([1, 2, 2, 2, 3, 4])):
        letters = [maker.pick(list(extents)) for _ in range(maker.random.integers(4))]
        own = {letter: maker.pick([extent] * 9 + [1]) for letter, extent in extents.items()}
        shape = [own[letter] for letter in letters]
        if batch and maker.pick([True, True, False]):
            place = maker.random.integers(len(letters) + 1)
            letters.insert(place, "...")
            shape[place:place] = maker.broadcastable(batch)
        inputs.append("".join(letters))
        shapes.append(shape)
    subscripts = ",".join(inputs)
    if maker.pick([True, True, False]):
        output = [label for label in extents if label in subscripts and maker.pick([True, False])]
        subscripts += "->" + "".join(maker.random.permutation(output + ["..."] * bool(batch)))
    lua, values = factors(maker, shapes)
    call = f"cu.einsum('{subscripts}', {lua})"
    return product(call, lambda *arrays: np.einsum(subscripts, *arrays), values)


def dtype_fact(maker):
    first, second, third = (maker.pick(DTYPES) for _ in range(3))
    text, scalar = maker.pick([("1", 1), ("0.5", 0.5), ("true", True), ("cu.complex(0, 1)", 1j)])
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating"]
    kind = maker.pick([*kinds, "complex floating", "numeric"])
    field = maker.pick(["eps", "max", "min", "smallest_normal"])
    result_type = f"cu.result_type('{first}', '{second}', '{third}', {text})"
    choices = {
        f"cu.array(cu.can_cast('{first}', '{second}'))": lambda: np.can_cast(first, second),
        f"cu.zeros(1, {{dtype = {result_type}}})": (
            lambda: np.zeros(1, np.result_type(first, second, third, scalar))
        ),
        f"cu.array(cu.isdtype('{first}', {{'{kind}', '{second}'}}))": (
            lambda: np.isdtype(np.dtype(first), (kind, np.dtype(second)))
        ),
        f"cu.array(cu.finfo('{first}').{field})": lambda: float(getattr(np.finfo(first), field)),
        f"cu.array({{cu.iinfo('{first}').min, cu.iinfo('{first}').max}}, {{dtype = '{first}'}})": (
            lambda: np.array([np.iinfo(first).min, np.iinfo(first).max], first)
        ),
    }
    call = maker.pick(list(choices))
    return attempt(call, choices[call])


KINDS = [view, unstack, constructor, constructor, meshgrid, repeat, tile, roll, pad, pad]
KINDS += [outer, tensordot, einsum, einsum, einsum, dtype_fact, *[Maker.elementwise] * 4]
