"""Times each row in luacuda and in every installed peer, checks that they agree, prints a table."""

import argparse
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ceilings
import cliff_hunt
import clock
import startup
import timing
from agreement import check
from array_rows import array_rows
from cliff_cases import cliff_cases
from contestants import Contestant, Luacuda, Python
from fft_rows import fft_rows
from file_rows import file_rows
from index_rows import index_rows
from inputs import random_input
from kernel_rows import kernel_rows
from linalg_rows import linalg_rows
from product_rows import product_rows
from program_rows import program_rows
from rows import Row, label_of
from sort_rows import sort_rows
from timing import as_time

PEERS = ("numpy", "cupy", "torch", "numba", "jax")
# They hold OpenBLAS back, in NumPy and luacuda but not in PyTorch.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
CONDITIONS = {"threads on a busy machine": "busy", "steps under a large Lua heap": "heap"}
ROWS = (
    product_rows,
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


def least_time(row: Row) -> float | None:
    if not row.limit:
        return None
    ceiling, amount = row.limit
    return ceilings.measured(row.device).get(ceiling, 0) * amount


def run_row(row: Row, luacuda: Luacuda, libraries: list[str], speedups: Speedups) -> bool:
    inputs = {name: random_input(luacuda.folder, name, kind) for name, kind in row.inputs.items()}
    peers = [Python(name) for name in row.code if name.split()[0] in libraries]
    ways = [name for name in row.code if name.startswith("luacuda ")]
    others = [Luacuda(luacuda.lua, luacuda.folder, name) for name in ways]
    contestants: list[Contestant] = [luacuda, *others]
    contestants += [peer for peer in peers if row.device == "cpu" or peer.has_gpu()]
    results = {}
    for who in contestants:
        who.begin(row, inputs)
        who.set_up(row)
        results[who.name] = who.sample()
    results.pop(row.yardstick, None)
    times = timing.in_turns(contestants, row)
    for who in contestants:
        who.end()
    for other in others:
        other.close()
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
    cases = [case for case in cliff_cases() if wanted(label_of(case.row))]
    with_others = with_clock or conditions or any(map(wanted, clock.COMPILING))
    if not (rows or cases or with_startup or with_others):
        parser.error(f"no row matches {arguments.filter!r}")

    peers = [Python(name) for name in PEERS if importlib.util.find_spec(name)]
    with tempfile.TemporaryDirectory() as folder:
        luacuda = Luacuda(arguments.lua, Path(folder))
        print(luacuda.ask("return cu.info()").replace("\t", "\n"))
        print("peers    ", ", ".join(f"{p.name} {p.module.__version__}" for p in peers))
        has_gpu = luacuda.ask("return cu.gpu()") != "nil"
        print("" if has_gpu else "GPU rows are left out.\n")
        if rows or with_startup:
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
        for device in ("cuda", "cpu") if has_gpu else ("cpu",):
            chosen = [case for case in cases if case.row.device == device]
            if chosen:
                agreed.append(cliff_hunt.hunt(chosen, arguments.lua, Path(folder)))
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
