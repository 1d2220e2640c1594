"""Random cases: each is an expression in Lua, and NumPy's answer to it."""

import math
from dataclasses import dataclass

import numpy as np

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
DTYPES += ["complex64", "complex128"]


@dataclass
class Case:
    lua: str
    expected: np.ndarray | None  # None where NumPy refuses too
    tolerance: np.ndarray | float = 0.0  # infinite where any complex result will do


def braces(items):
    return "{" + ", ".join(map(str, items)) + "}"


def floats(*operands):
    dtype = np.result_type(*operands)
    return [np.asarray(x, dtype if dtype.kind in "fc" else float) for x in operands]


def widen(x):
    return x.astype(complex if x.dtype.kind == "c" else float)


def make_complex(real, imag):
    if np.result_type(real, imag).kind == "c":
        raise TypeError("the parts must be real")
    real, imag = floats(real, imag)
    z = np.empty(np.broadcast(real, imag).shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


# Lua decides for `^`, float `//` and the shifts.
def power(x, y):
    x, y = floats(x, y)
    return np.power(widen(x), widen(y)).astype(x.dtype)


def floor_divide(x, y):
    if np.result_type(x, y).kind != "f":
        return np.floor_divide(x, y)
    x, y = floats(x, y)
    return np.floor(np.divide(x, y, dtype=np.result_type(x, np.float32))).astype(x.dtype)


def shift(x, count, direction):
    dtype = np.left_shift(x, count if isinstance(count, np.ndarray) else type(count)(0)).dtype
    bits = 8 * dtype.itemsize

    def one(value, distance):
        value, distance = int(value) % 2**bits, direction * max(-99, min(99, int(distance)))
        return (value << distance if distance > 0 else value >> -distance) % 2**bits

    shifted = np.frompyfunc(one, 2, 1)(np.asarray(x, object), np.asarray(count, object))
    return np.asarray(shifted, np.uint64).astype(dtype)


def where(condition, x, y):
    dtype = np.result_type(x, y)
    return np.where(condition, np.asarray(x, dtype), np.asarray(y, dtype))


def special(function):
    """One of Python's own functions of a float, with the dtypes of NumPy's."""

    def value(x):
        try:
            return function(x)
        except (ValueError, OverflowError):  # at lgamma's poles, and beyond its range
            return math.inf

    return lambda x: np.vectorize(value, [float])(x.astype(float)).astype(np.cbrt(x).dtype)


EXACT = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "mod": np.mod,
    "neg": np.negative, "band": np.bitwise_and, "bor": np.bitwise_or, "bxor": np.bitwise_xor,
    "bnot": np.invert, "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal,
    "gt": np.greater, "ge": np.greater_equal, "minimum": np.minimum, "maximum": np.maximum,
    "abs": np.abs, "sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "isnan": np.isnan,
    "isfinite": np.isfinite, "isinf": np.isinf, "sign": np.sign, "signbit": np.signbit,
    "trunc": np.trunc, "square": np.square, "positive": np.positive, "copysign": np.copysign,
    "nextafter": np.nextafter, "logical_and": np.logical_and, "logical_or": np.logical_or,
    "logical_xor": np.logical_xor, "logical_not": np.logical_not,
}  # fmt: skip
ROUNDED_NAMES = """exp exp2 expm1 log log1p log2 log10 logaddexp sin cos tan asin acos atan atan2
    sinh cosh tanh asinh acosh atanh hypot cbrt"""
ROUNDED = {name: getattr(np, name) for name in ROUNDED_NAMES.split()}
SPECIAL = {name: (special(getattr(math, name)), 1) for name in ("erf", "erfc", "lgamma")}
FUNCTIONS = {name: (f, f.nin) for name, f in (EXACT | ROUNDED).items()} | {
    **SPECIAL,
    "reciprocal": (lambda x: np.divide(1, x), 1),
    "pow": (power, 2),
    "idiv": (floor_divide, 2),
    "shl": (lambda x, y: shift(x, y, 1), 2),
    "shr": (lambda x, y: shift(x, y, -1), 2),
    "round": (lambda x: np.round(x) if x.dtype != bool else x, 1),
    "complex": (make_complex, 2),
    "conj": (lambda x: np.conj(x) if x.dtype != bool else x, 1),
    "angle": (lambda x: np.angle(x.astype(np.result_type(x, np.float16))), 1),
    "real": (np.real, 1),
    "imag": (np.imag, 1),
    "where": (where, 3),
    "clip": (lambda x, low, high: np.clip(x, low, high), 3),
}
REDUCTIONS = "sum prod mean var std min max argmin argmax any all norm".split()
# NumPy orders complex numbers by their parts, and luacuda refuses to.
ORDERING = "lt le gt ge minimum maximum clip min max argmin argmax".split()


def complex_case(name, lua, expected, operands):
    """Judges by NumPy's complex128, and leaves to C99 what is not finite: a spec has those."""
    if name in ORDERING:
        return Case(lua, None)
    if name not in [*ROUNDED, *"mul div pow sqrt abs angle sign square reciprocal".split()]:
        return Case(lua, expected)
    dtype = np.result_type(*operands)
    wide = [np.asarray(x, dtype).astype(complex) for x in operands]
    exact = np.asarray(FUNCTIONS[name][0](*wide))
    growth = {"pow": 1 + np.abs(wide[-1] * np.log(wide[0])), "exp2": 1 + np.abs(wide[0])}
    growth |= dict.fromkeys(["log1p", "expm1"], 1 + 1 / np.abs(exact))
    limits = np.finfo(dtype)
    tolerance = 6 * limits.eps * growth.get(name, 1) * np.abs(exact) + limits.smallest_normal
    rounded = exact.astype(expected.dtype)
    is_open = ~np.isfinite(tolerance) | ~np.isfinite(rounded) | ~np.isfinite(sum(wide))
    return Case(lua, rounded, np.where(is_open, np.inf, tolerance))


class Maker:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.blob = bytearray()

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def shape(self, least=0):
        ndim = int(self.random.integers(least, 5))
        extents = [1, 2, 3, 5, 7] * 4 + [0] + ([17, 40, 130] * 3 if ndim < 3 else [])
        return [self.pick(extents + [5000] * 4 * (ndim == 1)) for _ in range(ndim)]

    def values(self, shape, dtype, tame):
        kind, small = np.dtype(dtype).kind, self.random.integers(-9, 10, shape)
        if kind == "b":
            return np.asarray(small > 0)
        if kind == "c":
            part = np.finfo(dtype).dtype
            return make_complex(self.values(shape, part, tame), self.values(shape, part, tame))
        if kind == "f":
            values = self.random.normal(0, 1 if tame else self.pick([1, 30]), shape)
            odd = self.random.choice([np.nan, np.inf, -np.inf, 0, 1, -1, 0.5, 2.5], shape)
            return np.where(self.random.random(shape) < (0 if tame else 0.1), odd, values).astype(
                dtype
            )
        limits = np.iinfo(dtype)
        wide = self.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return np.where(self.random.random(shape) < 0.5, np.asarray(small).astype(dtype), wide)

    def array(self, shape, dtype=None, tame=False):
        """A random view with this shape: its Lua, and its value."""
        dtype, order = dtype or self.pick(DTYPES), list(range(len(shape)))
        steps, margins = [1] * len(shape), [0] * len(shape)
        if self.random.random() < 0.6 and all(shape):
            self.random.shuffle(order)
            steps = [self.pick([1, 1, 2, -1, -3]) for _ in shape]
            margins = [self.pick([0, 0, 1]) for _ in shape]
        extents = [shape[order.index(axis)] for axis in range(len(shape))]
        sizes = [m + e * abs(s) for m, e, s in zip(margins, extents, steps, strict=True)]
        value = self.values(sizes, dtype, tame)
        lua = f"read({len(self.blob)}, {value.nbytes}, {braces(sizes)}, '{dtype}')"
        self.blob += value.tobytes()
        for axis, (margin, step) in enumerate(zip(margins, steps, strict=True)):
            if margin or step != 1:
                value = value[(slice(None),) * axis + (slice(margin, None),)]
                value = value[(slice(None),) * axis + (slice(None, None, step),)]
                ends = f"{margin + 1}, -1" if step > 0 else f"-1, {margin + 1}"
                lua += f":slice({axis + 1}, {ends}, {step})"
        return lua + f":transpose({braces(a + 1 for a in order)})", value.transpose(order)

    def broadcastable(self, shape):
        tail = shape[self.pick([0, 0, self.random.integers(len(shape) + 1)]) :]
        return [1 if self.random.random() < 0.15 else extent for extent in tail]

    def elementwise(self):
        name, shape, dtype = self.pick(list(FUNCTIONS)), self.shape(), self.pick(DTYPES)
        function, arity = FUNCTIONS[name]
        tame = name in ("mul", "div", "pow", "log1p", "square") and "complex" in dtype
        operands = [
            self.array(self.broadcastable(shape), self.pick([dtype, None]), tame)
            for _ in range(arity)
        ]
        if arity > 1 and self.random.random() < 0.3:
            # A negative Lua integer stands for a large uint64, where NumPy refuses it.
            unsigned = any(value.dtype == np.uint64 for _, value in operands)
            scalar = self.pick(
                [0, 2, 3, 100, 0.5, -2.25, True, 0.5 - 2j] + [-1, 300] * (not unsigned)
            )
            if name != "clip" or scalar not in (-1, 300):
                text = "cu.complex(0.5, -2)" if scalar == 0.5 - 2j else str(scalar).lower()
                operands[self.random.integers(arity > 2, arity)] = text, scalar
        lua = f"cu.{name}({', '.join(text for text, _ in operands)})"
        try:
            expected = np.asarray(function(*(value for _, value in operands)))
        except (TypeError, OverflowError):
            return Case(lua, None)
        if any(np.iscomplexobj(value) for _, value in operands):
            return complex_case(name, lua, expected, [value for _, value in operands])
        if name not in [*ROUNDED, *SPECIAL, "pow", "angle"]:
            return Case(lua, expected)
        least = {"logaddexp": 1, "lgamma": 8}.get(name, 0)  # the references' terms cancel there
        return Case(lua, expected, 6 * np.spacing(np.abs(expected) + least).astype(float))

    def reduction(self):
        name = self.pick(REDUCTIONS)
        dtype = self.pick(DTYPES)
        tame = name in ("prod", "var", "std") or "complex" in dtype
        lua, value = self.array(self.shape(), dtype, tame)
        axis = self.pick([None, *range(-value.ndim, value.ndim)])
        keep = bool(self.random.integers(2))
        named = "" if axis is None else f", axis = {axis + (axis >= 0)}"
        call = f"{lua}:{name}({{keepdims = {str(keep).lower()}{named}}})"

        def reduce(x):
            if name == "norm":
                x = np.abs(x) if x.dtype.kind in "fc" else x.astype(float)
                return np.sqrt(np.sum(x * x, axis, keepdims=keep))
            return getattr(np, name)(x, axis, keepdims=keep) + (1 if name[:3] == "arg" else False)

        try:
            expected = np.asarray(reduce(value))
        except ValueError:
            return Case(call, None)
        if name in ORDERING and value.dtype.kind == "c":
            return Case(call, None)
        if axis is None and not keep:  # a Lua value
            call = f"cu.array({call}, {{dtype = '{expected.dtype}'}})"
        if expected.dtype.kind not in "fc":
            return Case(call, expected)
        # NumPy's own sums in a narrow float are not accurate enough to judge by.
        exact = np.asarray(reduce(widen(value))).astype(expected.dtype)
        scale = np.abs(widen(value)).sum(axis, keepdims=keep) ** (2 if name == "var" else 1)
        slack = 1e-13 * (np.abs(widen(exact)) if name == "prod" else scale)
        return Case(call, exact, np.spacing(np.abs(exact)).astype(float) + slack)

    def matmul(self):
        m, n, k = (self.pick([0, 1, 1, 2, 3, 9, 20, 33, 70, 70]) for _ in range(3))
        batch, dtype = self.pick([[], [], [3], [2, 3]]), self.pick(DTYPES)
        a_shape = self.pick([[k]] + [[*self.broadcastable(batch), m, k]] * 4)
        b_shape = self.pick([[k]] + [[*self.broadcastable(batch), k, n]] * 4)
        a_lua, a = self.array(a_shape, dtype, tame=True)
        b_lua, b = self.array(b_shape, self.pick([dtype, dtype, None]), tame=True)
        lua, expected = f"cu.matmul({a_lua}, {b_lua})", np.asarray(a @ b)
        if expected.dtype.kind not in "fc":
            return Case(lua, expected)
        a, b = widen(a), widen(b)
        exact = np.asarray(a @ b).astype(expected.dtype)
        summing = min(np.finfo(expected.dtype).eps, np.float64(2**-23))
        return Case(lua, exact, np.spacing(np.abs(exact)) + 8 * summing * (np.abs(a) @ np.abs(b)))

    def vecdot(self):
        shape = self.shape(least=1)
        a_lua, a = self.array(shape, tame=True)
        b_lua, b = self.array([*self.broadcastable(shape[:-1]), shape[-1]], tame=True)
        lua, expected = f"cu.vecdot({a_lua}, {b_lua}, {{axis = -1}})", np.asarray(np.vecdot(a, b))
        if expected.dtype.kind not in "fc":
            return Case(lua, expected)
        a, b = widen(a), widen(b)
        exact = np.asarray(np.vecdot(a, b)).astype(expected.dtype)
        return Case(lua, exact, np.spacing(np.abs(exact)) + 1e-14 * np.vecdot(np.abs(a), np.abs(b)))

    def rearrangement(self):
        shape = self.shape(least=1)
        axis, (lua, value) = int(self.random.integers(len(shape))), self.array(shape)
        options, name = f"{{axis = {axis + 1}}}", self.pick(["take", "concat", "stack", "reshape"])
        if name == "reshape":
            new = [-1, *self.random.permutation(shape)[1:]] if value.size else [0, 3]
            return Case(f"{lua}:reshape({braces(new)})", value.reshape(new))
        if name == "take":
            indexes = self.random.integers(-shape[axis] - 1, shape[axis] + 1, self.pick([1, 6]))
            lua = f"{lua}:take({braces(indexes + (indexes >= 0))}, {options})"
            valid = np.all((-shape[axis] <= indexes) & (indexes < shape[axis]))
            return Case(lua, value.take(indexes, axis) if valid else None)
        shape[axis] = self.pick([0, 1, 4]) if name == "concat" else shape[axis]
        other_lua, other = self.array(shape)
        return Case(
            f"cu.{name}({{{lua}, {other_lua}}}, {options})", getattr(np, name)([value, other], axis)
        )

    def conversion(self):
        (lua, value), dtype = self.array(self.shape(), tame=True), self.pick(DTYPES)
        if value.dtype.kind == "f" and dtype.startswith("u"):  # NumPy leaves negatives undefined
            lua, value = f"{lua}:abs()", np.abs(value)
        is_lossy = value.dtype.kind == "c" and np.dtype(dtype).kind not in "bc"
        expected = None if is_lossy else np.asarray(value).astype(dtype)
        return Case(f"{lua}:astype('{dtype}')", expected)

    def case(self):
        kinds = [self.elementwise] * 6 + [self.reduction] * 3
        kinds += [self.matmul, self.vecdot, self.rearrangement, self.conversion]
        return self.pick(kinds)()
