"""Stage I: product descriptions as sentence embeddings."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files.words import parse_text

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def embed(products: Iterable[str], encoder: str = DEFAULT_ENCODER, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each distinct description, indexed by it. Those in `known` are not encoded again."""
    wanted = pd.Index(pd.Series(products, dtype=str).unique(), name="product")
    if known is None or known.empty:
        return _encode(wanted, encoder)
    missing = wanted.difference(known.index, sort=False)
    if len(missing):
        # Vectors from two encoders have nothing to do with each other, so one known product is encoded as a check.
        expected, found = known.iloc[0].to_numpy(), _encode(known.index[:1], encoder).iloc[0].to_numpy()
        if expected.shape != found.shape or expected @ found < 0.99 * np.linalg.norm(expected) * np.linalg.norm(found):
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
    return pd.DataFrame(_load(encoder).encode(products.tolist(), show_progress_bar=False), products)


@lru_cache(maxsize=1)
def _load(encoder: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Imported here because it takes five seconds.
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    options: dict[str, Any] = {"device": "cpu", "model_kwargs": {"use_safetensors": True}}
    try:
        # A copy on disk is used without asking the hub, so that results repeat and no connection is needed.
        return SentenceTransformer(encoder, local_files_only=True, **options)
    except Exception:
        try:
            return SentenceTransformer(encoder, **options)
        except Exception as error:  # the hub's client, transformers and safetensors share no base class
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"Could not load the encoder {encoder} ({cause}). Check the name and the connection to huggingface.co, "
                "or pass --params encoder=FOLDER with a sentence-transformers model saved as safetensors."
            ) from error
