"""Old predictors and the latest one, mixed by how well each forecasts configurations that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
import torch

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.forecaster.kernels import identities
from adapt_kedro.auctions.forecaster.predictor import BATCH_SIZE, Predictor
from adapt_kedro.auctions.records import History
from adapt_kedro.learning.folds import Mask, out_of_fold
from adapt_kedro.learning.mixing import choose_share
from adapt_kedro.learning.pooling import mixture_weights
from adapt_kedro.learning.threads import one_thread

FOLDS = 8
# What one old auction may count for beside a new one.
OLD_WEIGHTS = (1.0, 0.2, 0.03, 0.002)
# The nats, summed over the new configurations, that discounting old data must gain: it cannot be undone.
DISCOUNT_COST = 2.0
# An update tunes the network on the new configurations and this many old ones.
REHEARSED = 3 * BATCH_SIZE
TUNING_EPOCHS, TUNING_RATE = 8, 0.003
# An old predictor with less weight than this is dropped, as it would slow every forecast and change none.
NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Stack:
    """`weights` has one for each of `old`, then one for `latest`, which has seen the most recent auctions."""

    old: tuple[Predictor, ...]
    latest: Predictor | None
    weights: tuple[float, ...]

    @classmethod
    def alone(cls, latest: Predictor) -> Self:
        return cls((), latest, (1.0,))

    @classmethod
    @one_thread()
    def weighed(cls, old: Sequence[Predictor], latest: Predictor, new: History, prior: Sequence[float]) -> Self:
        """Weights by cross-validation over the configurations of `new`, which only `latest` has seen."""
        columns = [member.predict(new.configurations, latest.embeddings).log_likelihood(new) for member in old]
        if len(new) > 1:
            columns.append(out_of_fold(lambda _, held: _held_out(latest, new, held), new.row, FOLDS))
        else:
            columns.append(_held_out(latest, new, np.ones(len(new.row), bool)))
        weights = mixture_weights(np.column_stack(columns), _importance(new), prior)
        kept = np.append(weights[:-1] >= NEGLIGIBLE, True)
        members = tuple(member for member, keep in zip(old, kept, strict=False) if keep)
        return cls(members, latest, tuple((weights[kept] / weights[kept].sum()).tolist()))

    @property
    def members(self) -> tuple[Predictor, ...]:
        return self.old if self.latest is None else (*self.old, self.latest)

    def predict(self, listings: pd.DataFrame, embeddings: pd.DataFrame) -> WeibullMixture:
        weights = torch.tensor(self.weights, dtype=torch.float64)[:, None].repeat(1, len(listings))
        if self.old and self.latest:
            # The weights were chosen for unseen listings; only the latest predictor knows a listing's own auctions.
            seen = torch.tensor(np.isin(identities(listings), identities(self.latest.history.configurations)))
            weights[:-1, seen], weights[-1, seen] = 0.0, 1.0
        return WeibullMixture.blend([member.predict(listings, embeddings) for member in self.members], weights)


@one_thread()
def mix(old: Predictor, new: History, embeddings: pd.DataFrame, seed: int) -> Predictor:
    """`old` with the new auctions added, and its own discounted as far as cross-validation on the new ones asks."""
    records = pd.concat([old.history.to_records().assign(age=1.0), new.to_records().assign(age=0.0)], ignore_index=True)
    both = History.from_records(records)
    recent = History.from_records(records.assign(count=records["count"] * (1 - records["age"]))).count
    pooled = replace(old, history=both, embeddings=embeddings.loc[both.configurations["product"].unique()])

    @cache
    def candidate(weight: float) -> Predictor:
        return pooled.recounted(recent + weight * (both.count - recent).clip(min=0))

    importance = _importance(new)

    def losses(weight: float, _: Mask, held: Mask) -> np.ndarray:
        return -_held_out(candidate(weight), new, held) * importance[held] + DISCOUNT_COST * (weight < 1) / len(held)

    mixed = candidate(choose_share(losses, OLD_WEIGHTS, new.row, FOLDS) if len(new) > 1 else 1.0)
    if len(both) >= 2 * old.kernel.learned_from:
        return Predictor.fit(mixed.history, embeddings, seed)
    rehearsed = np.random.default_rng(seed).permutation(len(both))[:REHEARSED]
    return mixed.trained(np.union1d(rehearsed, _positions(mixed, new)), TUNING_EPOCHS, TUNING_RATE, seed)


def _held_out(predictor: Predictor, new: History, held: Mask) -> np.ndarray:
    """The log-likelihood of the entries `held` of `new`, with their configurations hidden from the process."""
    part = new.take(new.row[held])
    return predictor.predict_without(_positions(predictor, part)).log_likelihood(part)


def _positions(predictor: Predictor, part: History) -> np.ndarray:
    known, wanted = identities(predictor.history.configurations), identities(part.configurations)
    order = np.argsort(known)
    return order[np.searchsorted(known, wanted, sorter=order)]


def _importance(history: History) -> np.ndarray:
    """Auctions of one configuration err together, so many of them count as only a few independent ones."""
    auctions = history.total()
    return history.share * (auctions / (1 + auctions / 4))[history.row]
