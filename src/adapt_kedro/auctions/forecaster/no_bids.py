"""The share of an item's auctions that close with no bid.

    no bids(item) ~ Binomial(auctions, p),    p ~ Beta(m·s, (1 − m)·s)

The site's mean m and the strength s are those of the highest marginal likelihood.
"""

import numpy as np
from scipy.special import betaln, expit, logit

STRENGTHS = np.geomspace(1, 4096, 13)
# The means that are tried, as shifts of the pooled share's log odds.
SHIFTS = np.linspace(-2, 2, 17)


def no_bid_shares(no_bids: np.ndarray, auctions: np.ndarray) -> tuple[np.ndarray, float]:
    """The posterior mean for each of a site's items, and that for a new one."""
    if not no_bids.any():
        return np.zeros(len(auctions)), 0.0
    pooled = no_bids.sum() / (auctions.sum() + 1)

    def evidence(prior: tuple[float, float]) -> float:
        return (betaln(prior[0] + no_bids, prior[1] + auctions - no_bids) - betaln(*prior)).sum()

    priors = [
        (mean * strength, (1 - mean) * strength) for mean in expit(logit(pooled) + SHIFTS) for strength in STRENGTHS
    ]
    unsold, sold = max(priors, key=evidence)
    return (unsold + no_bids) / (unsold + sold + auctions), float(unsold / (unsold + sold))
