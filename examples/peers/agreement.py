"""Whether the contestants' results are the same."""

import math

import numpy as np
from contestants import SAMPLED, Inputs
from rows import Row


def relative_error(values: np.ndarray, wanted: np.ndarray) -> float:
    wanted = wanted.astype(np.result_type(wanted, np.float64))
    return float(np.linalg.norm(values - wanted) / np.linalg.norm(wanted))


def agree_one_by_one(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whole numbers are equal. Floats leave room for a peer that adds in their own dtype."""
    if theirs.dtype.kind in "biu":
        return np.array_equal(ours, theirs)
    room = 1e-2 if theirs.dtype == np.float16 else 1e-3
    return np.allclose(ours, theirs, rtol=room, atol=room / 100, equal_nan=True)


def check(row: Row, inputs: Inputs, results: dict[str, np.ndarray]) -> tuple[bool, str]:
    ours, theirs = results["luacuda"], [v for name, v in results.items() if name != "luacuda"]
    if row.check == "uniform":
        moments = [(v.mean(), v.var()) for v in results.values()]
        return bool(np.allclose(moments, (1 / 2, 1 / 12), atol=2e-3)), ""
    if row.exact:  # a peer's long float32 sum can be percents off, so float64 is the judge
        exact = np.ravel(eval(row.exact, {"np": np, **inputs}))[:SAMPLED]
        error, *others = (relative_error(v[: len(exact)], exact) for v in (ours, *theirs))
        least = min(others, default=2e-6)
        note = f"error {error:.1e}" + (f", best peer's {least:.1e}" if others else "")
        return error <= max(least, 2**-24), note
    if not theirs:
        return True, "unchecked"
    if any(v.shape != ours.shape for v in theirs):
        return False, ""
    if row.check == "mean":  # of random numbers, to five standard errors
        doubt = 5 * ours.std() * math.sqrt(4 / len(ours))  # a short sample has each value twice
        return all(abs(v.mean() - ours.mean()) < doubt for v in theirs), ""
    if row.check == "picture":
        return all(np.mean(v != ours) < 1e-3 for v in theirs), ""
    if row.check == "positions":
        return all(np.array_equal(v + 1, ours) for v in theirs), ""
    if row.check == "each":
        return all(agree_one_by_one(ours, v) for v in theirs), ""
    if row.check == "exact":
        return all(np.array_equal(v, ours) for v in theirs), ""
    return all(relative_error(ours, v) < 1e-4 for v in theirs), ""
