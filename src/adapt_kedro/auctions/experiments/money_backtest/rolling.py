"""Each model forecasts each stretch of a history from the auctions before it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.recent_average import recent_average
from adapt_kedro.auctions.embeddings import embed, embeddings_from_table, join_embeddings
from adapt_kedro.auctions.experiments.money_backtest.asking import Estimator, Function, ask, fit_and_forecast
from adapt_kedro.auctions.experiments.money_backtest.running import completed_durations
from adapt_kedro.auctions.experiments.money_backtest.scores import BASELINE, OURS, by_item, by_stretch, summarise
from adapt_kedro.auctions.experiments.money_backtest.stretches import (
    FEWEST_KNOWN,
    Rolling,
    Timeline,
    stretch_of,
    timeline,
)
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import check_auctions
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.auctions.revenue import LEVELS, mean_revenue, revenue_of
from adapt_kedro.errors import InputError
from adapt_kedro.learning.parallel import Compute, parallel_map


class TooShortError(InputError):
    """The history has too few finished auctions to hold any back."""


class MoneyBacktest(NamedTuple):
    """For each method: a row in all, a row a stretch, a row an item and a row an auction."""

    summary: pd.DataFrame
    stretches: pd.DataFrame
    items: pd.DataFrame
    forecasts: pd.DataFrame


def backtest_revenue(
    history: pd.DataFrame,
    models: Mapping[str, Estimator | Function] | None = None,
    *,
    covariates: Sequence[str] = (),
    rolling: Rolling | None = None,
    embeddings: pd.DataFrame | None = None,
    compute: Compute | None = None,
) -> MoneyBacktest:
    """Scores ADAPT+, each item's last-50 average and further `models` on the same stretches of `history`.

    A model has `fit` and `predict`, as a `Forecaster` and an `Adapt` do, and a copy of it is fitted for each stretch.
    Or it is a function of `past` auctions and `listings` that returns a table of bids, a row a listing, with the
    columns `mean`, `p10`, `p50` and `p90`; or just the means. A stretch is all that the site ran in its time.
    A model named "ADAPT+" takes the default one's place.
    """
    names = [covariates] if isinstance(covariates, str) else list(covariates)
    methods: dict[str, Estimator | Function] = {
        OURS: Forecaster(covariates=names),
        BASELINE: recent_average,
        **(models or {}),
    }
    line = timeline(_each_once(history, names), rolling or Rolling())
    if not len(line.starts):
        raise TooShortError(
            f"A backtest needs more than {FEWEST_KNOWN} finished auctions, and the history has "
            f"{line.auctions['finished'].sum()}."
        )
    actual, forecasts, ranges = _actual(line), [], []
    for name, model in methods.items():
        if isinstance(model, Estimator):
            bids, totals = _roll(name, model, line, embeddings, compute)
            ranges.append(totals.assign(method=name))
        else:
            bids = pd.concat([ask(name, model, past, listings) for past, listings in line.rounds()])
        revenue = {f"revenue_{level}": revenue_of(actual, bids[level]) for level in LEVELS}
        mean = mean_revenue(actual, bids["mean"].to_numpy(), bids["sold"].to_numpy())
        forecasts.append(actual.assign(revenue_mean=mean, **revenue))
    table = pd.concat(forecasts, keys=methods, names=["method"]).reset_index("method").reset_index(drop=True)
    none = pd.DataFrame({"method": OURS, "stretch": [0], "revenue_p10": np.nan, "revenue_p90": np.nan})
    stretches = by_stretch(table, pd.concat(ranges) if ranges else none)
    summary = summarise(table, stretches).assign(order=line.order, left_out=line.left_out)
    return MoneyBacktest(summary, stretches, by_item(table), table)


def _each_once(history: pd.DataFrame, covariates: list[str]) -> pd.DataFrame:
    """As the Forecaster counts them. An auction that is listed twice would otherwise be tested on itself."""
    checked = check_auctions(history, "history", covariates)
    records = Ledger.empty(covariates).extended(checked, "history").to_records().drop(columns="batch")
    return records.astype({"duration": np.int64})


def _actual(line: Timeline) -> pd.DataFrame:
    tested = line.tested
    table = tested.filter(["auction_id", "date", *CONFIGURATION, "income_per_bid", "finished"])
    table.insert(0, "stretch", stretch_of(tested.index, line.starts))
    table.insert(1, "auction", tested.index + 1)
    if (line.auctions["site"] != "").any():
        table.insert(2, "site", tested["site"])
    return table.assign(
        revenue_so_far=revenue_of(tested, tested["duration"]),
        revenue=revenue_of(tested, completed_durations(line.auctions)[tested.index]),
    )


def _roll(
    name: str, model: Estimator, line: Timeline, given: pd.DataFrame | None, compute: Compute | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each tested auction's bids, and the range of each stretch's revenue if the model has one."""
    embeddings = given
    if encoder := getattr(model, "encoder", None):
        known = None if given is None else join_embeddings([embeddings_from_table(given)], str(encoder))
        embeddings = embed(line.auctions["product"], str(encoder), known)
    tasks = [(name, model, past, line.schedules(listings), embeddings) for past, listings in line.rounds()]
    if compute is None or len(tasks) == 1:
        results = [fit_and_forecast(*task) for task in tasks]
    else:
        results = parallel_map(fit_and_forecast, tasks, compute, "Stretches")
    bids, totals = zip(*results, strict=True)
    return pd.concat(bids), pd.concat(totals)
