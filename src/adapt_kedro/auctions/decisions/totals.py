"""What a whole batch of listings will take. Its auctions share a market, so they are drawn together."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import LEVELS, mean_revenue, per_bid

# The most distinct listings that are drawn. In a larger batch, half of these are its largest, and the others each
# stand for a group.
MOST_DRAWN = 400
# A batch gets as many draws as fit this budget of draws times auctions, within these bounds.
BUDGET, FEWEST_DRAWS, MOST_DRAWS = 100_000, 1000, 20_000
FIGURES = [
    *(f"{name}_{statistic}" for name in ("revenue", "profit") for statistic in ("mean", "p10", "p90")),
    *("loss_probability", "extrapolation_share"),
]


def forecast_total(
    model: Forecaster,
    listings: pd.DataFrame,
    embeddings: pd.DataFrame | None = None,
    *,
    days: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row: the revenue and profit of all the listings, each run `quantity` times, with 80% ranges.

    With `days`, the listings are all that the site runs in that time. `extrapolation_share` is the part of the mean
    revenue that comes from listings outside the history's range.
    """
    return pd.DataFrame([batch_total(Batch.of(model, listings, embeddings, days=days), seed)])


def batch_total(batch: Batch, seed: int = 0) -> dict[str, float]:
    rows = np.flatnonzero(batch.merged["quantity"])
    if not len(rows):
        return {"auctions": 0} | dict.fromkeys(FIGURES, 0.0)
    listings, forecast = batch.merged.iloc[rows], batch.forecast.take(rows)
    quantity = listings["quantity"].to_numpy()
    sold = quantity * (1 - forecast.no_bid_probability)
    means = mean_revenue(listings, quantity * forecast.mean(), sold)
    revenues, costs = (_draw if len(rows) <= MOST_DRAWN else _draw_by_groups)(listings, forecast, seed)
    return {
        "auctions": int(quantity.sum()),
        **_with_range("revenue", means.sum(), revenues),
        **_with_range("profit", means.sum() - sold @ listings["cost"], revenues - costs),
        # Rounded, so that revenue equal to the cost is not a loss.
        "loss_probability": float(((revenues - costs).round(6) < 0).mean()),
        "extrapolation_share": float(means[forecast.extrapolation].sum() / (means.sum() or 1)),
    }


def group_by_size(sizes: np.ndarray) -> np.ndarray:
    """At most MOST_DRAWN groups: each of the largest listings alone, and runs of the others with equal sums."""
    half = MOST_DRAWN // 2
    if len(sizes) <= MOST_DRAWN:
        return np.arange(len(sizes))
    group, largest = np.empty(len(sizes), np.int64), np.zeros(len(sizes), bool)
    largest[np.argsort(sizes, kind="stable")[-half:]] = True
    rest = sizes[~largest]
    group[largest], group[~largest] = np.arange(half), half + (rest.cumsum() - rest / 2) / rest.sum() * half
    return np.unique(group, return_inverse=True)[1]


def pick_members(group: np.ndarray, sizes: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """One listing of each group, picked in proportion to its size."""
    return pd.Series(generator.standard_exponential(len(sizes)) / sizes).groupby(group).idxmin().to_numpy()


def _with_range(name: str, mean: float, draws: np.ndarray) -> dict[str, float]:
    ends = {f"{name}_{end}": float(np.quantile(draws, LEVELS[end])) for end in ("p10", "p90")}
    return {f"{name}_mean": float(mean), **ends}


def _draw(listings: pd.DataFrame, forecast: Forecast, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Joint draws of the batch's revenue and cost."""
    quantity = listings["quantity"].to_numpy()
    size = int(np.clip(BUDGET // quantity.sum(), FEWEST_DRAWS, MOST_DRAWS))
    bids, sold = forecast.sample_totals(size, seed, quantity)
    return mean_revenue(listings, bids, sold).sum(1), sold @ listings["cost"].to_numpy()


def _draw_by_groups(listings: pd.DataFrame, forecast: Forecast, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The same, of a batch that is too large to draw whole.

    One member is drawn for each group: as many auctions of it as vary as much as the group's do, scaled to the
    group's sums.
    """
    quantity, generator = listings["quantity"].to_numpy(), np.random.default_rng(seed)
    takings = (quantity * forecast.mean() * per_bid(listings)).clip(min=1e-9)
    group, selling = group_by_size(takings), 1 - forecast.no_bid_probability
    member, other = (pick_members(group, takings, generator) for _ in range(2))
    total, squares = np.bincount(group, takings), np.bincount(group, takings**2 / quantity)
    auctions = (total**2 / squares).round()
    bids, sold = forecast.take(member).sample_totals(FEWEST_DRAWS, seed, auctions)
    departure = (bids / bids.mean(0) - 1) @ total
    # The model's error about that one member was counted for its whole group, in which such errors partly cancel.
    excess = total**2 @ forecast.log_ratio_error(member, other) ** 2 / 2
    departure *= np.sqrt(max(1 - excess / departure.var(), 2 / MOST_DRAWN))
    fixed, cost = (
        sold / (auctions * selling[member]) @ np.bincount(group, quantity * selling * listings[name])
        for name in ("fixed_price", "cost")
    )
    return total.sum() + departure + fixed, cost
