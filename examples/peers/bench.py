"""Times each row in luacuda and in every installed peer, checks that they agree, prints a table."""

import argparse
import importlib.util
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ceilings
import clock
import numpy as np
import startup
import timing
from array_rows import array_rows
from contestants import SAMPLED, Contestant, Inputs, Luacuda, Python
from fft_rows import fft_rows
from file_rows import file_rows
from index_rows import index_rows
from kernel_rows import kernel_rows
from linalg_rows import linalg_rows
from program_rows import program_rows
from rows import Input, Row
from sort_rows import sort_rows

PEERS = ("numpy", "cupy", "torch", "numba", "jax")
# They hold OpenBLAS back, in NumPy and luacuda but not in PyTorch.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
CONDITIONS = {"threads on a busy machine": "busy", "steps under a large Lua heap": "heap"}
ROWS = (
    array_rows,
    sort_rows,
    index_rows,
    linalg_rows,
    fft_rows,
    file_rows,
    kernel_rows,
    program_rows,
)
Speedups = dict[tuple[str, str], list[float]]  # by device and group


def random_input(folder: Path, name: str, kind: Input) -> np.memmap:
    """Every contestant reads it from one .npy file, which later rows of that size share."""
    shape, dtype = kind[0], np.dtype(kind[1])
    size, generator = math.prod(shape), np.random.default_rng(ord(name[0]))
    path = folder / f"{name}-{size}-{dtype}.npy"
    if not path.exists():
        if dtype.kind == "f":
            np.save(path, generator.random(size, dtype))
        elif dtype.kind == "c":
            np.save(path, generator.random(2 * size, np.finfo(dtype).dtype).view(dtype))
        else:
            limits = np.iinfo(dtype)
            np.save(path, generator.integers(limits.min, limits.max, size, dtype, endpoint=True))
    return np.load(path, mmap_mode="r").reshape(shape)


def relative_error(values: np.ndarray, wanted: np.ndarray) -> float:
    wanted = wanted.astype(np.result_type(wanted, np.float64))
    return float(np.linalg.norm(values - wanted) / np.linalg.norm(wanted))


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
    if row.check == "exact":
        return all(np.array_equal(v, ours) for v in theirs), ""
    return all(relative_error(ours, v) < 1e-4 for v in theirs), ""


def as_time(seconds: float) -> str:
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)) if seconds >= s
    )
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def print_row(label: str, times: timing.Times, limit: float | None, note: str = "") -> None:
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    ours = medians.pop("luacuda")
    peer = min(medians, key=medians.__getitem__, default=None)
    cells = [
        label,
        as_time(ours),
        f"{peer.removeprefix('cupy ') if peer.endswith(' C') else peer} {as_time(medians[peer])}"
        if peer
        else "-",
        timing.as_ratio(times[peer], times["luacuda"]) if peer else "-",
        f"{limit / ours:.0%}" if limit else "-",
    ]
    notes = [f"{name} {as_time(seconds)}" for name, seconds in medians.items() if name != peer]
    cells.append(", ".join(filter(None, [*notes, note])))
    print("| {:44} | {:>8} | {:>15} | {:>7} | {:>8} | {} |".format(*cells), flush=True)


def label_of(row: Row) -> str:
    return f"{'GPU' if row.device == 'cuda' else 'CPU'} {row.name}".strip()


def least_time(row: Row) -> float | None:
    if not row.limit:
        return None
    ceiling, amount = row.limit
    return ceilings.measured(row.device).get(ceiling, 0) * amount


def run_row(row: Row, luacuda: Luacuda, libraries: list[str], speedups: Speedups) -> bool:
    inputs = {name: random_input(luacuda.folder, name, kind) for name, kind in row.inputs.items()}
    peers = [Python(name) for name in row.code if name.split()[0] in libraries]
    others = [name for name in row.code if name.startswith("luacuda ")]
    contestants: list[Contestant] = [luacuda]
    contestants += [Luacuda(luacuda.lua, luacuda.folder, name) for name in others]
    contestants += [peer for peer in peers if row.device == "cpu" or peer.has_gpu()]
    results = {}
    for who in contestants:
        who.begin(row, inputs)
        who.set_up(row)
        results[who.name] = who.sample()
    times = timing.in_turns(contestants, row)
    for who in contestants:
        who.end()
    agree, note = check(row, inputs, results)
    print_row(label_of(row), times, least_time(row), note if agree else f"RESULTS DISAGREE {note}")
    medians = [statistics.median(seconds) for seconds in times.values()]
    if row.group and medians[1:]:
        speedups.setdefault((row.device, row.group), []).append(min(medians[1:]) / medians[0])
    return agree


def print_means(speedups: Speedups) -> None:
    for (device, group), ratios in speedups.items():
        mean = statistics.geometric_mean(ratios)
        print(f"\n{group} on {device}: geometric mean {mean:.2f}x, least {min(ratios):.2f}x.")


def restart_without_handicaps() -> None:
    """NumPy has read them by now."""
    if any(name in os.environ for name in HANDICAPS):
        fair = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
        os.execve(sys.executable, sys.orig_argv, fair)


def main() -> int:
    restart_without_handicaps()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card
    os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"  # float32, as everyone else's are
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "filter", nargs="?", default="", help="a regular expression for rows' names"
    )
    parser.add_argument("--lua", default="lua5.4", help="the interpreter that finds luacuda")
    arguments = parser.parse_args()
    try:
        wanted = re.compile(arguments.filter, re.IGNORECASE).search
    except re.error as problem:
        parser.error(f"the filter is not a regular expression: {problem}")
    rows, with_startup = (
        [row for make in ROWS for row in make() if wanted(label_of(row))],
        wanted(f"GPU {startup.NAME}"),
    )
    with_clock = wanted(clock.NAME)
    conditions = [section for name, section in CONDITIONS.items() if wanted(name)]
    if not (rows or with_startup or with_clock or conditions or any(map(wanted, clock.COMPILING))):
        parser.error(f"no row matches {arguments.filter!r}")

    peers = [Python(name) for name in PEERS if importlib.util.find_spec(name)]
    with tempfile.TemporaryDirectory() as folder:
        luacuda = Luacuda(arguments.lua, Path(folder))
        print(luacuda.ask("return cu.info()").replace("\t", "\n"))
        print("peers    ", ", ".join(f"{p.name} {p.module.__version__}" for p in peers))
        has_gpu = luacuda.ask("return cu.gpu()") != "nil"
        print("" if has_gpu else "GPU rows are left out.\n")
        print(f"| {'work':44} |  luacuda |    fastest peer | speedup | of limit | also |")
        print(f"| {'-' * 44} | -------: | --------------: | ------: | -------: | --- |")
        rows = [row for row in rows if has_gpu or row.device == "cpu"]
        rows.sort(key=lambda row: row.device == "cpu")
        speedups: Speedups = {}
        agreed = [run_row(row, luacuda, [peer.name for peer in peers], speedups) for row in rows]
        if has_gpu and with_startup:
            names = ["luacuda", *(p.name for p in peers if p.name in startup.DOTS and p.has_gpu())]
            times = startup.in_turns(names, arguments.lua)
            print_row(f"GPU {startup.NAME}", times, startup.context_alone())
        print_means(speedups)
        if with_clock:
            clock.report(luacuda, has_gpu)
        clock.report_compiling(luacuda, has_gpu, wanted)
    for section in conditions:
        print(flush=True)
        script = Path(__file__).with_name("conditions.lua")
        subprocess.run([arguments.lua, script, section], check=True)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
