"""What the cliff hunt times: expressions of `a`, `b`, the mask `m`, and a `target` to write."""

from typing import NamedTuple

from rows import Check


class Code(NamedTuple):
    lua: str
    python: str
    check: Check = "each"


def alike(code: str) -> Code:
    return Code(code, code)


def function(name: str, arguments: str = "a", python_name: str = "") -> Code:
    return Code(f"cu.{name}({arguments})", f"xp.{python_name or name}({arguments})")


def reductions(name: str) -> dict[str, Code]:
    check: Check = "positions" if name.startswith("arg") else "each"
    return {
        name: Code(f"a:{name}()", f"a.{name}().item()", check),
        f"{name} down": Code(f"a:{name}({{axis = 1}})", f"a.{name}(0)", check),
        f"{name} across": Code(f"a:{name}({{axis = -1}})", f"a.{name}(-1)", check),
    }


def assignment(place: str, value: str) -> Code:
    return Code(
        f"(function() out[{place}] = {value} return out end)()",
        f"out.__setitem__({place}, {value}) or out",
    )


def joined(name: str, python_name: str, axis: int) -> Code:
    python_axis = axis - 1 if axis > 0 else axis
    return Code(
        f"cu.{name}({{a, b}}, {{axis = {axis}}})", f"xp.{python_name}([a, b], {python_axis})"
    )


def scattered(count: str, limit: str) -> Code:
    """Positions up to `limit` in a scrambled order, in which none repeats before all have come."""
    scrambled = f"* 2654435761 % {limit}"
    return Code(
        f"cu.range(0, {count} - 1, {{device = a.device}}) {scrambled} + 1",
        f"xp.arange({count}) {scrambled}".replace("#a", "len(a)"),
    )


# Values that an expression may name, which are made before the timing.
PREPARED = {
    "out": Code("a:copy()", "a.copy()"),
    "divisors": alike("(b & 63) + 1"),
    "counts": alike("b & 7"),
    "scaled": alike("a * 100"),
    "nothing": function("zeros_like"),
    "places": scattered("a.size", "a.size"),
    "rows": scattered("#a", "#a"),
    "codes": scattered("a.size", "251"),
    "columns": Code(
        "cu.range(a.shape[2], 1, -2, {device = a.device})", "xp.arange(a.shape[1] - 1, -1, -2)"
    ),
    "sorted": Code("a:slice(1, 1, 1000):sort()", "xp.sort(a[:1000])"),
}

CASTS = "bool int8 uint8 int32 int64 float16 float32 float64 complex64".split()
REDUCTIONS = "sum prod mean var max min argmax argmin any all".split()
FUNCTIONS = "abs sqrt exp log sin tanh floor sign isnan conj".split()
OPERATORS = (
    "a + b, a * b, a / b, a * 3, -a, a & b, ~a, a // 7, a % 7, a // divisors, a % divisors,"
    " a << 3, a >> 3, a << counts, scaled % 7"
).split(", ")

OPERATIONS = {
    **{code: alike(code) for code in OPERATORS},
    **{name: function(name) for name in FUNCTIONS},
    **{f"a ^ {power}": Code(f"a ^ {power}", f"a ** {power}") for power in (2, 3, 0.5, -1, "b")},
    **{f"to {to}": Code(f"a:astype('{to}')", f"a.astype('{to}')") for to in CASTS},
    **{label: code for name in REDUCTIONS for label, code in reductions(name).items()},
    "scaled to int32": Code("scaled:astype('int32')", "scaled.astype('int32')"),
    "scaled to uint8": Code("scaled:astype('uint8')", "scaled.astype('uint8')"),
    "a < b": Code("cu.lt(a, b)", "a < b"),
    "a == 1": Code("cu.eq(a, 1)", "a == 1"),
    "a * m": alike("a * m"),
    "add in place": Code("out:add(b, {out = out})", "xp.add(out, b, out=out)"),
    "round": function("round", python_name="rint"),
    "logical_and": function("logical_and", "a, b"),
    "maximum": function("maximum", "a, b"),
    "hypot": function("hypot", "a, b"),
    "where": function("where", "m, a, b"),
    "where or 0": function("where", "m, a, 0"),
    "clip": function("clip", "a, 0.25, 0.75"),
    "clip whole": function("clip", "a, 10, 100"),
    "copy": Code("a:copy()", "a.copy()"),
    "assign": Code("target:assign(b)", "xp.copyto(target, b) or target"),
    "fill": Code("target:fill(1)", "target.fill(1) or target"),
    "zeros": Code("cu.zeros(4 * a.size, {like = a})", "xp.zeros(4 * a.size, a.dtype)"),
    "full": function("full_like", "a, 3"),
    "range": Code("cu.range(0, a.size - 1, {like = a})", "xp.arange(a.size, dtype=a.dtype)"),
    "linspace": Code("cu.linspace(0, 1, a.size, {like = a})", "xp.linspace(0, 1, a.size)"),
    "eye": Code("cu.eye(#a, {like = a})", "xp.eye(len(a), dtype=a.dtype)"),
    "any of none": Code("nothing:any()", "nothing.any().item()"),
    "count_nonzero": Code("a:count_nonzero()", "int(xp.count_nonzero(a))"),
    "equal": Code("cu.equal(a, out)", "bool(xp.array_equal(a, out))"),
    "take": function("take", "a, places"),
    "take by table": function("take", "a, codes"),
    "take rows": alike("a[rows]"),
    "take columns": Code("a:take(columns, {axis = 2})", "a.take(columns, 1)"),
    "put": Code("out:put(places, b)", "out.put(places, b) or out"),
    "put rows": assignment("rows", "b"),
    "mask": alike("a[m]"),
    "mask = 0": assignment("m", "0"),
    "nonzero": Code("(cu.nonzero(a))", "xp.nonzero(a)[0]", "positions"),
    "concat down": joined("concat", "concatenate", 1),
    "concat across": joined("concat", "concatenate", -1),
    "stack across": joined("stack", "stack", -1),
    "repeat": Code("cu.repeat_(a, 2)", "xp.repeat(a, 2)"),
    "tile": Code("cu.tile(a, {1, 2})", "xp.tile(a, (1, 2))"),
    "roll": Code("cu.roll(a, 1, {axis = -1})", "xp.roll(a, 1, -1)"),
    "pad": function("pad", "a, 1"),
    "tril": function("tril"),
    "diff": function("diff"),
    "cumsum": function("cumsum"),
    "cumsum down": Code("a:cumsum({axis = 1})", "a.cumsum(0)"),
    "cumsum across": Code("a:cumsum({axis = -1})", "a.cumsum(-1)"),
    "sort": function("sort"),
    "argsort": Code("a:argsort()", "xp.argsort(a, kind='stable')", "positions"),
    "searchsorted": Code("cu.searchsorted(sorted, b)", "xp.searchsorted(sorted, b)", "positions"),
    "matmul": Code("a:matmul(b)", "a @ b"),
    "matmul a a.T": Code("a:matmul(a.T)", "a @ a.T"),
}
