"""Names to vectors, by any sentence-transformers model. Each name is encoded once, and then comes from the cache."""

from contextlib import suppress
from functools import lru_cache
from os.path import expanduser
from typing import Any

import numpy as np

from adapt_kedro.auctions.encoders import cache
from adapt_kedro.auctions.encoders.hub import DEFAULT_ENCODER, DEFAULT_REVISION, hub_cache, identity
from adapt_kedro.auctions.encoders.spelling import add_spelling
from adapt_kedro.errors import InputError


def encode(names: list[str], encoder: str) -> np.ndarray:
    """Shape (names, the encoder's width)."""
    files = identity(encoder)
    vectors = cache.recall(files, names) if files else {}
    if missing := [name for name in names if name not in vectors]:
        model = _load(encoder, files)
        spelt = add_spelling(model.encode(missing, show_progress_bar=False), missing, _tokenizer(model))
        new = dict(zip(missing, spelt, strict=True))
        if files := files or identity(encoder):
            cache.keep(files, new)
        vectors |= new
    return np.array([vectors[name] for name in names], np.float32) if names else np.empty((0, 0), np.float32)


def encode_plainly(names: list[str], encoder: str) -> np.ndarray:
    """As the encoder itself does, with no regard to spelling."""
    return _load(encoder, identity(encoder)).encode(names, show_progress_bar=False)


@lru_cache(maxsize=1)
def _load(encoder: str, files: str | None) -> Any:
    """`files` is there so that a folder whose files have changed is loaded again."""
    try:
        # A copy on disk is used without asking the hub, so that results repeat and no connection is needed.
        with suppress(Exception):
            return _sentence_transformer(encoder, local_files_only=True)
        return _sentence_transformer(encoder, local_files_only=False)
    except Exception as error:  # the hub's client, transformers and safetensors share no base class
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"Could not load the encoder {encoder} ({cause}). Check the name and the connection to huggingface.co, "
            "or pass --params encoder=FOLDER with a whole sentence-transformers model, saved as safetensors."
        ) from error


def _sentence_transformer(encoder: str, local_files_only: bool) -> Any:
    # This import takes longer than most runs, so it waits for a name that is not in the cache.
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    model = SentenceTransformer(
        expanduser(encoder),  # noqa: PTH111 (a hub's name is no path)
        revision=DEFAULT_REVISION if encoder == DEFAULT_ENCODER else None,
        device="cpu",
        cache_folder=hub_cache(),
        local_files_only=local_files_only,
        trust_remote_code=False,
        model_kwargs={"use_safetensors": True},
    )
    # Without the tokenizer's files, transformers silently makes a vocabulary of [UNK] and a few other markers.
    if not any(token.isalnum() for token in _tokenizer(model).get_vocab()):
        raise FileNotFoundError("its tokenizer's files, such as tokenizer.json, are missing")
    return model


def _tokenizer(model: Any) -> Any:
    """transformers wraps the tokenizer, and a static model does not."""
    return getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
