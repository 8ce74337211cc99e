"""How alike two listings are: the terms whose weighted sum is the Gaussian process's covariance."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torch import Tensor

from adapt_kedro.auctions.forecaster.support import Amounts
from adapt_kedro.auctions.records import CONFIGURATION

Term = tuple[str, ...]

# Each term is the product of its one or two factors, and has a prior median for its variance.
TERMS: dict[Term, float] = {
    ("constant",): 0.1,
    ("price_trend",): 0.02,
    ("price_range",): 0.02,
    ("price",): 0.01,
    ("fee",): 0.004,
    ("pace",): 0.04,
    ("pace_trend",): 0.02,
    ("rule",): 0.01,
    ("pace", "price_range"): 0.01,
    ("meaning",): 0.03,
    ("meaning", "price"): 0.04,
    ("meaning", "price_range"): 0.04,
    ("meaning", "fee"): 0.01,
    ("meaning", "pace"): 0.02,
    ("words", "price"): 0.04,
    ("words", "pace"): 0.02,
    ("listing",): 0.03,
}

# The log pace of an increment that is about an eighth of the fee, from which the trend in pace is measured.
USUAL_PACE = -2.0

_WORDS = HashingVectorizer(token_pattern=r"\w+", n_features=2**16, alternate_sign=False, binary=True, dtype=np.float32)


class Traits(NamedTuple):
    """What the kernels read of each listing."""

    embedding: np.ndarray
    words: Any  # a sparse matrix
    listing: np.ndarray
    log_price: np.ndarray
    log_fee: np.ndarray
    log_pace: np.ndarray
    no_increment: np.ndarray

    @classmethod
    def of(cls, listings: pd.DataFrame, nearest: Amounts, embeddings: pd.DataFrame, typical_price: float) -> Self:
        product, names = pd.factorize(listings["product"])
        vectors = torch.nn.functional.normalize(torch.tensor(embeddings.loc[names].to_numpy(np.float32))).numpy()
        numbers = (
            np.log(nearest.prize / typical_price),
            np.log(listings["bid_fee"].to_numpy()),
            nearest.log_pace - USUAL_PACE,
            nearest.increment == 0,
        )
        return cls(
            vectors[product],
            _WORDS.transform(names)[product],
            identities(listings),
            *(column.astype(np.float32) for column in numbers),
        )

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))


def identities(listings: pd.DataFrame) -> np.ndarray:
    """A 64-bit number for each row, equal where the configurations are."""
    return pd.util.hash_pandas_object(listings[CONFIGURATION], index=False).to_numpy().view(np.int64)


def term_kernels(traits: Traits, terms: Sequence[Term]) -> Tensor:
    """Each term's matrix over one set of listings, stacked."""
    factors = _factors(traits, traits)
    return torch.stack([reduce(torch.mul, (factors[name] for name in term)) for term in terms])


def covariance(left: Traits, right: Traits, variances: dict[Term, float]) -> Tensor:
    factors = _factors(left, right)
    total = torch.zeros(len(left.listing), len(right.listing))
    for term, variance in variances.items():
        first, second = (*term, "constant")[:2]
        total.addcmul_(factors[first], factors[second], value=variance)
    return total


def prior_variance(traits: Traits, variances: dict[Term, float]) -> np.ndarray:
    """The diagonal of `covariance`: every factor but a trend is 1 between a listing and itself."""
    trends = {"price_trend": traits.log_price**2 / 2, "pace_trend": traits.log_pace**2}
    total = np.zeros(len(traits.listing))
    for term, variance in variances.items():
        total += variance * math.prod(trends.get(name, 1) for name in term)
    return total


def _factors(left: Traits, right: Traits) -> dict[str, Tensor]:
    def sides(name: str, rows: np.ndarray | slice = slice(None)) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(getattr(left, name)[rows])[:, None], torch.from_numpy(getattr(right, name))

    def decay(exponent: Tensor) -> Tensor:
        # Held above the range in which float32 products turn subnormal, and slow.
        return exponent.clamp_(min=-20).exp_()

    # A history has few rules, so their factors are worked out once each.
    _, rules, rule_of_row = np.unique(left.log_fee + 1j * left.log_pace, return_index=True, return_inverse=True)
    pace_gap, fee_gap, kind_gap = (
        torch.sub(*sides(name, rules)).abs_() for name in ("log_pace", "log_fee", "no_increment")
    )
    by_rule = {
        "fee": decay(-10 * fee_gap),
        "rule": decay(-10 * fee_gap - 4 * pace_gap),
        "pace": decay(-0.5 * pace_gap**2 - kind_gap),
    }
    price_gap = torch.sub(*sides("log_price")).abs_()
    cosine = torch.from_numpy(left.embedding) @ torch.from_numpy(right.embedding).T
    return {
        "constant": torch.ones(()).expand_as(cosine),
        "meaning": cosine.sub_(1).mul_(2).exp_(),
        "words": torch.from_numpy((left.words @ right.words.T).toarray(order="C")),
        "listing": torch.eq(*sides("listing"), out=torch.empty_like(cosine)),
        "price": decay(price_gap * -2),
        "price_range": decay(price_gap.square_().mul_(-0.5)),
        "price_trend": torch.mul(*sides("log_price")).mul_(0.5),
        "pace_trend": torch.mul(*sides("log_pace")),
        **{name: factor.index_select(0, torch.from_numpy(rule_of_row)) for name, factor in by_rule.items()},
    }
