"""What each part of ADAPT+ earns: the rise in NLL without it, on validation rows of both real sites."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import load, show

from adapt_kedro import Forecaster, ForecasterSettings
from adapt_kedro.auctions.forecaster.settings import TERMS
from adapt_kedro.auctions.records import CONFIGURATION

Trial = tuple[pd.DataFrame, pd.DataFrame]


def without(*factors: str) -> dict[str, tuple]:
    return {"terms": tuple(term for term in TERMS if not set(factors) & set(term.factors))}


PARTS = {
    "the shape": {"shape_functions": 0},
    "all but 3 shape functions": {"shape_functions": 3},
    "learned variances": {"learning_steps": 0},
    "simulated bidders": {"simulated_bidders": False},
    "the embedding": without("meaning"),
    "shared words": without("words"),
    "both of those": without("meaning", "words"),
    "the item's own terms": without("product"),
    "the rule's terms": without("fee", "pace", "rule"),
    "covariates": without("covariate"),
    "drift": {"drift": None},
}


def trials() -> Iterator[tuple[str, str, list[Trial]]]:
    """Swoopo without the first test fold of `unseen_product`, and Bidoo without its test period."""
    swoopo = load("swoopo").history()
    tested = load("swoopo").splits("unseen_product")[0].test.configurations["product"]
    swoopo = swoopo[~swoopo["product"].isin(tested)]
    product, names = pd.factorize(swoopo["product"])
    order = [np.random.default_rng(seed).permutation(len(names))[product] for seed in range(8)]
    yield "Swoopo, new products", "swoopo", [(swoopo[order[0] % 3 != k], swoopo[order[0] % 3 == k]) for k in range(3)]
    fee = swoopo["bid_fee"]
    yield "Swoopo, new fee", "swoopo", [(swoopo[fee != value], swoopo[fee == value]) for value in fee.unique()]
    yield "Swoopo, 10 products known", "swoopo", [(swoopo[rank < 10], swoopo[rank > 400]) for rank in order]
    bidoo = load("bidoo").history()
    cut, end = int(0.64 * len(bidoo)), int(0.8 * len(bidoo))
    yield "Bidoo, later auctions", "bidoo", [(bidoo[:cut], bidoo[cut:end])]
    yield "Bidoo, 300 known", "bidoo", [(bidoo[cut - 300 * (k + 1) : cut - 300 * k], bidoo[cut:end]) for k in range(8)]


def nll(source: str, trial: Trial, settings: dict) -> float:
    (known, later), embeddings = trial, load(source).embeddings
    covariates = ["timer", "shipping"] if source == "bidoo" else []
    model = Forecaster(covariates=covariates, settings=ForecasterSettings(**settings)).fit(known, embeddings)
    losses = later.assign(loss=-model.predict(later.assign(quantity=0), embeddings).log_pmf(later["duration"]))
    return (losses if source == "bidoo" else losses.groupby(CONFIGURATION)[["loss"]].mean())["loss"].mean()


def main() -> None:
    columns = {}
    for name, source, splits in trials():
        whole, *others = (
            np.mean([nll(source, trial, settings) for trial in splits]) for settings in [{}, *PARTS.values()]
        )
        columns[name] = np.subtract(others, whole)
    show("The rise in validation NLL without each part. Data: real auctions", pd.DataFrame(columns, list(PARTS)))


if __name__ == "__main__":
    main()
