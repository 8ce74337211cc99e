"""The forecast's workbook: plain headings for the listings, and the page's totals."""

from typing import Any

import pandas as pd

from adapt_kedro.auctions.reports.forecast_verdict import changes, when
from adapt_kedro.auctions.reports.wording import MADE_UP, chance, headers_of

HEADINGS = {
    "listing": "Listing",
    "product": "Product",
    "quantity": "Quantity",
    "total_revenue": "Revenue, whole quantity",
    "total_profit": "Profit, whole quantity",
    "advice": "Advice",
    "profit_of_one_more": "One more adds",
    "revenue_mean": "Revenue per auction",
    "revenue_p10": "Range per auction, low",
    "revenue_p90": "Range per auction, high",
    "cost": "Cost per auction",
    "expected_profit": "Profit per auction",
    "shortfall_probability": "Chance that an auction loses",
    "duration_mean": "Bids per auction",
    "final_price_mean": "Final price",
    "extrapolation": "Outside the history",
    "retail_price": "Retail price",
    "bid_fee": "Bid fee",
    "bid_increment": "Bid increment",
    "fixed_price": "Fixed price",
    "income_per_bid": "Income per bid",
    "site": "Site",
    "date": "Date",
}


def headings(forecasts: pd.DataFrame, total: dict[str, Any]) -> dict[str, str]:
    live = {
        "bids_so_far": "Bids so far",
        "remaining_bids_mean": "Bids to come",
        "ending_soon_probability": f"Chance of ending within {total['next_bids']} bids",
    }
    covariates = {name: name for name in headers_of(total["covariates"], forecasts)}
    return HEADINGS | (live if forecasts["bids_so_far"].any() else {}) | covariates


def summary(total: dict[str, Any]) -> dict[str, object]:
    figures = {
        "Period": when(total) or "not stated",
        "Auctions": total["auctions"],
        **_with_range("Revenue", total["revenue_mean"], total["revenue_p10"], total["revenue_p90"]),
        "Cost": total["revenue_mean"] - total["profit_mean"],
        **_with_range("Profit", total["profit_mean"], total["profit_p10"], total["profit_p90"]),
        "Chance of a loss": chance(total["loss_probability"]),
    }
    if change := total["what_if"]:
        ends = (change[f"revenue_change{end}"] for end in ("", "_p10", "_p90"))
        figures |= {"What if": changes(total), **_with_range("Change in revenue", *ends)}
    return figures | {"Data": total["data"]} | ({"Take care": MADE_UP} if total["synthetic"] else {})


def _with_range(label: str, mean: float, low: float, high: float) -> dict[str, float]:
    return {label: mean, f"{label}, low end of the range": low, f"{label}, high end of the range": high}
