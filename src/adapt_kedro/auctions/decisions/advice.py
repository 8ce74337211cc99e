"""What a listing will earn, and which of the rules that the history can vouch for would earn most."""

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat
from scipy.special import ndtr

from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import check_listings
from adapt_kedro.auctions.records import RULE, prize
from adapt_kedro.auctions.revenue import outlook
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options

MOST_LISTINGS = 20_000
# How many of the history's rules are compared, and how many of its fees and increments are crossed; commonest first.
MOST_RULES, MOST_CROSSED = 60, 6
# A rule with this chance of truly earning more than the recommended one is within the model's uncertainty of it.
CLOSE_CHANCE = 0.2
RECOMMENDED, SUPPORTED, EXTRAPOLATION = "recommended", "supported", "extrapolation"


class Advice(Options):
    """A rule is supported where it has `fewest_auctions` on prizes within a factor of `price_band` of the listing's."""

    fewest_auctions: PositiveFloat = 30
    price_band: float = Field(default=2.0, ge=1)
    # Further values to compare.
    fees: tuple[PositiveFloat, ...] = Field(default=(), max_length=20)
    increments: tuple[NonNegativeFloat, ...] = Field(default=(), max_length=20)


def forecast_revenue(model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each listing: the mean and quantiles of its duration, final price and revenue, and its risk."""
    checked = check_listings(listings)
    return outlook(checked, model.predict(checked, embeddings))


def recommend(
    model: Forecaster, listings: pd.DataFrame, advice: Advice | None = None, embeddings: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each listing and rule. Within a listing, supported rules come first, by falling expected profit."""
    advice, listings = advice or Advice(), check_listings(listings)
    if len(listings) > MOST_LISTINGS:
        raise InputError(f"There are {len(listings):,} listings, and rules are compared for at most {MOST_LISTINGS:,}.")
    history = model.configurations
    options = _options(listings.assign(listing=listings.index + 1, bids_so_far=0), history, advice)
    table = outlook(options, model.predict(options, embeddings))
    table["similar_auctions"] = _similar(options, history, advice)
    table["extrapolation"] |= table["similar_auctions"] < advice.fewest_auctions
    order = {"listing": True, "extrapolation": True, "expected_profit": False}
    table = table.sort_values(list(order), ascending=list(order.values()), ignore_index=True)

    leader = table.index.to_series().groupby(table["listing"]).transform("first")
    table["status"] = np.select(
        [table["extrapolation"], table.index == leader], [EXTRAPOLATION, RECOMMENDED], SUPPORTED
    )
    rivals = table[table["status"] == SUPPORTED]
    best = table.loc[leader[rivals.index]]
    chance = ndtr(np.log(_takings(rivals) / _takings(best)) / model.log_ratio_error(rivals, best, embeddings))
    close = chance >= CLOSE_CHANCE
    table["chance_to_beat_recommended"] = pd.Series(chance, rivals.index)
    table["within_uncertainty"] = table.index.isin([*rivals.index[close], *best.index[close]])
    first = ["listing", "product", "status", *RULE, "as_listed", "within_uncertainty", "expected_profit"]
    return table[[*first, *table.columns.drop([*first, "bids_so_far", "remaining_bids_mean"])]]


def _options(listings: pd.DataFrame, history: pd.DataFrame, advice: Advice) -> pd.DataFrame:
    def commonest(columns: list[str], count: int) -> pd.DataFrame:
        return history.groupby(columns)["auctions"].sum().nlargest(count).reset_index()[columns]

    fees, increments = (
        [*commonest([name], MOST_CROSSED)[name], *extra]
        for name, extra in zip(RULE, (advice.fees, advice.increments), strict=True)
    )
    crossed = pd.MultiIndex.from_product([fees, increments], names=RULE).to_frame(index=False)
    rules = pd.concat([commonest(RULE, MOST_RULES), crossed]).astype(float)
    others = listings.drop(columns=RULE).merge(rules, how="cross").assign(as_listed=False)
    # A fixed price stays fixed, and no bid can cost as much as the prize.
    others = others[
        ((others["fixed_price"] == 0) | (others["bid_increment"] == 0)) & (others["bid_fee"] < prize(others))
    ]
    return pd.concat([listings.assign(as_listed=True), others]).drop_duplicates(["listing", *RULE], ignore_index=True)


def _similar(options: pd.DataFrame, history: pd.DataFrame, advice: Advice) -> np.ndarray:
    """The history's auctions under each option's rule, on prizes of about its worth."""
    counts, worth = np.zeros(len(options)), prize(options)
    asked = options.groupby(RULE).indices
    for rule, seen in history.assign(worth=prize(history)).sort_values("worth").groupby(RULE):
        rows = asked.get(rule, [])
        running = np.append(0, seen["auctions"].cumsum())
        low = seen["worth"].searchsorted(worth[rows] / advice.price_band, "left")
        counts[rows] = running[seen["worth"].searchsorted(worth[rows] * advice.price_band, "right")] - running[low]
    return counts


def _takings(table: pd.DataFrame) -> np.ndarray:
    return (table["revenue_mean"] - table["fixed_price"]).to_numpy()
