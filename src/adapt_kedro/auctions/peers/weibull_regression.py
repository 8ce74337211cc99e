"""The peer from lifelines."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from lifelines import WeibullAFTFitter
from lifelines.exceptions import ConvergenceError

from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.peers.inputs import Inputs, Rows
from adapt_kedro.auctions.peers.peer import Model, Peer, Settings, loss, weibull
from adapt_kedro.auctions.records import History

COMPONENTS_AND_PENALTIES = [(8, 0.01), (16, 0.001), (32, 0.01)]


class WeibullRegression(Peer):
    """lifelines' Weibull regression, with a scale and a shape that are log-linear in the inputs."""

    def try_settings(self, training: History, validation: History, inputs: Inputs) -> dict[Settings, float]:
        tried: dict[Settings, float] = dict.fromkeys(COMPONENTS_AND_PENALTIES, np.inf)
        for settings in tried:
            with suppress(ConvergenceError):
                tried[settings] = loss(self.train(training, inputs, settings), validation)
        return tried

    def train(self, history: History, inputs: Inputs, settings: Settings) -> Model:
        components, penalty = settings
        features = inputs.features(history, components)
        rows = Rows.of(history, features)
        table = pd.DataFrame(rows.inputs).add_prefix("x").assign(time=rows.time, ended=rows.finished, w=rows.weight)
        # It warns about its standard errors, which are not used.
        with warnings.catch_warnings(action="ignore"):
            fitter = WeibullAFTFitter(penalizer=penalty).fit(table, "time", "ended", ancillary=True, weights_col="w")

        def predict(listings: pd.DataFrame) -> WeibullMixture:
            described = pd.DataFrame(features(listings)).add_prefix("x").assign(Intercept=1.0)
            log_shape, log_scale = (described.dot(fitter.params_[name]).to_numpy() for name in ("rho_", "lambda_"))
            return weibull(listings, np.exp(log_shape), log_scale)

        return predict
