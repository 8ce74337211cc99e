"""Predictors trained on simulated bidders: what a Forecaster leans on while it has little or no history."""

from functools import cache

import numpy as np
import pandas as pd
import torch

from adapt_kedro.auctions.forecaster.kernels import TERMS
from adapt_kedro.auctions.forecaster.predictor import Predictor
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.bins import EDGES
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import Bidders

# α·v, λ, δ and σ. Between them their auctions last from about half of GT1's to about twice.
POPULATIONS = {
    "GT1": (0.0, 1.0, 1.0, 0.0),
    "GT3, cautious": (0.5, 1.8, 1.0, 0.0),
    "GT3, risk-seeking": (-1.5, 0.9, 1.0, 0.0),
    "GT2, swayed by sunk costs": (0.5, 1.0, 0.85, 0.2),
}
CONFIGURATIONS, AUCTIONS = 128, 64
PACES = (0.0, 0.015, 0.03, 0.1, 0.2, 0.4, 1.0)


@cache
def population_predictors() -> tuple[Predictor, ...]:
    """One for each population. They know nothing of products, so their embeddings have no columns."""
    rng = np.random.default_rng(0)
    fee = np.exp(rng.uniform(np.log(0.05), np.log(5), CONFIGURATIONS)).round(2)
    listings = pd.DataFrame(
        {
            "product": "",
            "retail_price": (fee * np.exp(rng.uniform(np.log(8), np.log(5000), CONFIGURATIONS))).round(2),
            "bid_fee": fee,
            "bid_increment": fee * rng.choice(PACES, CONFIGURATIONS),
            "fixed_price": 0.0,
        }
    )
    embeddings = pd.DataFrame(np.zeros((1, 0), np.float32), [""])
    terms = {term: variance for term, variance in TERMS.items() if not {"meaning", "words"} & set(term)}
    histories = (_simulate(listings, *parameters) for parameters in POPULATIONS.values())
    return tuple(Predictor.fit(history, embeddings, seed=0, terms=terms) for history in histories)


def _simulate(listings: pd.DataFrame, relative_risk_aversion: float, *others: float) -> History:
    """Durations at evenly spaced quantiles of each equilibrium, which teach more than as many random ones."""
    terms = Stakes.of(listings)
    bidders = Bidders(relative_risk_aversion / terms.prize, *(torch.full_like(terms.prize, value) for value in others))
    ended = 1 - Equilibrium(terms, bidders).survival_on(EDGES)
    levels = (np.arange(AUCTIONS) + 0.5) / AUCTIONS
    durations = np.ceil([np.interp(levels, np.append(0, cdf), np.append(0, EDGES)) for cdf in ended])
    records = listings.loc[listings.index.repeat(AUCTIONS)]
    return History.from_records(records.assign(duration=durations.ravel().astype(np.int64), finished=True))
