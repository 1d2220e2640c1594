from rows import Row


def index_rows() -> list[Row]:
    return []
