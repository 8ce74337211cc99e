"""Names to vectors, by any sentence-transformers model. Each name is encoded once, and then comes from the cache."""

from functools import lru_cache
from os.path import expanduser
from typing import Any

import numpy as np

from adapt_kedro.auctions.encoders import cache
from adapt_kedro.auctions.encoders.hub import DEFAULT_ENCODER, hub_cache, identity
from adapt_kedro.auctions.encoders.spelling import add_spelling
from adapt_kedro.errors import InputError


def encode(names: list[str], encoder: str) -> np.ndarray:
    """Shape (names, the encoder's width)."""
    files = identity(encoder)
    vectors = cache.recall(files, names) if files else {}
    if missing := [name for name in names if name not in vectors]:
        model = _load(encoder, files)
        # transformers wraps the tokenizer, and a static model does not.
        tokenizer = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
        new = dict(zip(missing, add_spelling(model.encode(missing), missing, tokenizer), strict=True))
        if files := files or identity(encoder):
            cache.keep(files, new)
        vectors |= new
    return np.array([vectors[name] for name in names], np.float32) if names else np.empty((0, 0), np.float32)


def encode_plainly(names: list[str], encoder: str) -> np.ndarray:
    """As the encoder itself does, with no regard to spelling."""
    return _load(encoder, identity(encoder)).encode(names)


@lru_cache(maxsize=1)
def _load(encoder: str, files: str | None) -> Any:
    """`files` is there so that a folder whose files have changed is loaded again."""
    try:
        if encoder == DEFAULT_ENCODER:
            from adapt_kedro.auctions.encoders.minilm import MiniLM

            return MiniLM()
        return _sentence_transformer(expanduser(encoder))  # noqa: PTH111 (a hub's name is no path)
    except Exception as error:  # the hub's client, transformers and safetensors share no base class
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"Could not load the encoder {encoder} ({cause}). Check the name and the connection to huggingface.co, "
            "or pass --params encoder=FOLDER with a sentence-transformers model saved as safetensors."
        ) from error


def _sentence_transformer(encoder: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    options: dict[str, Any] = {"device": "cpu", "cache_folder": hub_cache(), "model_kwargs": {"use_safetensors": True}}
    try:
        # A copy on disk is used without asking the hub, so that results repeat and no connection is needed.
        return SentenceTransformer(encoder, local_files_only=True, trust_remote_code=False, **options)
    except Exception:
        return SentenceTransformer(encoder, trust_remote_code=False, **options)
