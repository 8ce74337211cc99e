"""Closed auctions of bidoo.com, as Federico Minutoli collected them and the repository hs904/AuctionAI has them."""

from pathlib import Path

import numpy as np
import pandas as pd

from adapt_kedro.auctions.records import tabulate
from adapt_kedro.auctions.sources.options import Download
from adapt_kedro.auctions.sources.published import published_folder

SITE = "bidoo"
FILE = "prepared_data.csv"
SHA256 = {FILE: "9007b33a01597771fe601c1a3a275e5311146ad67bc2564dd6256cc9ad6feb4f"}
# No product is named, so its category stands for it.
CATEGORIES = (
    "Bidoo Credits", "Electronics", "Gaming & Entertainment", "Gift Card",
    "Home Appliances", "Luxury Goods", "Other", "Transportation",
)  # fmt: skip
# In euros. The fee is the collector's assumption.
FEE, INCREMENT = 0.13, 0.01


def read_bidoo(given: str | Path | None, download: Download) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Configurations and auctions. The published rows are in order of time, and their other columns are outcomes."""
    published = pd.read_csv(published_folder(SHA256, "bidoo_dir", given, download.bidoo_url, download.cache_dir) / FILE)
    records = pd.DataFrame(
        {
            "product": np.array(CATEGORIES)[published["item_category_encoded"]],
            "retail_price": np.expm1(published["log_price"]).round(2),
            "bid_fee": FEE,
            "bid_increment": INCREMENT,
            "fixed_price": 0.0,
            "site": SITE,
            "timer": published["timer"].astype(float),
            "shipping": published["shipping_expenses"].astype(float),
            # From the closing price, because the published count of bids was truncated.
            "duration": (np.expm1(published["log_bid"]) / INCREMENT).round().astype(np.int64) - 1,
            "finished": True,
            "sequence": np.arange(len(published)),
        }
    )
    return tabulate(records, ["timer", "shipping"])
