"""A distribution as a vector: its mass in bins that widen geometrically, so long auctions fit as well as short ones."""

import numpy as np

BINS = 64
_LAST_EDGE = 1_000_000

# The last round of every bin but the final one, which is open. The first few bins hold one round each.
_KNEE = 4
EDGES = np.rint(np.geomspace(1 + _KNEE, _LAST_EDGE + _KNEE, BINS - 1) - _KNEE).astype(np.int64)
BIN_NAMES = [f"p_{first}_{last}" for first, last in zip([1, *(EDGES + 1)], [*EDGES, "inf"], strict=True)]


def bin_masses(survival_at_edges: np.ndarray) -> np.ndarray:
    return -np.diff(survival_at_edges, prepend=1, append=0, axis=-1)
