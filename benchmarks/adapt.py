"""The time of the paper's method on Swoopo, and of the likelihood that it fits with."""

import numpy as np
import pandas as pd
from common import cpu_seconds, load, show

from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.settings import InferNetSettings, MdnSettings
from adapt_kedro.auctions.experiments.game_stage import infer_split, solve_games
from adapt_kedro.auctions.experiments.methods import Experiment
from adapt_kedro.auctions.experiments.network_stage import fit_split_networks
from adapt_kedro.auctions.experiments.score_stage import measure_split, score_side
from adapt_kedro.auctions.experiments.splits import Split
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium
from adapt_kedro.auctions.theory.parameters import Bidders
from adapt_kedro.learning.threads import one_thread


def one_seed_of_adapt(split: Split, embeddings: pd.DataFrame) -> pd.DataFrame:
    parameters = infer_split(split, ["GT1", "GT2"], embeddings, InferNetSettings())
    distributions = solve_games(split.configurations.reset_index(), parameters)
    experiment = Experiment(protocols=["random"], methods=["ADAPT"], theory_time=False)
    mixtures = fit_split_networks(split, experiment, embeddings, distributions, MdnSettings())
    measure_split(score_side, split.future, ("GT1", "GT2", "ADAPT"), parameters, mixtures)
    return parameters


def main() -> None:
    data, rows = load("swoopo"), {}
    split = data.splits("random", 1)[0]
    with one_thread():
        rows["one seed of ADAPT, embeddings to scores"], parameters = cpu_seconds(
            one_seed_of_adapt, split, data.embeddings
        )
        everything = History.from_tables(*data.records[:2])
        bidders = Bidders.from_table(parameters[parameters["method"] == "GT2"].sort_values("configuration"))
        likelihood = GameLikelihood.of(everything)
        rows["one GT2 likelihood, as in fitting"] = np.median(
            [cpu_seconds(likelihood.nll, bidders)[0] for _ in range(20)]
        )
        rows["one GT2 likelihood, exact"], exact = cpu_seconds(
            Equilibrium(likelihood.terms, bidders).log_likelihood, everything
        )
    show(f"CPU seconds on one thread, given embeddings. Data: {data.name}", pd.Series(rows), 4)
    error = np.abs(likelihood.nll(bidders).numpy() + everything.average(np.where(np.isfinite(exact), exact, 0)))
    print(f"The fitting likelihood's error, nats a configuration: mean {error.mean():.5f}, largest {error.max():.4f}")


if __name__ == "__main__":
    main()
