"""ADAPT+ beside lifelines and NGBoost, on the same rows: `python benchmarks/peers.py [protocol ...]`.

On every split, each peer chooses its settings on the validation rows and is then refitted on training and validation
rows together, which are the rows that ADAPT+ gets. `seconds` is the CPU time of that last fit alone.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from adapt_kedro.auctions.forecaster.learning import learn
from common import cpu_seconds, load, show
from lifelines import WeibullAFTFitter
from lifelines.exceptions import ConvergenceError
from ngboost import NGBRegressor
from ngboost.distns import Weibull
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from adapt_kedro import Forecaster
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.scores import nll, pool
from adapt_kedro.auctions.experiments.splits import Split
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.projection import Projection

# The source, the protocol and the number of seeds.
RUNS = [
    ("swoopo", "random", 8),
    ("swoopo", "unseen_product", 1),
    ("swoopo", "unseen_increment", 1),
    ("swoopo", "unseen_fee", 1),
    *((source, shift, 2) for source in ("swoopo", "synthetic") for shift in ("increment_shift", "fee_shift")),
]
# Embedding components and penalty; embedding components and tree depth.
LIFELINES_GRID = [(0, 0.01), (16, 0.001), (32, 0.01)]
NGBOOST_GRID = [(16, 3), (16, 5)]
Model = Callable[[pd.DataFrame], WeibullMixture]


def features(training: History, embeddings: pd.DataFrame, components: int) -> Callable[[pd.DataFrame], pd.DataFrame]:
    reduce = Projection.principal(embeddings.loc[training.configurations["product"]].to_numpy(), components)

    def raw(listings: pd.DataFrame) -> np.ndarray:
        increment = listings["bid_increment"]
        logs = np.log([listings["retail_price"], listings["bid_fee"], increment.where(increment > 0, 0.01)])
        return np.column_stack([*logs, increment == 0, reduce(embeddings.loc[listings["product"]].to_numpy())])

    varied = raw(training.configurations).std(0) > 1e-9
    return lambda listings: pd.DataFrame(raw(listings)[:, varied]).add_prefix("x")


def sample(history: History, most: int) -> tuple[np.ndarray, np.ndarray]:
    """`most` auctions of each configuration, at even quantiles, so that each counts equally, as in the score."""
    levels = (np.arange(len(history))[:, None] + (np.arange(most) + 0.5) / most).ravel()
    entry = np.searchsorted(history.share.cumsum(), levels)
    return history.row[entry], history.duration[entry].astype(float)


def weibull(shape: np.ndarray, log_scale: np.ndarray) -> WeibullMixture:
    return WeibullMixture(*torch.tensor(np.array([np.zeros(len(shape)), shape, log_scale]))[:, None])


def fit_lifelines(history: History, embeddings: pd.DataFrame, components: int, penalty: float) -> Model:
    describe, (row, duration) = features(history, embeddings, components), sample(history, 16)
    table = describe(history.configurations).iloc[row].reset_index(drop=True).assign(duration=duration)
    fitter = WeibullAFTFitter(penalizer=penalty).fit(table, "duration", ancillary=True)

    def predict(listings: pd.DataFrame) -> WeibullMixture:
        inputs = describe(listings).assign(Intercept=1.0)
        log_shape, log_scale = (inputs.dot(fitter.params_[name]).to_numpy() for name in ("rho_", "lambda_"))
        return weibull(np.exp(log_shape), log_scale)

    return predict


def booster(depth: int, rounds: int) -> NGBRegressor:
    tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=60, random_state=0)
    return NGBRegressor(Weibull, Base=tree, n_estimators=rounds, learning_rate=0.08, verbose=False, random_state=0)


def fit_ngboost(
    history: History, embeddings: pd.DataFrame, components: int, depth: int, rounds: int, stop_on: History | None = None
) -> tuple[Model, int]:
    describe = features(history, embeddings, components)

    def rows(part: History) -> tuple[np.ndarray, np.ndarray]:
        row, duration = sample(part, 12)
        return describe(part.configurations).to_numpy()[row], duration

    model = booster(depth, rounds)
    if stop_on is None:
        model.fit(*rows(history))
    else:
        model.fit(*rows(history), *rows(stop_on), early_stopping_rounds=15)
        rounds = model.best_val_loss_itr + 1

    def predict(listings: pd.DataFrame) -> WeibullMixture:
        parameters = model.pred_dist(describe(listings).to_numpy(), max_iter=rounds).params
        return weibull(parameters["shape"], np.log(parameters["scale"]))

    return predict, rounds


def loss(model: Model, history: History) -> float:
    return float(nll(model(history.configurations), history).mean())


def tuned_lifelines(split: Split, embeddings: pd.DataFrame) -> tuple[float, Model]:
    def validated(settings: tuple[int, float]) -> float:
        try:
            return loss(fit_lifelines(split.training, embeddings, *settings), split.validation)
        except ConvergenceError:
            return np.inf

    return cpu_seconds(fit_lifelines, split.known, embeddings, *min(LIFELINES_GRID, key=validated))


def tuned_ngboost(split: Split, embeddings: pd.DataFrame) -> tuple[float, Model]:
    tried = {pair: fit_ngboost(split.training, embeddings, *pair, 400, split.validation) for pair in NGBOOST_GRID}
    best = min(tried, key=lambda pair: loss(tried[pair][0], split.validation))
    seconds, (model, _) = cpu_seconds(fit_ngboost, split.known, embeddings, *best, tried[best][1])
    return seconds, model


def ours(split: Split, embeddings: pd.DataFrame) -> tuple[float, Model]:
    seconds, stack = cpu_seconds(learn, split.known, embeddings, split.seed)
    return seconds, lambda listings: stack.predict(listings, embeddings)


def compare(split: Split, embeddings: pd.DataFrame) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    rows = []
    for method, fit in {"lifelines": tuned_lifelines, "NGBoost": tuned_ngboost, "ADAPT+": ours}.items():
        seconds, model = fit(split, embeddings)
        rows.append((split.data, split.protocol, method, len(split.test), loss(model, split.test), seconds))
    return pd.DataFrame(rows, columns=["data", "protocol", "method", "configurations", "nll", "seconds"])


def ten_configurations() -> None:
    warnings.simplefilter("ignore")
    data, rows = load("swoopo"), []
    everything = History.from_records(data.history().drop(columns="configuration"))
    for draw in range(8):
        order = np.random.default_rng(draw).permutation(len(everything))
        known, rest = everything.take(order[:10]), everything.take(order[10:])
        game = Equilibrium(Stakes.of(rest.configurations), GAMES["GT1"].bidders(len(rest)))
        row = {
            "GT1": nll(game, rest).mean(),
            "ADAPT+": nll(
                learn(known, data.embeddings, draw).predict(rest.configurations, data.embeddings), rest
            ).mean(),
        }
        # Ten configurations leave nothing to tune on, so each of the peer's settings is shown.
        for settings in [(0, 0.01), (0, 0.1), (0, 1.0), (4, 0.1)]:
            row[f"lifelines {settings}"] = loss(fit_lifelines(known, data.embeddings, *settings), rest)
        rows.append(row)
    show(f"NLL with 10 configurations as the only history, over 8 draws. Data: {data.name}", pd.DataFrame(rows).mean())


def same_rows() -> None:
    data = load("swoopo")
    history = data.history()
    everything = History.from_records(history.drop(columns="configuration"))
    inputs = features(everything, data.embeddings, 16)(history).to_numpy()
    with threadpool_limits(1):
        seconds = {
            "NGBoost, 50 rounds of depth 3": cpu_seconds(booster(3, 50).fit, inputs, history["duration"])[0],
            "ADAPT+": cpu_seconds(Forecaster().fit, history, data.embeddings)[0],
        }
    show(f"CPU seconds to fit on all {len(history):,} auctions. Data: {data.name}", pd.Series(seconds))


def main() -> None:
    ten_configurations()
    same_rows()
    for source, protocol, seeds in RUNS:
        if protocol in (sys.argv[1:] or [protocol]):
            data = load(source)
            tasks = [(split, data.embeddings) for split in data.splits(protocol, seeds)]
            scores = pd.concat(parallel_map(compare, tasks, Compute(), protocol), ignore_index=True)
            show(f"{protocol}. Data: {data.name}", pool(scores, ["method"], ["nll", "seconds"]).set_index("method"))


if __name__ == "__main__":
    main()
