from rows import Row


def sort_rows() -> list[Row]:
    return []
