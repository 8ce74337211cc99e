"""What a whole batch of listings will take. Its auctions share a market, so they are drawn together."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.terms import terms_and_own_columns
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import LEVELS, per_bid

# The most distinct listings that are drawn. In a larger batch, half of these are its largest, and the others each
# stand for a group.
MOST_DRAWN, GROUP_DRAWS = 400, 1000
# A batch gets as many draws as fit this budget of draws times auctions, within these bounds.
BUDGET, FEWEST_DRAWS, MOST_DRAWS = 100_000, 2000, 20_000


def forecast_total(
    model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, seed: int = 0
) -> pd.DataFrame:
    """One row: the revenue and profit of all the listings, each run `quantity` times, with 80% ranges.

    `extrapolation_share` is the part of the mean revenue that comes from listings outside the history's range.
    """
    terms, _ = terms_and_own_columns(model, listings)
    batch = _merged(terms)
    forecast = model.predict(batch.drop(columns="quantity"), embeddings)
    takings = batch["quantity"].to_numpy() * per_bid(batch) * forecast.mean()
    fixed = (batch["quantity"] * batch["fixed_price"]).to_numpy(float)
    if len(batch) <= MOST_DRAWN:
        size = int(np.clip(BUDGET // max(batch["quantity"].sum(), 1), FEWEST_DRAWS, MOST_DRAWS))
        drawn = forecast.sample(size, seed, batch["quantity"].to_numpy()) @ per_bid(batch)
    else:
        drawn = _draw_by_groups(model, batch, takings, embeddings, seed)
    revenues, means, cost = drawn + fixed.sum(), takings + fixed, float(terms["quantity"] @ terms["cost"])
    revenue = {"mean": means.sum(), **{name: np.quantile(revenues, LEVELS[name]) for name in ("p10", "p90")}}
    total = {
        "auctions": int(batch["quantity"].sum()),
        **{f"revenue_{name}": value for name, value in revenue.items()},
        **{f"profit_{name}": value - cost for name, value in revenue.items()},
        # Rounded, so that revenue equal to the cost is not a loss.
        "loss_probability": ((revenues - cost).round(6) < 0).mean(),
        "extrapolation_share": means[forecast.extrapolation].sum() / means.sum() if len(batch) else 0.0,
    }
    return pd.DataFrame([total])


def _merged(terms: pd.DataFrame) -> pd.DataFrame:
    """Equal listings as one, sorted, so that neither their order nor how a quantity is split changes the draws."""
    run = terms[terms["quantity"] > 0].drop(columns="cost")
    if "date" in run:
        run = run.assign(date=run["date"].dt.floor("D"))
    # Neighbours in this order are alike, which a group's members should be.
    first = [name for name in ("site", "retail_price") if name in run]
    keys = [*first, *run.columns.drop([*first, "quantity"])]
    return run.groupby(keys, dropna=False, observed=True)["quantity"].sum().reset_index()


def _draw_by_groups(
    model: Forecaster, batch: pd.DataFrame, takings: np.ndarray, embeddings: pd.DataFrame | None, seed: int
) -> np.ndarray:
    """Draws of the takings of a batch that is too large to draw whole.

    One member, picked in proportion to its takings, is drawn for each group: as many auctions of it as vary as much
    as the group's do, scaled to the group's takings.
    """
    half, generator = MOST_DRAWN // 2, np.random.default_rng(seed)
    group, largest = np.empty(len(batch), np.int64), np.zeros(len(batch), bool)
    largest[np.argsort(takings, kind="stable")[-half:]] = True
    rest = takings[~largest]
    group[largest], group[~largest] = np.arange(half), half + (rest.cumsum() - rest / 2) / rest.sum() * half
    member, other = (
        pd.Series(generator.standard_exponential(len(batch)) / takings).groupby(group).idxmin().to_numpy()
        for _ in range(2)
    )
    sums = pd.DataFrame({"takings": takings, "squares": takings**2 / batch["quantity"]}).groupby(group).sum()
    total = sums["takings"].to_numpy()
    auctions = (total**2 / sums["squares"].to_numpy()).round()
    members, others = (batch.iloc[rows].drop(columns="quantity") for rows in (member, other))
    bids = model.predict(members, embeddings).sample(GROUP_DRAWS, seed, auctions)
    departure = (bids / bids.mean(0) - 1) @ total
    # The model's error about that one member was counted for its whole group, in which such errors partly cancel.
    excess = total**2 @ model.log_ratio_error(members, others, embeddings) ** 2 / 2
    return total.sum() + departure * np.sqrt(max(1 - excess / departure.var(), 1 / half))
