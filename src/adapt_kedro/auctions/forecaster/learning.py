"""How a stack of predictors is built from a history, and brought up to date."""

import pandas as pd

from adapt_kedro.auctions.forecaster.populations import population_predictors
from adapt_kedro.auctions.forecaster.predictor import Predictor
from adapt_kedro.auctions.forecaster.stack import Stack, mix
from adapt_kedro.auctions.records import History

# With fewer configurations than this, simulated bidders keep a share of the forecast.
SMALL_HISTORY = 64


def learn(history: History | None, embeddings: pd.DataFrame, seed: int) -> Stack:
    if history is None:
        simulated = population_predictors()
        return Stack(simulated, None, (1 / len(simulated),) * len(simulated))
    latest = Predictor.fit(history, embeddings, seed)
    return _with_simulated(latest) if len(history) < SMALL_HISTORY else Stack.alone(latest)


def learn_more(stack: Stack, new: History, embeddings: pd.DataFrame, seed: int) -> Stack:
    """`embeddings` covers the old products and the new."""
    if stack.latest is None:
        return learn(new, embeddings, seed)
    mixed = mix(stack.latest, new, embeddings, seed)
    if len(mixed.history) < SMALL_HISTORY:
        return _with_simulated(mixed)
    # The mixed predictor already holds the old data, so the old one must earn any weight that it keeps.
    return Stack.weighed([stack.latest], mixed, new, prior=[0.2, 3.0])


def _with_simulated(latest: Predictor) -> Stack:
    simulated = population_predictors()
    return Stack.weighed(simulated, latest, latest.history, prior=[*(2 / len(simulated) for _ in simulated), 1.0])
