"""ADAPT+ beside its peers, on the same rows of both real sites: `python benchmarks/peers.py --help`.

On every split, each peer chooses its settings on the validation rows and is then refitted on all the known rows, which
are those that ADAPT+ gets. `fit` is the CPU time of that last fit, and `tuning` that of the choice before it.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import cpu_seconds, load, show
from joblib import Memory
from peer_models import PEERS, Inputs

from adapt_kedro import Forecaster
from adapt_kedro.auctions.experiments.comparison import summarise
from adapt_kedro.auctions.experiments.methods import FORECASTER
from adapt_kedro.auctions.experiments.network_stage import hazards_of
from adapt_kedro.auctions.experiments.score_stage import PERIOD_SCORES, score_side
from adapt_kedro.auctions.experiments.splits import Side, Split
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.experiments.timing import cutoff_of
from adapt_kedro.auctions.records import History, covariates_of, sites_of
from adapt_kedro.auctions.reports.look import GREY, PURPLE
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.pages.figures import panels, png

# Each protocol's source, number of seeds, and name in the figure. The paper's two shifts are left out of the figure.
PROTOCOLS = {
    "time": ("bidoo", 1, "Bidoo: later auctions"),
    "swoopo_to_bidoo": ("real", 1, "Bidoo, from Swoopo alone"),
    "bidoo_to_swoopo": ("real", 1, "Swoopo, from Bidoo alone"),
    "unseen_product": ("swoopo", 1, "Swoopo: unseen products"),
    "unseen_increment": ("swoopo", 1, "Swoopo: unseen increments"),
    "unseen_fee": ("swoopo", 1, "Swoopo: unseen fees"),
    "lowest_increment": ("swoopo", 1, "Swoopo: the lowest increment"),
    "lowest_fee": ("swoopo", 1, "Swoopo: the lowest fee"),
    "random": ("swoopo", 8, None),
    "increment_shift": ("swoopo", 1, None),
    "fee_shift": ("swoopo", 1, None),
}


def validation_parts(split: Split) -> tuple[History, History]:
    """To forecast later auctions, a peer is tuned on the latest known ones, and otherwise on unseen configurations."""
    if split.protocol != "time":
        return split.training, split.validation
    configurations, auctions = split.known.configurations.reset_index(), split.past.auctions
    rows = configurations[["configuration"]].assign(**cutoff_of(auctions))
    return tuple(Side.of(rows, configurations, auctions, later).tally for later in (False, True))


def measure(method: str, split: Split, embeddings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    warnings.simplefilter("ignore")
    known, tested, tuning, fit = split.known.configurations, split.test.configurations, 0.0, 0.0
    if method == "GT1":
        distribution = Equilibrium(Stakes.of(tested), GAMES["GT1"].bidders(len(tested)))
    elif method == FORECASTER:
        fit, model = cpu_seconds(Forecaster(covariates=covariates_of(known)).fit, split.past.history(), embeddings)
        distribution = hazards_of(model, tested, embeddings)
    else:
        inputs = Inputs(embeddings, across_sites=not sites_of(tested).isin(sites_of(known)).all())
        tuning, settings = cpu_seconds(PEERS[method].tune, *validation_parts(split), inputs)
        fit, predict = cpu_seconds(PEERS[method].fit, split.known, inputs, *settings)
        distribution = predict(tested)
    by_configuration, by_period = (split.label(table, method) for table in score_side(distribution, split.future))
    return by_configuration.assign(fit=fit, tuning=tuning), by_period


def run(protocol: str, method: str, workers: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    source, seeds, _ = PROTOCOLS[protocol]
    data = load(source)
    tasks = [(method, split, data.embeddings) for split in data.splits(protocol, seeds)]
    tables = parallel_map(measure, tasks, Compute(workers=workers), f"{protocol}, {method}")
    return joined(each[0] for each in tables), joined((each[1] for each in tables), PERIOD_SCORES)


def draw(summary: pd.DataFrame, path: Path) -> None:
    shown = {protocol: name for protocol, (*_, name) in PROTOCOLS.items() if name}
    ours = summary[(summary["method"] == FORECASTER) & summary["protocol"].isin(shown)]
    figure, (panel,) = panels("ADAPT+ against the best of its peers", "Swoopo and Bidoo, real auctions", height=4.2)
    position, blank = np.arange(len(ours)), {"color": "white", "pad": 0}
    panel.errorbar(ours["lead"], position, xerr=ours["lead_high"] - ours["lead"], fmt="o", color=PURPLE, capsize=3)
    for at, row in enumerate(ours.itertuples()):
        label = f"{row.nll:.3f} against {row.nll + row.lead:.3f} ({row.rival})"
        panel.annotate(label, (row.lead, at), (0, 7), textcoords="offset points", ha="center", fontsize=8, bbox=blank)
    panel.axvline(0, color=GREY, zorder=0)
    panel.set_yticks(position, ours["protocol"].map(shown))
    panel.set(
        ylim=(len(ours) - 0.5, -0.8), xlabel="lead in NLL, nats, with its 95% interval (right of 0: ADAPT+ is better)"
    )
    panel.margins(x=0.15)
    path.write_bytes(png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protocols", nargs="+", choices=PROTOCOLS, default=list(PROTOCOLS))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--workers", type=int)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results; empty it if they change")
    parser.add_argument("--figure", type=Path, help="where to draw the README's figure")
    options = parser.parse_args()
    cached, summaries = Memory(options.cache, verbose=0).cache(run, ignore=["workers"]), []
    for protocol in options.protocols:
        runs = [
            partial(cached if name in PEERS else run, protocol, name) for name in ("GT1", *options.peers, FORECASTER)
        ]
        by_configuration, by_period = zip(*(each(options.workers) for each in runs), strict=True)
        scores, data = joined(by_configuration), load(PROTOCOLS[protocol][0])
        summaries.append(summarise(data.records.configurations, scores, joined(by_period, PERIOD_SCORES)))
        seconds = scores.groupby(["method", "seed"])[["fit", "tuning"]].first().groupby("method").mean()
        table = summaries[-1].set_index("method")[["nll", "bids_ratio", "lead", "lead_low", "lead_high"]]
        show(f"{protocol}. Data: {data.name}", table.join(seconds))
    if options.figure:
        draw(pd.concat(summaries), options.figure)


if __name__ == "__main__":
    main()
