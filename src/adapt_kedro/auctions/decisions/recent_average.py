"""What an analyst would do without a model: expect of each item what its last auctions took."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import theory_bids
from adapt_kedro.auctions.revenue import LEVELS

ITEM = ["site", "product", "retail_price", "fixed_price"]
LAST = 50
# An item with fewer auctions than this takes its range's proportions from the other items.
FEWEST_FOR_A_RANGE = 10


def recent_average(past: pd.DataFrame, listings: pd.DataFrame) -> pd.DataFrame:
    """The mean and quantiles of the bids, from each item's last finished auctions. A new item gets all items' own.

    Takings are carried over, not bids, so an item may change its fee or increment.
    """
    recent = past[past["finished"]].groupby(ITEM).tail(LAST)
    time = recent["duration"] / theory_bids(recent)
    by_item = time.groupby([recent[key] for key in ITEM])
    table = pd.DataFrame(
        {"count": by_item.size(), "mean": by_item.mean(), **{name: by_item.quantile(at) for name, at in LEVELS.items()}}
    )
    own = listings[ITEM].join(table, on=ITEM)
    forecast = {"mean": own["mean"].fillna(time.mean())}
    for name, level in LEVELS.items():
        borrowed = forecast["mean"] * np.quantile(time, level) / time.mean()
        forecast[name] = own[name].where(own["count"] >= FEWEST_FOR_A_RANGE, borrowed)
    return pd.DataFrame(forecast).mul(theory_bids(listings), axis=0)
