"""How much old data to add to the new (Pardoe and Stone, section 6)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adapt_kedro.learning.folds import Mask, out_of_fold


def choose_share(
    held_out_losses: Callable[[float, Mask, Mask], ArrayLike],
    shares: Sequence[float],
    groups: ArrayLike,
    most_folds: int | None = None,
) -> float:
    """The share, or weight, of old data with the least mean loss on held-out new rows; the first of equals.

    `groups` labels the new rows. `held_out_losses(share, training, held_out)` fits on that share of the old data plus
    the new rows in `training`, and returns a loss per row in `held_out`.
    """
    losses = [out_of_fold(partial(held_out_losses, share), groups, most_folds).mean() for share in shares]
    return shares[int(np.nanargmin(losses))]


def share_of_every_group(groups: ArrayLike, share: float, seed: int) -> Mask:
    """A random `share` of each group's rows. For one seed, a larger share contains every smaller one."""
    labels = np.asarray(groups)
    draws = pd.Series(np.random.default_rng(seed).random(len(labels)))
    return draws.groupby(labels).rank(pct=True).to_numpy() <= share
