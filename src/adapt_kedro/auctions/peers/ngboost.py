"""The peer from NGBoost. Its Weibull takes no censored rows, so it learns from the finished auctions."""

import numpy as np
import pandas as pd
from ngboost import NGBRegressor
from ngboost.distns import Weibull
from sklearn.tree import DecisionTreeRegressor

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.peers.inputs import Inputs, Rows
from adapt_kedro.auctions.peers.peer import Model, Peer, Settings, weibull
from adapt_kedro.auctions.records import History

DEPTHS, MOST_ROUNDS, PATIENCE = (3, 5), 400, 15


class NGBoost(Peer):
    """NGBoost: trees that follow the natural gradient of one Weibull's likelihood."""

    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        features = inputs.features(training)
        rows, held = (Rows.of(part, features).only_finished() for part in (training, validation))
        tried: dict[Settings, float] = {}
        for depth in DEPTHS:
            model = _regressor(depth, MOST_ROUNDS)
            model.fit(
                rows.inputs, rows.time, held.inputs, held.time, rows.weight, held.weight, early_stopping_rounds=PATIENCE
            )
            tried[depth, model.best_val_loss_itr + 1] = min(model.evals_result["val"]["LOGSCORE"])
        return tried

    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model:
        features = inputs.features(history)
        rows = Rows.of(history, features).only_finished()
        model = _regressor(*settings).fit(rows.inputs, rows.time, sample_weight=rows.weight)

        def predict(listings: pd.DataFrame) -> WeibullMixture:
            parameters = model.pred_dist(features(listings)).params
            return weibull(listings, parameters["shape"], np.log(parameters["scale"]))

        return predict


def _regressor(depth: int, rounds: int) -> NGBRegressor:
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=60, random_state=0)
    return NGBRegressor(Weibull, Base=tree, n_estimators=rounds, learning_rate=0.08, verbose=False, random_state=0)
