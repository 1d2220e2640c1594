from rows import Row


def linalg_rows() -> list[Row]:
    return []
