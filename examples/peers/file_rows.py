from rows import Row


def file_rows() -> list[Row]:
    return []
