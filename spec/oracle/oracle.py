"""Compares luacuda with NumPy 2 on seeded random cases, on every device."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from cases import DTYPES, Case, Maker


def file_cases(maker, folder):
    """luacuda loads what NumPy saved, in either byte order and layout, and saves it again."""
    for number, dtype in enumerate(DTYPES * 4):
        value = maker.values(maker.shape(), dtype, tame=False)
        stored = value.astype(value.dtype.newbyteorder(maker.pick("<>")), order=maker.pick("CF"))
        np.save(folder / f"{number}.npy", stored)
        yield Case(f"load_and_save({number})", value)


def topic_cases(maker, count, wanted):
    """Each cases_<topic>.py lists in KINDS some functions that take the maker and give a case."""
    for path in sorted(Path(__file__).parent.glob(f"cases_{wanted or '*'}.py")):
        kinds = importlib.import_module(path.stem).KINDS
        for _ in range(count):
            yield maker.pick(kinds)(maker)


def read_result(stream):
    verdict, _, rest = stream.readline().decode().rstrip("\n").partition(" ")
    if verdict != "array":
        return rest or "the runner ended"
    dtype, *shape = rest.split()
    shape = tuple(map(int, shape))
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(stream.read(size), dtype).reshape(shape)


def complaint(case, result):
    if isinstance(result, str):
        return case.expected is not None and f"raised: {result}"
    if case.expected is None:
        return "NumPy refuses this, and luacuda did not"
    if (result.dtype, result.shape) != (case.expected.dtype, case.expected.shape):
        return f"{result.dtype} {result.shape}, wanted {case.expected.dtype} {case.expected.shape}"
    right = result == case.expected
    if result.dtype.kind == "f":
        right |= np.isnan(result) & np.isnan(case.expected)
        right |= np.abs(result.astype(float) - case.expected) <= case.tolerance
    if np.iscomplexobj(result):
        parts = [(result.real, case.expected.real), (result.imag, case.expected.imag)]
        right = np.all([(a == b) | np.isnan(a) & np.isnan(b) for a, b in parts], axis=0)
        right |= np.abs(result.astype(complex) - case.expected) <= case.tolerance
        right |= np.isinf(case.tolerance)
    return not right.all() and f"{result[~right][:3]}, wanted {case.expected[~right][:3]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lua", default="lua5.4")
    parser.add_argument("--cases", type=int, default=6000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--topic", help="only the cases of cases_TOPIC.py")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    maker, passed, failed = Maker(arguments.seed), 0, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = list(file_cases(maker, folder))
        cases = files + [maker.case() for _ in range(0 if arguments.topic else arguments.cases)]
        each = arguments.cases if arguments.topic else arguments.cases // 4
        cases += topic_cases(maker, each, arguments.topic)
        (folder / "inputs").write_bytes(maker.blob)
        (folder / "cases").write_text("".join(case.lua + "\n" for case in cases))
        command = [arguments.lua, Path(__file__).with_name("runner.lua"), folder]
        command += [arguments.topic] if arguments.topic else []
        devices = subprocess.check_output(command, text=True).split()
        for device in devices:
            with open(folder / f"results-{device}", "rb") as stream:
                outcomes = [(case, read_result(stream)) for case in cases]
            outcomes += [(c, np.load(folder / f"{n}-{device}.npy")) for n, c in enumerate(files)]
            for case, result in outcomes:
                problem = complaint(case, result)
                passed, failed = passed + (not problem), failed + bool(problem)
                if problem and failed <= 20:
                    print(f"FAILED on {device}: {case.lua}\n  {problem}")
    print(f"NumPy {np.__version__}, seed {arguments.seed}, on {' and '.join(devices)}")
    print(f"oracle: {passed} passed, {failed} failed, 0 skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
