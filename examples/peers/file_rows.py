"""The rows that read files. Everyone reads the same one, from the system's cache."""

import importlib.util
import tempfile

from rows import Input, Row

FOLDER = tempfile.TemporaryDirectory()
ROWS, COLUMNS = 200_000, 10
# Each is made from uniform random numbers.
TABLES = {
    "17 digits": "a - 0.5",
    "2 decimals": "((a - 0.5) * 1e5):round() / 100",
    "integers": "(a * 1e5):astype('int64')",
}


def csv_row(kind: str, values: str) -> Row:
    path = f"{FOLDER.name}/{kind}.csv"
    header = ", ".join(f"'c{column}'" for column in range(COLUMNS))
    code = {
        "luacuda": f"(cu.load_csv([==[{path}]==]))",
        "numpy": f"np.loadtxt({path!r}, delimiter=',', skiprows=1)",
    }
    setup = {"luacuda": f"cu.save_csv([==[{path}]==], {values}, {{header = {{{header}}}}})"}
    if importlib.util.find_spec("pandas"):
        code["numpy pandas"] = f"pandas.read_csv({path!r}).to_numpy()"
        setup["numpy pandas"] = "import pandas"
    inputs: dict[str, Input] = {"a": ((ROWS, COLUMNS), "float64")}
    name = f"load_csv, {ROWS} x {COLUMNS}, {kind}"
    return Row(name, "cpu", inputs, code, setup, rule="returned", group="load_csv")


def file_rows() -> list[Row]:
    return [csv_row(kind, values) for kind, values in TABLES.items()]
