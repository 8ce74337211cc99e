"""The analyst's page of forecasts: duration, final price, revenue and risk for each listing."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.recommendations import EXTRAPOLATION
from adapt_kedro.auctions.reports.drawing import BLUE, RED
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report

MOST_PLOTTED = 20
TERMS = (
    "Revenue is all bid fees plus the final price. Ranges hold 8 auctions in 10. Shortfall is the chance that one "
    "auction's revenue is below the item's cost, which is its retail price unless the listing gives one."
)


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Forecasts as a person reads them, with ranges written out and amounts rounded."""

    def span(quantity: str, form: str) -> pd.Series:
        return rows[f"{quantity}_p10"].map(form.format) + " to " + rows[f"{quantity}_p90"].map(form.format)

    return pd.DataFrame(
        {
            "listing": rows["listing"],
            "product": rows["product"],
            "retail": rows["retail_price"].map("{:,.2f}".format),
            "fee": rows["bid_fee"].map("{:g}".format),
            "increment": rows["bid_increment"].map("{:g}".format),
            "median bids": rows["duration_p50"].map("{:,.0f}".format),
            "bids range": span("duration", "{:,.0f}"),
            "median final price": rows["final_price_p50"].map("{:,.2f}".format),
            "mean revenue": rows["revenue_mean"].map("{:,.2f}".format),
            "revenue range": span("revenue", "{:,.0f}"),
            "mean profit": rows["expected_profit"].map("{:,.2f}".format),
            "shortfall": rows["shortfall_probability"].map("{:.0%}".format),
        }
    )


def forecast_table(forecasts: pd.DataFrame) -> pd.DataFrame:
    live = forecasts["bids_so_far"].map("live ({:,} bids) ".format).where(forecasts["bids_so_far"] > 0, "")
    return readable(forecasts).assign(note=live + np.where(forecasts["extrapolation"], EXTRAPOLATION, ""))


def forecast_report(forecasts: pd.DataFrame) -> tuple[str, Figure]:
    data, rows = forecasts["data"].iloc[0], forecasts.head(MOST_PLOTTED)
    title = "Revenue" if len(rows) == len(forecasts) else f"Revenue of the first {len(rows)} listings"
    figure, (panel,) = panels(title, data, 1, height=1.4 + 0.3 * len(rows))
    position = np.arange(len(rows))
    panel.hlines(
        position,
        rows["revenue_p10"],
        rows["revenue_p90"],
        color=BLUE,
        linewidth=5,
        alpha=0.45,
        label="8 auctions in 10",
    )
    panel.plot(rows["revenue_mean"], position, "o", color=BLUE, label="mean")
    panel.plot(rows["cost"], position, "|", color=RED, markersize=13, markeredgewidth=2, label="cost")
    panel.set_yticks(
        position, rows["listing"].astype(str) + ". " + rows["product"].str[:36], fontsize=8, parse_math=False
    )
    panel.set(xscale="log", xlabel="revenue (log scale)", ylim=(len(rows) - 0.5, -0.5))
    panel.xaxis.set_major_formatter("{x:,g}")
    figure.legend(loc="outside lower center", ncols=3, fontsize=8)
    revenue, cost = forecasts[["revenue_mean", "cost"]].sum()
    total = f"The expected revenue of all listings is {revenue:,.2f}, against a cost of {cost:,.2f}."
    beyond = (
        "An extrapolation has a price, fee or increment outside the history's range: it rests on theory, and is wider."
    )
    return render_report(
        "Forecasts", data, [Section("Listings", [total, forecast_table(forecasts), TERMS, beyond, figure])]
    ), figure
