"""Opens a file and hands it to the reader for its format, known by its first bytes: exports often misname theirs."""

import codecs
import gzip
import io
import zlib
from pathlib import Path

from adapt_kedro.errors import InputError
from adapt_kedro.files import limits
from adapt_kedro.files.cells import Cells
from adapt_kedro.files.columns import HeaderSearch
from adapt_kedro.files.delimited import read_delimited
from adapt_kedro.files.options import FileOptions
from adapt_kedro.files.parquet import read_parquet
from adapt_kedro.files.workbook import read_workbook

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"7z\xbc\xaf", b"BZh9", b"\xfd7zXZ", b"SQLite f", b"ARROW1")
_PIECE = 1 << 16


def read_cells(file: Path | bytes, search: HeaderSearch, options: FileOptions) -> Cells:
    data = _load(file, search.source) if isinstance(file, Path) else file
    limits.check_bytes(search.source, len(data))
    if data.startswith(_GZIP):
        data = _unpack(data, search.source)
    if data in (b"", codecs.BOM_UTF8):
        raise InputError(f"{search.source} is empty. Export it again.")
    if data.startswith(_PARQUET):
        return read_parquet(data, search)
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, search, options.sheet)
    if data.startswith(_OTHER_FORMATS):
        raise InputError(f"{search.source} is not a CSV, TSV, Excel or parquet file. Unpack it or save it as one.")
    return read_delimited(data, search, options.encoding)


def _load(path: Path, source: str) -> bytes:
    try:
        limits.check_bytes(source, path.stat().st_size)
        with path.open("rb") as file:
            return file.read(-1 if path.is_file() else limits.MAX_BYTES + 1)  # A pipe has no size to check first.
    except FileNotFoundError:
        where = "" if path.is_absolute() else f" in {Path.cwd()}"
        raise InputError(f"{source} does not exist{where}. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{source} is a folder. Give the path of a CSV, TSV, Excel or parquet file.") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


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
