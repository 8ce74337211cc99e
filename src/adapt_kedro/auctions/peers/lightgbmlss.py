"""The peer from LightGBMLSS. It takes no censored rows, so it learns from the finished auctions.

Every release of it asks for an older pandas and PyTorch than this project's, so the extra `peers` cannot include it.
"""

from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.peers.inputs import Inputs, Rows
from adapt_kedro.auctions.peers.peer import Model, Peer, Settings, loss, weibull
from adapt_kedro.auctions.records import History
from adapt_kedro.errors import InputError

try:
    from lightgbmlss import model as library
    from lightgbmlss.distributions.Weibull import Weibull
except ImportError as error:
    raise InputError(
        "LightGBMLSS is not in the extra [peers], as it asks for an older pandas and PyTorch. To run it all the same: "
        "pip install pyro-ppl && pip install --no-deps lightgbmlss==0.6.1"
    ) from error

LEAVES, ROUNDS = (8, 24), (15, 30, 50, 75, 110, 160, 240)
FIXED = {"eta": 0.05, "min_data_in_leaf": 60, "feature_fraction_bynode": 0.7, "num_threads": 1, "verbose": -1}


class LightGBMLSS(Peer):
    """LightGBMLSS: boosted trees for the scale and the shape of one Weibull."""

    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        models = {leaves: _boost(training, inputs, leaves, ROUNDS[-1]) for leaves in LEAVES}
        return {
            (leaves, rounds): loss(partial(model, rounds=rounds), validation)
            for leaves, model in models.items()
            for rounds in ROUNDS
        }

    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model:
        return _boost(history, inputs, *settings)


def _boost(history: History, inputs: Inputs, leaves: int, rounds: int) -> Callable[..., WeibullMixture]:
    """A model that can also be asked after fewer `rounds`."""
    features = inputs.features(history)
    rows, model = Rows.of(history, features).only_finished(), library.LightGBMLSS(Weibull(response_fn="exp"))
    data = lightgbm.Dataset(rows.inputs, rows.time, weight=rows.weight)
    model.train(FIXED | {"num_leaves": leaves}, data, num_boost_round=rounds)

    def predict(listings: pd.DataFrame, rounds: int = rounds) -> WeibullMixture:
        raw = model.booster.predict(features(listings), raw_score=True, num_iteration=rounds) + model.start_values
        logs = dict(zip(model.dist.param_dict, raw.T, strict=True))
        return weibull(listings, np.exp(logs["concentration"]), logs["scale"])

    return predict
