"""Tells apart names that an encoder cannot read, as an English one cannot read Chinese or Thai.

Such a name's vector is turned towards a hash of its letters and pairs of letters, so that names are alike as far as
they are spelt alike. A name that the encoder reads keeps its vector.
"""

import hashlib
import unicodedata
from itertools import pairwise
from typing import Any

import numpy as np

UNKNOWN_TOKENS = ("[UNK]", "<unk>")
# The spelling's share of the squared length, in a name with next to no foreign letters and in one with no others.
# The most leaves unrelated names about as alike as unrelated English ones are.
LEAST_SHARE, MOST_SHARE = 0.2, 0.8
# The marks that tell words apart in the scripts from Hebrew to Burmese, and in kana. A tokenizer may drop them.
_MARK_RANGES = (range(0x0590, 0x10A0), range(0x1780, 0x1800), range(0x3099, 0x309B))


def add_spelling(vectors: np.ndarray, names: list[str], tokenizer: Any) -> np.ndarray:
    """`tokenizer` is the encoder's `tokenizers.Tokenizer`."""
    spelt = vectors.copy()
    for row, name in enumerate(names):
        if not name.isascii() and _is_unread(name, tokenizer):
            foreign = [sign for sign in name.casefold() if not sign.isascii()]
            share = np.interp(len(foreign) / len("".join(name.split())), (0, 1), (LEAST_SHARE, MOST_SHARE))
            pieces = [*foreign, *map("".join, pairwise(foreign))]
            spelling = np.sum([_signs(piece, vectors.shape[1]) for piece in pieces], axis=0)
            mixed = np.sqrt(1 - share) * _unit(vectors[row]) + np.sqrt(share) * _unit(spelling)
            spelt[row] = np.linalg.norm(vectors[row]) * _unit(mixed)
    return spelt


def _is_unread(name: str, tokenizer: Any) -> bool:
    encoding = tokenizer.encode(name)
    spans = (span for token, span in zip(encoding.tokens, encoding.offsets, strict=True) if token in UNKNOWN_TOKENS)
    unknown = "".join(name[start:end] for start, end in spans)
    # A picture among words changes little.
    if any(map(str.isalpha, unknown)) or (unknown and not any(map(str.isalpha, name))):
        return True
    read = unicodedata.normalize("NFD", tokenizer.normalizer.normalize_str(name) if tokenizer.normalizer else name)
    dropped = set(unicodedata.normalize("NFD", name)) - set(read)
    return any(unicodedata.category(sign) == "Mn" and ord(sign) in marks for sign in dropped for marks in _MARK_RANGES)


def _signs(piece: str, width: int) -> np.ndarray:
    return (np.frombuffer(hashlib.shake_128(piece.encode()).digest(width), np.uint8) > 127) - 0.5


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)
