"""What the peers share: settings are chosen on the validation rows, and the model is then fitted on all known rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.distributions import Distribution, DurationForecast
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.peers.inputs import AGE, SUPPLY, Inputs
from adapt_kedro.auctions.peers.supply import Supply, ages_of
from adapt_kedro.auctions.records import History, sites_of, tabulate, theory_bids
from adapt_kedro.learning.threads import one_thread

Model = Callable[[pd.DataFrame], Distribution]
Settings = tuple[Any, ...]


class Peer(ABC):
    """A peer gets the inputs that suit the question: on another site only ratios, and for a whole schedule supply too.

    So `fit` takes the history, and the model for a kind of question is trained when that is first asked.
    """

    @abstractmethod
    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        """The validation NLL under each of the settings that were tried."""

    @abstractmethod
    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model: ...

    def fit(
        self,
        history: pd.DataFrame,
        embeddings: pd.DataFrame,
        held_out: np.ndarray,
        covariates: Sequence[str] = (),
        weights: np.ndarray | None = None,
    ) -> Self:
        """`embeddings` must also have the products that will be asked about. `held_out` marks the validation rows."""
        self._supply = Supply.of(history)
        rows = history.assign(
            **{SUPPLY: self._supply.past, AGE: ages_of(history)},
            finished=history.get("finished", True),
            count=1.0 if weights is None else np.asarray(weights),
        )
        has_bids = history["duration"].to_numpy() > 0
        self._rows, self._held_out = rows[has_bids], np.asarray(held_out)[has_bids]
        self._embeddings, self._covariates = embeddings, list(covariates)
        self._models: dict[tuple[bool, bool], Model] = {}
        return self

    def predict(self, listings: pd.DataFrame, days: float | None = None) -> DurationForecast:
        across_sites = not sites_of(listings).isin(sites_of(self._rows)).all()
        is_schedule = days is not None and not across_sites
        with one_thread():
            if (question := (across_sites, is_schedule)) not in self._models:
                inputs, settings = self.choose(across_sites, is_schedule)
                self._models[question] = self.train(self.tally(inputs), inputs, settings)
            supply = self._supply.of_schedule(listings, days) if days is not None else 0.0
            distribution = self._models[question](listings.assign(**{SUPPLY: supply, AGE: 0.0}))
        return DurationForecast.of(distribution, len(listings))

    def choose(self, across_sites: bool = False, is_schedule: bool = False) -> tuple[Inputs, Settings]:
        """The best settings. Where the validation rows are the latest, an auction's age is read too if that helps."""
        inputs = Inputs(self._embeddings, across_sites, (SUPPLY,) if is_schedule else ())
        held, ages = self._held_out, self._rows[AGE]
        tried = self.try_settings(self.tally(inputs, ~held), self.tally(inputs, held), inputs)
        best = min(tried, key=lambda settings: np.nan_to_num(tried[settings], nan=np.inf))
        if not across_sites and ages.any() and ages[held].max() <= ages[~held].min():
            aged = replace(inputs, timed=(*inputs.timed, AGE))
            plain_loss, aged_loss = (
                loss(self.train(self.tally(each, ~held), each, best), self.tally(each, held)) for each in (inputs, aged)
            )
            return (aged if aged_loss < plain_loss else inputs), best
        return inputs, best

    def tally(self, inputs: Inputs, chosen: np.ndarray | slice = slice(None)) -> History:
        """The known auctions, or some of them, grouped by all that `inputs` reads."""
        tables = tabulate(self._rows[chosen], [*self._covariates, *inputs.timed])
        return replace(History.from_tables(*tables), by_auction=True)


def loss(model: Model, history: History) -> float:
    return float(np.average(nll(model(history.configurations), history), weights=history.weights))


def weibull(listings: pd.DataFrame, shape: np.ndarray, log_scale: np.ndarray) -> WeibullMixture:
    """One Weibull a listing, from theory's time to bids."""
    fields = np.zeros(len(shape)), shape, log_scale + np.log(theory_bids(listings))
    return WeibullMixture(*torch.tensor(np.array(fields, float))[:, None])
