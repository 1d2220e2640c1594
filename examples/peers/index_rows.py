"""The rows that time running totals, masks, indexes and histograms."""

from rows import Input, Row, everywhere

SIZE = 2**24
GROUP = "Sorting and selecting"
FLOATS: dict[str, Input] = {"a": ((SIZE,), "float32")}


def memory_limit(device: str, bytes_each: float) -> tuple[str, float] | None:
    return ("memory", bytes_each * SIZE) if device == "cuda" else None


def cumsum(device: str) -> Row:
    row = Row(
        "cumsum, 2^24 float32", device, FLOATS, everywhere("a:cumsum()", "a.cumsum(0)", device)
    )
    row.exact = "np.cumsum(a, dtype=np.float64)"
    row.limit, row.group = memory_limit(device, 8), GROUP
    return row


def mask(device: str) -> Row:
    code = everywhere("a[half]", "a[half]", device)
    setup = everywhere("half = cu.gt(a, 0.5)", "half = a > 0.5", device)
    row = Row("a[mask], half of 2^24 float32", device, FLOATS, code, setup, check="exact")
    row.limit, row.group = memory_limit(device, 7), GROUP
    return row


def histogram(device: str) -> Row:
    """PyTorch's edges round otherwise, so a few of its counts differ."""
    code = everywhere("(a:histogram {bins = 100})", "xp.histogram(a, 100)[0]", device)
    code["torch"] = "a.histc(100)"
    row = Row("histogram, 2^24 float32 in 100 bins", device, FLOATS, code)
    row.limit, row.group = memory_limit(device, 8), GROUP
    return row


def index_rows() -> list[Row]:
    return [make(device) for device in ("cuda", "cpu") for make in (cumsum, mask, histogram)]
