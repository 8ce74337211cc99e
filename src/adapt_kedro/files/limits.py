"""How large a table may be."""

from adapt_kedro.errors import InputError

MAX_ROWS = 20_000_000
MAX_BYTES = 2_000_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_TEXT_LENGTH = 2_000
HEADER_SEARCH_ROWS = 100


def check_rows(source: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more than {MAX_ROWS:,} rows, which is the limit. Use a part of it.")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_BYTES / 1e9:g} GB of data, which is the limit. "
            "Remove columns that are not needed, or use a part of it."
        )
