"""What each ingredient of ADAPT+ earns: the rise in NLL without it, on validation rows. `python benchmarks/ablation.py`

The random column uses that protocol's validation rows. The others repeat their protocol inside the training and
validation rows of the first unseen_product fold. "10 known" fits on ten of those configurations.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import load, show

from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.forecaster import evidence, kernels, learning, predictor, shape_network, support
from adapt_kedro.auctions.forecaster.populations import population_predictors
from adapt_kedro.auctions.records import History

Pairs = list[tuple[History, History]]


def without_terms(*factors: str) -> tuple[object, str, object]:
    return predictor, "TERMS", {term: value for term, value in kernels.TERMS.items() if not set(factors) & set(term)}


ABLATIONS = {
    "theory's scale": [(support.Amounts, "log_theory", property(lambda amounts: np.full(len(amounts.fee), 5.0)))],
    "the Gaussian process": [(predictor, "TERMS", {("constant",): 0.1, ("listing",): 0.2})],
    "all text": [without_terms("meaning", "words")],
    "the embedding": [without_terms("meaning")],
    "shared words": [without_terms("words")],
    "the rule's terms": [without_terms("fee", "pace", "pace_trend", "rule")],
    "shape hints": [(evidence, "_shape_hints", lambda history, theory: (0 * theory, 0 * theory))],
    "the shape network": [(predictor, "LEARNING_RATE", 1e-9)],
    "all but one Weibull": [(shape_network, "START", ((0.0,), (0.1,), (0.0,)))],
    "integrating over doubt": [(shape_network, "NODES", 1), (shape_network, "SMOOTHING", 0.0)],
    "widening outside the history": [(support, "WIDENING", 0.0)],
    "simulated bidders": [(learning, "SMALL_HISTORY", 0)],
}


def validation_sets() -> dict[str, Pairs]:
    data = load("swoopo")
    configurations, auctions = data.records[:2]
    known = data.splits("unseen_product")[0].known
    inner = configurations[configurations["configuration"].isin(known.configurations.index)]
    sets = {"random": [(split.training, split.validation) for split in data.splits("random", 3)]}
    for protocol in ("unseen_product", "unseen_increment", "unseen_fee"):
        splits = build_splits(assign_roles([protocol], inner, auctions, 1)[0], configurations, auctions)
        sets[protocol] = [(split.known, split.test) for split in splits]
    orders = (np.random.default_rng(draw).permutation(len(known)) for draw in range(8))
    return sets | {"10 known": [(known.take(order[:10]), known.take(order[10:310])) for order in orders]}


def score(pairs: Pairs) -> float:
    embeddings = load("swoopo").embeddings
    forecasts = (learning.learn(known, embeddings, 0).predict(held.configurations, embeddings) for known, held in pairs)
    return np.concatenate([nll(forecast, held) for forecast, (_, held) in zip(forecasts, pairs, strict=True)]).mean()


def main() -> None:
    sets, rows = validation_sets(), {}
    for name, changes in {"nothing": [], **ABLATIONS}.items():
        population_predictors.cache_clear()
        with ExitStack() as patches:
            for change in changes:
                patches.enter_context(patch.object(*change))
            rows[name] = {column: score(pairs) for column, pairs in sets.items()}
    table = pd.DataFrame(rows).T
    show(f"Validation NLL of ADAPT+. Data: {load('swoopo').name}", table.iloc[:1], 4)
    show("Its rise without each ingredient", table.iloc[1:] - table.iloc[0], 4)


if __name__ == "__main__":
    main()
