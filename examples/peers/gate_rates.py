"""How often `luacuda diff --fail-slower 5` fails unchanged code, and catches code slowed by 20%."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

EXPERIMENT = Path(__file__).with_name("gated.lua")
TOO_SLOW = 3


def run_once(command: list[str], device: str, is_slowed: bool, path: Path) -> Path:
    environment = {**os.environ, "GATED_DEVICE": device, "GATED_CALLS": "6" if is_slowed else "5"}
    arguments = [*command, "run", str(EXPERIMENT), "--repeat", "5", "--json", str(path)]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL, env=environment)
    return path


def with_rows(path: Path, wanted: dict[str, str]) -> str:
    """The path of a copy of a report, with only the rows that have those values."""
    report = json.loads(path.read_text())
    report["rows"] = [row for row in report["rows"] if wanted.items() <= row.items()]
    copy = path.with_suffix(".part")
    copy.write_text(json.dumps(report))
    return str(copy)


def fails_gate(command: list[str], old: Path, new: Path, wanted: dict[str, str]) -> bool:
    parts = [with_rows(old, wanted), with_rows(new, wanted)]
    arguments = [*command, "diff", *parts, "--fail-slower", "5"]
    return subprocess.run(arguments, check=False, capture_output=True).returncode == TOO_SLOW


def count_failures(command: list[str], runs: list[Path]) -> Counter[str]:
    """Each run is compared with the next. Every other one has the slowed rows."""
    kinds = sorted({row["work"] for row in json.loads(runs[0].read_text())["rows"]})
    counts: Counter[str] = Counter()
    for number, (first, second) in enumerate(itertools.pairwise(runs)):
        counts["unchanged code"] += fails_gate(command, first, second, {"code": "unchanged"})
        plain, slowed = (second, first) if number % 2 else (first, second)
        for kind in kinds:
            wanted = {"code": "changed", "work": kind}
            counts[f"a slowed {kind}"] += fails_gate(command, plain, slowed, wanted)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--keep", type=Path, help="a folder for the reports")
    parser.add_argument("command", nargs="+", help="the luacuda command")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        runs = [
            run_once(options.command, options.device, number % 2 == 1, folder / f"{number}.json")
            for number in range(options.trials + 1)
        ]
        for name, count in count_failures(options.command, runs).items():
            print(f"{options.device}: {name} failed the gate {count} times in {options.trials}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
