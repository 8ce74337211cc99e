"""ADAPT+ on Bidoo's protocol `schedules`: each 1,000 later auctions are forecast from their own listings.

With `--validation`, the test period is left out, and the last 10,000 known rows stand in for it.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import cpu_seconds, load, show

from adapt_kedro import Forecaster, ForecasterSettings

KNOWN, SCHEDULE, COVARIATES = 39_618, 1000, ["timer", "shipping"]
ITEM = ["product", "retail_price"]
NO_SUPPLY = {"supply": {"elasticity": 0, "elasticity_spread": 0, "item_spread": 0}}


def schedules(history: pd.DataFrame, known: int = KNOWN) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The auctions before each schedule, and its own, with their `schedule` and their item's `supply_ratio`.

    That is its count + 1, over the geometric mean of that in the known rows' blocks, averaged by auctions.
    """
    block = (np.arange(len(history)) - known) // SCHEDULE
    counts = history.groupby([*ITEM, block])["duration"].transform("size")
    logs = np.log1p(counts)
    usual = logs.where(block < 0).groupby([history[name] for name in ITEM]).transform("mean")
    labelled = history.assign(schedule=block, supply_ratio=np.exp(logs - usual))
    for start in range(known, len(history), SCHEDULE):
        yield history[:start], labelled[start : start + SCHEDULE]


def scores(tested: pd.DataFrame) -> dict[str, float]:
    """`tested` holds the rows of all the schedules, with their forecast's `mean` and `log_pmf`."""
    grouped = tested.groupby([*ITEM, "schedule"])
    pairs = grouped[["duration", "mean"]].sum().assign(auctions=grouped.size(), ratio=grouped["supply_ratio"].first())
    large, some = pairs.query("auctions >= 20"), pairs.query("auctions >= 5")
    flooded, scarce = some.query("ratio > 1.5"), some.query("ratio < 2 / 3")
    return {
        "NLL": -tested["log_pmf"].mean(),
        "error of an item's total": (large["mean"] - large["duration"]).abs().sum() / large["duration"].sum(),
        "flooded: actual over forecast": flooded["duration"].sum() / flooded["mean"].sum(),
        "scarce": scarce["duration"].sum() / scarce["mean"].sum(),
    }


def run(history: pd.DataFrame, embeddings: pd.DataFrame, known: int, refit: bool, **settings: Any) -> dict[str, float]:
    model, tested = Forecaster(covariates=COVARIATES, settings=ForecasterSettings(**settings)), []
    for past, schedule in schedules(history, known):
        if refit or not tested:
            seconds, _ = cpu_seconds(model.fit, past, embeddings)
        forecast = model.predict(schedule.drop(columns=["duration", "sequence"]), embeddings, days=7)
        tested.append(schedule.assign(mean=forecast.mean(), log_pmf=forecast.log_pmf(schedule["duration"])))
    return scores(pd.concat(tested)) | {"CPU seconds a fit": seconds}


def main() -> None:
    data, validation = load("bidoo"), "--validation" in sys.argv
    history, known = (data.history()[:KNOWN], KNOWN - 10_000) if validation else (data.history(), KNOWN)
    variants: dict[str, tuple[bool, dict[str, Any]]] = {
        "fitted once": (False, {}),
        "fitted once, without supply": (False, NO_SUPPLY),
        "refitted": (True, {}),
        "refitted, without drift": (True, {"drift": None}),
    }
    table = {name: run(history, data.embeddings, known, refit, **own) for name, (refit, own) in variants.items()}
    rows = "the last 10,000 known rows" if validation else "the test period"
    show(f"Schedules of 1,000 auctions. Data: Bidoo, {rows}", pd.DataFrame(table).T, 4)


if __name__ == "__main__":
    main()
