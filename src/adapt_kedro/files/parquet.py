"""Parquet files."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells
from adapt_kedro.files.columns import HeaderSearch


def read_parquet(data: bytes, search: HeaderSearch) -> Cells:
    try:
        return _read(data, search)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{search.source} is a damaged parquet file ({error}). Export it again.") from None


def _read(data: bytes, search: HeaderSearch) -> Cells:
    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_rows(search.source, metadata.num_rows)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_bytes(search.source, sum(group.total_byte_size for group in groups))

    schema = metadata.schema.to_arrow_schema()
    header = search.match(schema.names)
    # pandas stores its index as a column, which an empty row fills too.
    stored = [name for name in schema.names if not name.startswith("__index_level_")]
    wanted = {at: schema.names[at] for at in search.wanted(header) if schema.names[at] in stored}
    file = pq.ParquetFile(pa.BufferReader(data))
    table = file.read(list(wanted.values()))

    kept = _has_a_value(table)
    if not kept.all():
        kept = _has_a_value(file.read(stored))
        table = table.filter(kept)
    columns = {at: table[name].to_pandas(types_mapper=_exact(table[name])) for at, name in wanted.items()}
    return Cells(header, columns, np.flatnonzero(kept) + 1)


def _exact(column: pa.ChunkedArray) -> Callable[[pa.DataType], object] | None:
    """Whole numbers with a gap would otherwise become floats, which hold only 15 digits."""
    if not (column.null_count and pa.types.is_integer(column.type)):
        return None
    return lambda kind: pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()


def _has_a_value(table: pa.Table) -> np.ndarray:
    return np.logical_or.reduce([column.is_valid().to_numpy() for column in table.columns])
