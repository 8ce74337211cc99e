"""Stage I: product descriptions as sentence embeddings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from adapt_kedro.auctions.encoders.encoding import encode, encode_plainly
from adapt_kedro.auctions.encoders.hub import DEFAULT_ENCODER
from adapt_kedro.errors import InputError
from adapt_kedro.files.words import parse_text


def embed(products: Iterable[str], encoder: str = DEFAULT_ENCODER, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each distinct description, indexed by it. Those in `known` are not encoded again."""
    wanted = pd.Index(pd.Series(products, dtype=str).unique(), name="product")
    if known is None or known.empty:
        return _encode(wanted, encoder)
    missing = wanted.difference(known.index, sort=False)
    if len(missing):
        if not _came_from(known, encoder):
            raise InputError(
                f"{missing[0]!r} has no embedding yet, and the others did not come from the encoder {encoder}. "
                "Use the encoder that made them, or give an embedding for every product."
            )
        known = join_embeddings([known, _encode(missing, encoder)], encoder)
    return known.loc[wanted]


def join_embeddings(parts: list[pd.DataFrame], encoder: str) -> pd.DataFrame:
    """One float32 table with numbered columns, in which a product's first row counts."""
    if len(widths := {part.shape[1] for part in parts}) > 1:
        raise InputError(f"Embeddings of {sorted(widths)} dimensions do not mix. All must come from {encoder}.")
    vectors = np.vstack([part.to_numpy(np.float32) for part in parts])
    if not np.isfinite(vectors).all():
        raise InputError("The embeddings hold missing or infinite values.")
    # Names are tidied as the reader tidies products, or a stray space would hide a vector.
    names = parse_text(pd.Series(np.concatenate([part.index for part in parts]))).values
    table = pd.DataFrame(vectors, pd.Index(names, name="product"), copy=False)
    return table if table.index.is_unique else table[~table.index.duplicated()]


def embeddings_to_table(embeddings: pd.DataFrame) -> pd.DataFrame:
    return embeddings.add_prefix("e").reset_index()


def embeddings_from_table(table: pd.DataFrame) -> pd.DataFrame:
    """Vectors indexed by product, from a catalog table or from a frame that is already so indexed."""
    indexed = table.set_index("product") if "product" in table else table
    return indexed.select_dtypes("number")


def _encode(products: pd.Index, encoder: str) -> pd.DataFrame:
    return pd.DataFrame(encode(products.tolist(), encoder), products)


def _came_from(known: pd.DataFrame, encoder: str) -> bool:
    """Vectors from two encoders have nothing to do with each other, so one known product is encoded as a check."""
    row = next((row for row, name in enumerate(known.index) if name.isascii()), 0)
    names, expected = [known.index[row]], known.iloc[row].to_numpy()
    # A user's own vectors, and those in a model of format 1, take no account of spelling.
    return any(
        expected.shape == found.shape and expected @ found >= 0.99 * np.linalg.norm(expected) * np.linalg.norm(found)
        for found in (way(names, encoder)[0] for way in (encode, encode_plainly))
    )
