"""Other people's models of a duration, given what ADAPT+ gets: theory's time, the covariates, and every auction.

Each peer is a pair of functions. `tune` chooses settings on the validation rows, and `fit` makes the model with them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn

from adapt_kedro.auctions.adapt.descriptions import describer
from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.records import History, theory_bids

Model = Callable[[pd.DataFrame], WeibullMixture]
Features = Callable[[pd.DataFrame], np.ndarray]


class Inputs(NamedTuple):
    embeddings: pd.DataFrame
    across_sites: bool
    """Whether the test is on another site, where only ratios of amounts mean the same."""

    def features(self, history: History, components: int = 16, commonest: int = 0) -> Features:
        """Standardised ratios; then the fee, the embedding, the covariates, and a flag for each commonest item."""
        seen = history.configurations
        describe = describer(seen, self.embeddings, components)
        items = pd.Series(history.total()).groupby(_items(seen)).sum().nlargest(commonest).index.to_numpy()

        def terms(listings: pd.DataFrame) -> np.ndarray:
            fee, increment = listings["bid_fee"], listings["bid_increment"]
            ratios = [np.log(theory_bids(listings)), increment / (fee + increment)]
            return np.column_stack(ratios if self.across_sites else [*ratios, np.log(fee), increment == 0])

        centre, spread = terms(seen).mean(0), terms(seen).std(0).clip(min=1e-9)

        def raw(listings: pd.DataFrame) -> np.ndarray:
            standard = (terms(listings) - centre) / spread * (spread > 1e-9)
            others = [] if self.across_sites else [describe(listings), _items(listings)[:, None] == items]
            return np.hstack([standard, *others])

        varied = raw(seen).std(0) > 1e-9
        return lambda listings: raw(listings)[:, varied]


class Rows(NamedTuple):
    inputs: np.ndarray
    duration: np.ndarray
    unit: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, history: History, features: Features) -> "Rows":
        """Weighted as in the score. Where configurations count equally, up to 16 durations stand for each one's."""
        row, duration, weight = history.row, history.duration, history.count
        if not history.by_auction:
            summary = MixtureLikelihood.of(history)
            row, at = np.nonzero(summary.weights.numpy() > 1e-6)
            duration, weight = summary.durations.numpy()[row, at], summary.weights.numpy()[row, at].astype(float)
        listings = history.configurations
        return cls(features(listings)[row], duration.astype(float), theory_bids(listings)[row], weight / weight.mean())

    @property
    def time(self) -> np.ndarray:
        return self.duration / self.unit


class Peer(NamedTuple):
    tune: Callable[[History, History, Inputs], tuple[Any, ...]]
    fit: Callable[..., Model]


def _items(listings: pd.DataFrame) -> np.ndarray:
    return (listings["product"] + " " + listings["retail_price"].astype(str)).to_numpy(str)


def _weibull(listings: pd.DataFrame, shape: np.ndarray, log_scale: np.ndarray) -> WeibullMixture:
    """From theory's time to bids."""
    fields = np.zeros(len(shape)), shape, log_scale + np.log(theory_bids(listings))
    return WeibullMixture(*torch.tensor(np.array(fields, float))[:, None])


def _loss(model: Model, history: History) -> float:
    return float(np.average(nll(model(history.configurations), history), weights=history.weights))


def fit_lifelines(history: History, inputs: Inputs, components: int, penalty: float) -> Model:
    from lifelines import WeibullAFTFitter

    features = inputs.features(history, components)
    rows = Rows.of(history, features)
    table = pd.DataFrame(rows.inputs).add_prefix("x").assign(time=rows.time, weight=rows.weight)
    fitter = WeibullAFTFitter(penalizer=penalty).fit(table, "time", ancillary=True, weights_col="weight")

    def predict(listings: pd.DataFrame) -> WeibullMixture:
        described = pd.DataFrame(features(listings)).add_prefix("x").assign(Intercept=1.0)
        log_shape, log_scale = (described.dot(fitter.params_[name]).to_numpy() for name in ("rho_", "lambda_"))
        return _weibull(listings, np.exp(log_shape), log_scale)

    return predict


def tune_lifelines(training: History, validation: History, inputs: Inputs) -> tuple[int, float]:
    from lifelines.exceptions import ConvergenceError

    def validated(settings: tuple[int, float]) -> float:
        try:
            return _loss(fit_lifelines(training, inputs, *settings), validation)
        except ConvergenceError:
            return np.inf

    return min([(8, 0.01), (16, 0.001), (32, 0.01)], key=validated)


def _ngboost(depth: int, rounds: int) -> Any:
    from ngboost import NGBRegressor
    from ngboost.distns import Weibull
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=60, random_state=0)
    return NGBRegressor(Weibull, Base=tree, n_estimators=rounds, learning_rate=0.08, verbose=False, random_state=0)


def fit_ngboost(history: History, inputs: Inputs, depth: int, rounds: int) -> Model:
    features = inputs.features(history)
    rows = Rows.of(history, features)
    model = _ngboost(depth, rounds).fit(rows.inputs, rows.time, sample_weight=rows.weight)

    def predict(listings: pd.DataFrame) -> WeibullMixture:
        parameters = model.pred_dist(features(listings)).params
        return _weibull(listings, parameters["shape"], np.log(parameters["scale"]))

    return predict


def tune_ngboost(training: History, validation: History, inputs: Inputs) -> tuple[int, int]:
    features, tried = inputs.features(training), {}
    rows, held = Rows.of(training, features), Rows.of(validation, features)
    for depth in (3, 5):
        model = _ngboost(depth, 400)
        model.fit(rows.inputs, rows.time, held.inputs, held.time, rows.weight, held.weight, early_stopping_rounds=15)
        tried[depth, model.best_val_loss_itr + 1] = min(model.evals_result["val"]["LOGSCORE"])
    return min(tried, key=tried.get)


def _lightgbmlss(history: History, inputs: Inputs, leaves: int, rounds: int) -> Callable[[int], Model]:
    """The model after any number of its rounds."""
    import lightgbm
    from lightgbmlss.distributions.Weibull import Weibull
    from lightgbmlss.model import LightGBMLSS

    features = inputs.features(history)
    rows, model = Rows.of(history, features), LightGBMLSS(Weibull(response_fn="exp"))
    settings = {"eta": 0.05, "num_leaves": leaves, "min_data_in_leaf": 60, "feature_fraction": 0.7}
    data = lightgbm.Dataset(rows.inputs, rows.time, weight=rows.weight)
    model.train(settings | {"num_threads": 1, "verbose": -1}, data, num_boost_round=rounds)

    def predict(listings: pd.DataFrame, used: int) -> WeibullMixture:
        raw = model.booster.predict(features(listings), raw_score=True, num_iteration=used) + model.start_values
        logs = dict(zip(model.dist.param_dict, raw.T, strict=True))
        return _weibull(listings, np.exp(logs["concentration"]), logs["scale"])

    return lambda used: lambda listings: predict(listings, used)


def fit_lightgbmlss(history: History, inputs: Inputs, leaves: int, rounds: int) -> Model:
    return _lightgbmlss(history, inputs, leaves, rounds)(rounds)


def tune_lightgbmlss(training: History, validation: History, inputs: Inputs) -> tuple[int, int]:
    rounds = (15, 30, 50, 75, 110, 160, 240)
    models = {leaves: _lightgbmlss(training, inputs, leaves, rounds[-1]) for leaves in (8, 24)}
    grid = [(leaves, used) for leaves in models for used in rounds]
    return min(grid, key=lambda pair: _loss(models[pair[0]](pair[1]), validation))


class MixtureNetwork(nn.Sequential):
    """Two layers of 96, and five Weibulls in theory's time."""

    WIDTH, COMPONENTS, BATCH, RATE, MEMBERS = 96, 5, 512, 5e-3, 4

    def __init__(self, features: int, seed: int) -> None:
        torch.manual_seed(seed)
        hidden = nn.Linear(features, self.WIDTH), nn.SiLU(), nn.Linear(self.WIDTH, self.WIDTH), nn.SiLU()
        super().__init__(*hidden, nn.Linear(self.WIDTH, 3 * self.COMPONENTS))

    def mixture(self, inputs: torch.Tensor, unit: torch.Tensor) -> WeibullMixture:
        logits, log_shape, log_scale = self(inputs).T.contiguous().chunk(3)
        start = torch.linspace(-2, 1, self.COMPONENTS)[:, None]
        return WeibullMixture(logits.log_softmax(0), log_shape.clamp(-2.5, 2.5).exp(), log_scale + start + unit.log())

    def loss(self, inputs: torch.Tensor, duration: torch.Tensor, unit: torch.Tensor, weight: torch.Tensor) -> Any:
        return -(self.mixture(inputs, unit).log_probability(duration).clamp(min=-69) * weight).mean()

    def fit(self, rows: list[torch.Tensor], epochs: int) -> "MixtureNetwork":
        optimiser = torch.optim.AdamW(self.parameters(), self.RATE, weight_decay=0.01, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
        for _ in range(epochs):
            for batch in torch.randperm(len(rows[0])).split(self.BATCH):
                optimiser.zero_grad()
                self.loss(*(column[batch] for column in rows)).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 2.0)
                optimiser.step()
            schedule.step()
        return self


def _tensors(*arrays: np.ndarray) -> list[torch.Tensor]:
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]


def fit_mixture_network(history: History, inputs: Inputs, commonest: int, epochs: int) -> Model:
    features = inputs.features(history, commonest=commonest)
    rows = _tensors(*Rows.of(history, features))
    members = [MixtureNetwork(rows[0].shape[1], seed).fit(rows, epochs) for seed in range(MixtureNetwork.MEMBERS)]

    @torch.no_grad()
    def predict(listings: pd.DataFrame) -> WeibullMixture:
        mixtures = (member.mixture(*_tensors(features(listings), theory_bids(listings))) for member in members)
        return WeibullMixture(*map(torch.cat, zip(*mixtures, strict=True))).double()

    return predict


def tune_mixture_network(training: History, validation: History, inputs: Inputs) -> tuple[int, int]:
    tried = {}
    for commonest in (0,) if inputs.across_sites else (0, 70):
        features = inputs.features(training, commonest=commonest)
        rows, held = (_tensors(*Rows.of(part, features)) for part in (training, validation))
        # It is trained for longer until that stops paying.
        last = np.inf
        for epochs in (5, 12, 30, 75, 180):
            tried[commonest, epochs] = MixtureNetwork(rows[0].shape[1], 0).fit(rows, epochs).loss(*held).item()
            if tried[commonest, epochs] > last:
                break
            last = tried[commonest, epochs]
    return min(tried, key=tried.get)


PEERS = {
    "lifelines": Peer(tune_lifelines, fit_lifelines),
    "NGBoost": Peer(tune_ngboost, fit_ngboost),
    "LightGBMLSS": Peer(tune_lightgbmlss, fit_lightgbmlss),
    "mixture network": Peer(tune_mixture_network, fit_mixture_network),
}
