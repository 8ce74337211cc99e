"""The paper's method on Swoopo: its score on unseen products, its time, and that of the likelihood it fits with."""

import tempfile

import numpy as np
import pandas as pd
from common import Data, cpu_seconds, load, show

from adapt_kedro import Adapt
from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.experiments.scores import LOG_FLOOR
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium
from adapt_kedro.auctions.theory.parameters import Bidders
from adapt_kedro.learning.threads import one_thread


def unseen_products(data: Data) -> tuple[pd.DataFrame, Adapt]:
    """The model is given no embeddings, so it meets a test product only when it is asked about it."""
    rows = []
    for split in data.splits("unseen_product"):
        tested = split.future.history()
        fit, model = cpu_seconds(Adapt(seed=split.seed).fit, split.past.history())
        predict, forecast = cpu_seconds(model.predict, tested)
        found = forecast.log_pmf(tested["duration"])
        with tempfile.TemporaryDirectory() as folder:
            model.save(folder)
            reloaded = Adapt.load(folder).predict(tested).log_pmf(tested["duration"])
        losses = pd.Series(-found.clip(min=LOG_FLOOR)).groupby(split.future.auctions["configuration"].to_numpy()).mean()
        rows.append((len(losses), losses.mean(), fit, predict, np.array_equal(found, reloaded)))
    return pd.DataFrame(rows, columns=["configurations", "nll", "CPU s to fit", "to predict", "reloads alike"]), model


@one_thread()
def likelihoods(data: Data, model: Adapt) -> None:
    everything, seconds = History.from_tables(*data.records[:2]), {}
    bidders, likelihood = Bidders.from_table(model.bidders(everything.configurations)), GameLikelihood.of(everything)
    seconds["as in fitting"] = np.median([cpu_seconds(likelihood.nll, bidders)[0] for _ in range(20)])
    seconds["exact"], exact = cpu_seconds(Equilibrium(likelihood.terms, bidders).log_likelihood, everything)
    show("CPU seconds for one GT2 likelihood of every auction", pd.Series(seconds), 4)
    error = np.abs(likelihood.nll(bidders).numpy() + everything.average(np.where(np.isfinite(exact), exact, 0)))
    print(f"The fitting likelihood's error, nats a configuration: mean {error.mean():.5f}, largest {error.max():.4f}")


def main() -> None:
    data = load("swoopo")
    folds, model = unseen_products(data)
    show(f"Adapt on each fold of unseen_product. Data: {data.name}", folds)
    print(f"NLL over all folds: {np.average(folds['nll'], weights=folds['configurations']):.3f}")
    likelihoods(data, model)


if __name__ == "__main__":
    main()
