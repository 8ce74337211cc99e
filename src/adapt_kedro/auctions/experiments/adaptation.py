"""The ways in which TacTex-06 adapts to a change (Pardoe and Stone, section 6), with the Forecaster as the learner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from adapt_kedro.auctions.distributions import Distribution
from adapt_kedro.auctions.experiments.network_stage import hazards_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.records import CONFIGURATION, RULE, History, sites_of
from adapt_kedro.learning.folds import Mask, out_of_fold
from adapt_kedro.learning.mixing import choose_share, share_of_every_group
from adapt_kedro.learning.pooling import mixture_weights

FIXED, NEW_ALONE, POOLED, MIXED, STACKED, UPDATE = METHODS = (
    "fixed", "new alone", "pooled", "mixed", "stacked", "update",
)  # fmt: skip
# The shares of the old configurations among which `mixed` chooses.
SHARES = (1.0, 0.2, 0.0)
MIXING_FOLDS, STACKING_FOLDS = 2, 4
# To choose a share, a rough fit serves, at an eighth of the cost.
ROUGH = ForecasterSettings(learning_steps=0, shape_functions=3, drift=None, exact_listings=300, inducing_points=150)


@dataclass(frozen=True)
class Blend:
    """A mixture of distributions."""

    parts: tuple[Distribution, ...]
    weights: np.ndarray

    def log_likelihood(self, history: History) -> np.ndarray:
        return logsumexp([part.log_likelihood(history) for part in self.parts], 0, self.weights[:, None])

    def survival_on(self, grid: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, [part.survival_on(grid) for part in self.parts], 1)


@dataclass(frozen=True)
class Adapter:
    """A model of the `old` auctions, and what is needed to fit others like it."""

    old: pd.DataFrame
    fixed: Forecaster
    embeddings: pd.DataFrame

    def adapt(self, new: pd.DataFrame, groups: np.ndarray, tested: pd.DataFrame, seed: int) -> dict[str, Distribution]:
        """Each method's forecast of the configurations `tested`, after the `new` auctions.

        Cross-validation keeps each of their `groups` whole, and counts each once.
        """
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        updated = self.fixed.update(new, self.embeddings, allow_repeats=True, accept=True)
        # A new site's auctions are alike whether they come in the first batch or the second.
        is_refit = not sites_of(new).isin(sites_of(self.old).unique()).any()
        models = self.fixed, self._fit(new), updated if is_refit else self._fit(self.old, new), updated
        fixed, alone, pooled, update = (hazards_of(model, tested, self.embeddings) for model in models)
        found: dict[str, Distribution] = dict(zip(METHODS, (fixed, alone, pooled, pooled, fixed, update), strict=True))
        if len(sizes) > 1:
            weights = 1 / sizes[group]
            if (share := self._choose_share(new, group, weights, seed)) < 1:
                found[MIXED] = hazards_of(self._fit(self._part(share, seed), new), tested, self.embeddings)
            found[STACKED] = Blend((fixed, alone), self._stack(new, group, weights))
        return found

    def _choose_share(self, new: pd.DataFrame, groups: np.ndarray, weights: np.ndarray, seed: int) -> float:
        parts = {share: self._part(share, seed) for share in SHARES}

        def losses(share: float, training: Mask, held_out: Mask) -> np.ndarray:
            model = self._fit(parts[share], new[training], settings=ROUGH)
            return -self._log_likelihoods(model, new[held_out]) * weights[held_out]

        return choose_share(losses, SHARES, groups, MIXING_FOLDS)

    def _stack(self, new: pd.DataFrame, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def alone(training: Mask, held_out: Mask) -> np.ndarray:
            return self._log_likelihoods(self._fit(new[training]), new[held_out])

        columns = self._log_likelihoods(self.fixed, new), out_of_fold(alone, groups, STACKING_FOLDS)
        return mixture_weights(np.column_stack(columns), weights, prior=[1, 1])

    def _part(self, share: float, seed: int) -> pd.DataFrame:
        """The auctions of that share of the old configurations under each rule."""
        number = self.old.groupby(CONFIGURATION, sort=False).ngroup().to_numpy()
        rules = self.old.drop_duplicates(CONFIGURATION).groupby(RULE).ngroup()
        return self.old[share_of_every_group(rules, share, seed)[number]]

    def _fit(self, *parts: pd.DataFrame, settings: ForecasterSettings | None = None) -> Forecaster:
        history = pd.concat(parts, ignore_index=True)
        if "sequence" in history:
            history["sequence"] = history["sequence"].fillna(0)
        model = Forecaster(covariates=self.fixed.covariates, settings=settings or self.fixed.settings)
        return model.fit(history if history["finished"].any() else None, self.embeddings)

    def _log_likelihoods(self, model: Forecaster, auctions: pd.DataFrame) -> np.ndarray:
        outcome = auctions["duration"].to_numpy(), auctions["finished"].to_numpy()
        return hazards_of(model, auctions, self.embeddings).log_probability(np.arange(len(auctions)), *outcome)
