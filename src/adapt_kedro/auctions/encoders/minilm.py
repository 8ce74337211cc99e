"""The default encoder, all-MiniLM-L6-v2, on numpy: importing sentence-transformers takes longer than most runs.

It is BERT (Devlin et al., 2019) with 6 layers and 12 heads. A name's vector is the mean of its tokens', at length 1.
"""

import hashlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from joblib import cpu_count
from safetensors.numpy import load_file
from scipy.special import erf
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from adapt_kedro.auctions.encoders.hub import DEFAULT_ENCODER, DEFAULT_REVISION, hub_cache

SHA256 = {
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}
LAYERS, HEADS, WIDTH, MOST_TOKENS = 6, 12, 384, 256
BATCH_TOKENS = 512


class MiniLM:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(str(_fetch("tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        stored = load_file(_fetch("model.safetensors"))
        # The layers' matrices are stored with a row for each output.
        self._weights = {name: value.T.copy() if "layer." in name else value for name, value in stored.items()}

    def encode(self, names: list[str]) -> np.ndarray:
        """Shape (names, 384)."""
        tokens = [self.tokenizer.encode(name).ids for name in names]
        by_length = defaultdict(list)
        for row, own in enumerate(tokens):
            by_length[len(own)].append(row)
        batches = [
            rows[start : start + BATCH_TOKENS // length]
            for length, rows in by_length.items()
            for start in range(0, len(rows), BATCH_TOKENS // length)
        ]
        vectors = np.empty((len(names), WIDTH), np.float32)

        def fill(rows: list[int]) -> None:
            vectors[rows] = self._forward(np.array([tokens[row] for row in rows]))

        with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:
            list(pool.map(fill, batches))
        return vectors

    def _forward(self, tokens: np.ndarray) -> np.ndarray:
        """From token numbers of shape (names, length)."""
        word, position, kind = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        states = self._normalise(word[tokens] + kind[0] + position[: tokens.shape[1]], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            attended = self._linear(self._attend(states, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
            states = self._normalise(states + attended, f"{layer}.attention.output")
            inner = self._linear(states, f"{layer}.intermediate.dense")
            inner *= 0.5 + 0.5 * erf(inner * 0.5**0.5)
            states = self._normalise(states + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output")
        mean = states.mean(axis=1)
        return mean / np.linalg.norm(mean, axis=1, keepdims=True)

    def _attend(self, states: np.ndarray, name: str) -> np.ndarray:
        query, key, value = (
            self._linear(states, f"{name}.{part}").reshape(*states.shape[:2], HEADS, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(2, 3) * (WIDTH / HEADS) ** -0.5
        shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return (shares / shares.sum(axis=-1, keepdims=True) @ value).swapaxes(1, 2).reshape(states.shape)

    def _linear(self, states: np.ndarray, name: str) -> np.ndarray:
        # A product for each name, as one for the batch would round a name's vector by its place in the batch.
        return states @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _normalise(self, states: np.ndarray, name: str) -> np.ndarray:
        centred = states - states.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + 1e-12)
        return centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _fetch(name: str) -> Path:
    """The pinned file: from disk if it is there, so that no connection is needed.

    A mirror, or a copy on disk, may have only the main branch, which serves if its file is the same.
    """
    from huggingface_hub import hf_hub_download

    failure: Exception = FileNotFoundError(name)
    for offline, revision in ((True, DEFAULT_REVISION), (True, "main"), (False, DEFAULT_REVISION), (False, "main")):
        try:
            options = {"revision": revision, "local_files_only": offline, "cache_dir": hub_cache()}
            path = Path(hf_hub_download(DEFAULT_ENCODER, name, **options))  # type: ignore[call-overload]
        except Exception as error:  # the hub's client and its HTTP library share no base class
            failure = error
            continue
        with path.open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() == SHA256[name]:
                return path
        failure = ValueError(f"{path} is not the published file; delete it")
    raise failure
