"""Each name's vector, kept across runs in one SQLite file. It holds hashes of the names, not the names."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np

from adapt_kedro.files.cache import cache_folder

FILE = "vectors-1.sqlite"
# Part of every key. It goes up with any change to how vectors are made, and the earlier ones are then never read.
RECIPE = 2
# About 400 MB with the default encoder. The oldest go first.
MOST_VECTORS = 200_000


def recall(encoder: str, names: list[str]) -> dict[str, np.ndarray]:
    """The vectors that are kept for the encoder with this identity."""
    found = {}
    with _at_worst_slower(), closing(_connect()) as database, database:
        database.execute("BEGIN")
        for name in names:
            row = database.execute("SELECT vector, crc FROM vectors WHERE key = ?", [_key(encoder, name)]).fetchone()
            if row and zlib.crc32(row[0]) == row[1]:
                found[name] = np.frombuffer(row[0], "<f4")
    return found


def keep(encoder: str, vectors: dict[str, np.ndarray]) -> None:
    contents = ((_key(encoder, name), vector.astype("<f4").tobytes()) for name, vector in vectors.items())
    rows = ((key, content, zlib.crc32(content)) for key, content in contents)
    with _at_worst_slower(), closing(_connect()) as database, database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        database.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MOST_VECTORS])


def _key(encoder: str, name: str) -> bytes:
    return hashlib.sha256(f"{RECIPE}\0{encoder}\0{name}".encode(errors="surrogatepass")).digest()


def _connect() -> sqlite3.Connection:
    database = sqlite3.connect(cache_folder() / FILE)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB, crc INTEGER)")
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextmanager
def _at_worst_slower() -> Iterator[None]:
    """A cache that is busy, full or read-only is passed over, and a damaged one starts again."""
    try:
        yield
    except sqlite3.OperationalError:
        pass
    except sqlite3.DatabaseError:
        with suppress(OSError):
            (cache_folder() / FILE).unlink()
