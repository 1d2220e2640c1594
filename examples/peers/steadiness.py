"""Repeats the quick experiments, and lists the times that are far off with no warning."""

import argparse
import html
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FAR = 3
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
NAMING_COLUMNS = {"label", "dtype", "n", "device", "data", "bytes", "operation"}
Figure = tuple[str, float, bool]  # its name, its seconds, and whether it came with a warning


def cells_of(line: str) -> list[str]:
    return [html.unescape(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", line)]


def figures_in(page: str) -> Iterator[Figure]:
    for part in page.split("<h3>")[1:]:
        title = html.unescape(part.partition("</h3>")[0])
        heading, *lines = map(cells_of, re.findall(r"<tr>(.*?)</tr>", part))
        for line in lines:
            row = dict(zip(heading, line, strict=False))
            name = ", ".join([title, *(row[key] for key in heading if key in NAMING_COLUMNS)])
            warned = row.get("warning", "-") != "-" or "<p>warning: " in part
            for column, text in row.items():
                number, _, unit = text.partition(" ")
                if unit in UNITS:
                    yield f"{name}: {column}", float(number) * UNITS[unit], warned


def run_once(command: list[str]) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*command, "run", "--quick", "--out", folder]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        return list(figures_in((Path(folder) / "report.html").read_text()))


def run_beside_loop(command: list[str]) -> list[Figure]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            return run_once(command)
        finally:
            loop.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--busy", action="store_true", help="beside a loop, against 3 idle runs")
    parser.add_argument("command", nargs="+", help="the luacuda command")
    options = parser.parse_args()
    idle = [run_once(options.command) for _ in range(3 if options.busy else options.runs)]
    runs = [run_beside_loop(options.command) for _ in range(options.runs)] if options.busy else idle
    usual = defaultdict(list)
    for name, seconds, _ in (figure for run in idle for figure in run):
        usual[name].append(seconds)
    figures = [figure for run in runs for figure in run if figure[0] in usual]
    far_off = 0
    for name, seconds, warned in figures:
        ratio = seconds / statistics.median(usual[name])
        if not warned and not 1 / FAR < ratio < FAR:
            far_off += 1
            print(f"{name} is {ratio:.2g} times its usual {statistics.median(usual[name]):.3g} s")
    warnings = sum(warned for _, _, warned in figures)
    print(f"{len(figures)} times, {warnings} with a warning, {far_off} off by {FAR}x without one")
    return 1 if far_off else 0


if __name__ == "__main__":
    sys.exit(main())
