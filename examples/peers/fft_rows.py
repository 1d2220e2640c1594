from rows import Row


def fft_rows() -> list[Row]:
    return []
