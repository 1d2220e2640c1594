"""Runs hundreds of cases quickly against NumPy or CuPy, and reports those that luacuda loses."""

import importlib.util
import math
import statistics
from pathlib import Path

import numpy as np
import timing
from agreement import check
from cliff_cases import PEER, STOCK_SIZE, Case, stock_name
from contestants import Contestant, Luacuda, Python
from inputs import random_input
from rows import label_of

SUSPECT = 1.5  # a case that looks this much slower is timed again, and shown
QUICK_ROUNDS, CAREFUL_ROUNDS = 2, 7
FEW_CASES = 40  # up to this many are all timed carefully, and shown
SAMPLED = 10_000
# Stocks repeat this many random values: a prime, so that no two rows of a matrix are alike.
PERIOD = 4_194_319


class Match:
    """luacuda and its peer, with the stocks of random values that cases take views of."""

    def __init__(self, device: str, lua: str, folder: Path) -> None:
        self.device = device
        self.luacuda = Luacuda(lua, folder)
        self.peer = Python(PEER[device])

    def stock_up(self, case: Case) -> None:
        repeats = math.ceil(STOCK_SIZE[self.device] / PERIOD)
        for operand, dtype in case.stocks.items():
            name = stock_name(operand, dtype)
            if name not in self.peer.kept:
                values = random_input(self.luacuda.folder, operand, ((PERIOD,), dtype))
                self.luacuda.keep(name, values, repeats, self.device)
                self.peer.keep(name, values, repeats, self.device)

    def run(self, case: Case, carefully: bool) -> tuple[float, float, bool]:
        """luacuda's time, its peer's, and whether they agree."""
        self.stock_up(case)
        contestants: list[Contestant] = [self.luacuda, self.peer]
        results = {}
        for who in contestants:
            who.begin(case.row, {})
            who.set_up(case.row)
            results[who.name] = who.sample(SAMPLED)
        agree, _ = check(case.row, {}, results)
        ours, theirs = timing.least_times(contestants, case.row, QUICK_ROUNDS).values()
        if carefully or ours >= SUSPECT * theirs:
            ours, theirs = timing.least_times(contestants, case.row, CAREFUL_ROUNDS).values()
        return ours, theirs, agree


def print_cells(*cells: str) -> None:
    print("| {:64} | {:>8} | {:>8} | {:>9} |".format(*cells), flush=True)


def print_summary(slowdowns: list[float], failures: int) -> None:
    summary = f"{len(slowdowns) + failures} cases, of which {failures} raised or disagreed."
    if slowdowns:
        speedup = 1 / statistics.geometric_mean(slowdowns)
        twice, thrice = (sum(ratio >= times for ratio in slowdowns) for times in (2, 3))
        summary += f" Geometric mean speedup {speedup:.2f}x;"
        summary += f" {twice} are 2x slower or worse, and {thrice} of those 3x."
    print(f"\n{summary}", flush=True)


@np.errstate(all="ignore")
def hunt(cases: list[Case], lua: str, folder: Path) -> bool:
    """Runs one device's cases. Gives whether all ran, and agreed with the peer."""
    device = cases[0].row.device
    if not importlib.util.find_spec(PEER[device]):
        print(f"\nThe cliff hunt on {device} needs {PEER[device]}.")
        return True
    print()
    print_cells("case", "luacuda", PEER[device], "slower by")
    print_cells("-" * 64, "-------:", "-------:", "--------:")
    are_few = len(cases) <= FEW_CASES
    match = Match(device, lua, folder)
    slowdowns = []
    for case in cases:
        label = label_of(case.row)
        try:
            ours, theirs, agree = match.run(case, carefully=are_few)
        except Exception as problem:
            print(f"| {label} RAISED {problem!r} | | | |", flush=True)
            match.luacuda.close()  # it may have ended, or spoilt its GPU
            match = Match(device, lua, folder)
            continue
        if agree:
            slowdowns.append(ours / theirs)
        if are_few or not agree or ours >= SUSPECT * theirs:
            label += "" if agree else " RESULTS DISAGREE"
            print_cells(label, timing.as_time(ours), timing.as_time(theirs), f"{ours / theirs:.2f}")
    match.luacuda.close()
    print_summary(slowdowns, len(cases) - len(slowdowns))
    return len(slowdowns) == len(cases)
