"""A row is the same job, written for luacuda and for each peer."""

from dataclasses import dataclass, field
from typing import Literal

Input = tuple[tuple[int, ...], str]  # shape and dtype
# "close" is over all the values, and "each" one by one. "positions" count from 1 in luacuda.
Check = Literal["exact", "close", "each", "positions", "picture", "uniform", "mean"]


@dataclass
class Row:
    name: str
    device: str  # where the work runs: "cpu" or "cuda"
    inputs: dict[str, Input]
    code: dict[str, str]  # an expression for "luacuda" and for each peer, as "cupy fused" or "cupy"
    setup: dict[str, str] = field(default_factory=dict)
    # "drained" waits after every call and "queued" after the last; "returned" calls wait by
    # themselves; "first" runs the set-up anew before each single call.
    rule: Literal["drained", "queued", "returned", "first"] = "drained"
    check: Check = "close"
    exact: str = ""  # NumPy for the first values in float64: no peer may be nearer to them
    limit: tuple[str, float] | None = None  # a ceiling's name, and how much of it the work needs
    inputs_on_host: bool = False
    threads: int | None = None
    yardstick: str = ""  # a contestant that does other work, and so is timed but not checked
    group: str = ""  # rows whose speedups have a geometric mean

    @property
    def waits_after_each(self) -> bool:
        return self.device == "cuda" and self.rule in ("drained", "first")


def label_of(row: Row) -> str:
    return f"{'GPU' if row.device == 'cuda' else 'CPU'} {row.name}".strip()


def everywhere(lua: str, python: str, device: str) -> dict[str, str]:
    return {"luacuda": lua, "torch": python, "numpy" if device == "cpu" else "cupy": python}
