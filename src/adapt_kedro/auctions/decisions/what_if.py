"""What another rule for the whole schedule would do to its total."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.alternatives import Advice, similar_auctions
from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.decisions.totals import group_by_size, pick_members
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.revenue import LEVELS, mean_revenue, per_bid, with_fee
from adapt_kedro.errors import InputError

DRAWS = 1000


def what_if(batch: Batch, changes: Mapping[str, object], seed: int = 0) -> dict[str, float]:
    """The change in the batch's expected revenue and profit if every auction yet to start ran under `changes`.

    The 80% range is the model's doubt about that change. It leaves out the auctions' luck, which either rule has.
    `theory_share` is the part of the changed listings' revenue whose new rule the history has too little of.
    """
    model, before = batch.model, batch.dated[batch.dated["quantity"] > 0].reset_index(drop=True)
    after = _changed(model, before, changes)
    # With a quantity of 0 the changed listings add no supply, and are forecast at their items' own.
    both = pd.concat([before, after.assign(quantity=0)], ignore_index=True)
    forecast, count = model.predict(both, days=batch.days), len(before)
    quantity, sold = before["quantity"].to_numpy(), 1 - forecast.no_bid_probability
    revenues = quantity * mean_revenue(both, forecast.mean(), sold).reshape(2, count)
    costs = quantity * (sold * both["cost"].to_numpy()).reshape(2, count)
    takings = (quantity * (forecast.mean() * per_bid(both)).reshape(2, count)).clip(min=1e-9)
    moved = (after[list(changes)].astype(str) != before.reindex(columns=list(changes)).astype(str)).any(axis=1)
    moved = moved.to_numpy() & (before["bids_so_far"].to_numpy() == 0)
    change, doubt = (revenues[1] - revenues[0])[moved].sum(), np.zeros(1)
    if len(rows := np.flatnonzero(moved)):
        group = group_by_size(takings[0, rows])
        member = rows[pick_members(group, takings[0, rows], np.random.default_rng(seed))]
        means = forecast.take(np.concatenate([member, count + member])).sample_means(DRAWS, seed)
        sums = np.concatenate([-np.bincount(group, takings[0, rows]), np.bincount(group, takings[1, rows])])
        doubt = (means / means.mean(0) - 1) @ sums
    similar = similar_auctions(model, after, [name for name in changes if name not in RULE])
    untried = forecast.unseen[count:] | (similar < Advice().fewest_auctions)
    return {
        "auctions": int(quantity[moved].sum()),
        "revenue_change": float(change),
        **{f"revenue_change_{end}": float(change + np.quantile(doubt, LEVELS[end])) for end in ("p10", "p90")},
        "profit_change": float(change - (costs[1] - costs[0])[moved].sum()),
        "gain_probability": float((change + doubt > 0).mean()),
        "theory_share": float(revenues[1, moved & untried].sum() / (revenues[1, moved].sum() or 1)),
    }


def _changed(model: Forecaster, listings: pd.DataFrame, changes: Mapping[str, object]) -> pd.DataFrame:
    """A fixed price stays fixed, and the site keeps the same share of another fee."""
    known = [*RULE, *covariates_of(model)]
    if unknown := [name for name in changes if name not in known]:
        raise InputError(f"forecast.what_if cannot change {unknown[0]!r}. It can change: {', '.join(known)}.")
    asked = listings.drop(columns="income_per_bid", errors="ignore").assign(**changes)
    if "bid_increment" in changes:
        asked["bid_increment"] = asked["bid_increment"].astype(object).where(listings["fixed_price"] == 0, 0)
    checked = model.check_listings(asked, "With forecast.what_if, the schedule (its rows counted from 0)")
    return with_fee(listings, checked["bid_fee"]).assign(**{name: checked[name] for name in changes})
