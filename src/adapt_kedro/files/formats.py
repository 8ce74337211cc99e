"""Opens a file and hands it to the reader for its format, known by its first bytes: exports often misname theirs."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells
from adapt_kedro.files.columns import HeaderSearch
from adapt_kedro.files.delimited import check_header, read_delimited
from adapt_kedro.files.options import FileOptions

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"7z\xbc\xaf", b"BZh9", b"\xfd7zXZ", b"SQLite f", b"ARROW1")
_PIECE, _START = 1 << 16, 1 << 20


def read_cells(file: Path | bytes, search: HeaderSearch, options: FileOptions) -> Cells:
    source = search.source
    with _opened(file, source) as stream:
        start = stream.read(_START)
        if len(start) == _START:
            _check_start(start, search, options.encoding)
        data = file if isinstance(file, bytes) else b"".join([start, *_rest(stream, source)])
    if data.startswith(_GZIP):
        data = _unpack(data, source)
    if data in (b"", codecs.BOM_UTF8):
        raise InputError(f"{source} is empty. Export it again.")
    if data.startswith(_PARQUET):
        from adapt_kedro.files.parquet import read_parquet

        return read_parquet(data, search)
    if data.startswith(_WORKBOOKS):
        from adapt_kedro.files.workbook import read_workbook

        return read_workbook(data, search, options.sheet)
    if data.startswith(_OTHER_FORMATS):
        raise InputError(f"{source} is not a CSV, TSV, Excel or parquet file. Unpack it or save it as one.")
    return read_delimited(data, search, options.encoding)


@contextmanager
def _opened(file: Path | bytes, source: str) -> Iterator[BinaryIO]:
    try:
        limits.check_bytes(source, len(file) if isinstance(file, bytes) else file.stat().st_size)
        with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
            yield stream
    except FileNotFoundError:
        where = "" if Path(source).expanduser().is_absolute() else f" in {Path.cwd()}"
        raise InputError(f"{source} does not exist{where}. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{source} is a folder. Give the path of a CSV, TSV, Excel or parquet file.") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


def _check_start(start: bytes, search: HeaderSearch, encoding: str | None) -> None:
    if start.startswith(_GZIP):
        with suppress(zlib.error):  # Unpacking the whole file then reports it.
            start = zlib.decompressobj(wbits=31).decompress(start, _START)
    if not start.startswith((_GZIP, _PARQUET, *_WORKBOOKS, *_OTHER_FORMATS)):
        check_header(start, search, encoding)


def _rest(stream: BinaryIO, source: str) -> Iterator[bytes]:
    """Counts as it reads, because a pipe has no size to check first."""
    size = _START
    while piece := stream.read(_START):
        size += len(piece)
        limits.check_bytes(source, size)
        yield piece


def _unpack(data: bytes, source: str) -> bytes:
    """Measures before it keeps anything, so that a file beyond the limit costs no memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while stream.read(_PIECE):
                limits.check_bytes(source, stream.tell())
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source} is a damaged gzip file ({error}). Copy or export it again.") from None
