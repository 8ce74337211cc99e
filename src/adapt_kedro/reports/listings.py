"""The analyst's pages: a forecast for each listing, and the rule to choose for it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.evaluation.figures import panels
from adapt_kedro.evaluation.report import MOST_ROWS, Section, render_report
from adapt_kedro.forecasting.advice import EXTRAPOLATION, RECOMMENDED, SUPPORTED
from adapt_kedro.reports.drawing import BLUE, GREY, RED, title_with

MOST_PLOTTED, MOST_PANELS, MOST_EXTRAPOLATIONS = 20, 6, 4
COLOURS = {RECOMMENDED: RED, SUPPORTED: BLUE, EXTRAPOLATION: GREY}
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
    live = forecasts["bids_so_far"].map("live at {:,} bids. ".format).where(forecasts["bids_so_far"] > 0, "")
    return readable(forecasts).assign(note=live + np.where(forecasts["extrapolation"], EXTRAPOLATION, ""))


def verdicts(recommendations: pd.DataFrame) -> pd.DataFrame:
    """One row a listing: the recommended rule, or the listed one where the history supports none."""
    choice = recommendations[(recommendations["status"] == RECOMMENDED) | recommendations["as_listed"]].drop_duplicates(
        "listing"
    )
    rivals = recommendations[recommendations["status"] == SUPPORTED]
    close = rivals[rivals["within_uncertainty"]]
    names = (
        (close["bid_fee"].map("{:g}".format) + " / " + close["bid_increment"].map("{:g}".format))
        .groupby(close["listing"])
        .agg(", ".join)
        if len(close)
        else pd.Series(dtype=str)
    )
    verdict = np.select(
        [choice["status"] != RECOMMENDED, choice["within_uncertainty"], choice["listing"].isin(rivals["listing"])],
        [
            "none: the history supports no rule near this price; shown as listed",
            "within uncertainty of " + choice["listing"].map(names).fillna("").astype(str),
            "clearly best",
        ],
        "the only supported rule",
    )
    return readable(choice).drop(columns=["median bids", "bids range", "median final price"]).assign(verdict=verdict)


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
    figure.legend(loc="outside lower center", ncols=3, fontsize=8)
    revenue, cost = forecasts[["revenue_mean", "cost"]].sum()
    total = f"The expected revenue of all listings is {revenue:,.2f}, against a cost of {cost:,.2f}."
    beyond = (
        "An extrapolation has a price, fee or increment outside the history's range: it rests on theory, and is wider."
    )
    return render_report(
        "Forecasts", data, [Section("Listings", [total, forecast_table(forecasts), TERMS, beyond, figure])]
    ), figure


def recommend_report(recommendations: pd.DataFrame) -> tuple[str, Figure]:
    data, figure = recommendations["data"].iloc[0], _comparison(recommendations)
    method = (
        "The recommended rule has the highest expected profit among those that the history has run at similar prices. "
        "Rules are written fee / increment. The history shows what happened under each rule, not why: if a rule was "
        "kept for special items or periods, try it on a few auctions before relying on it."
    )
    unsupported = recommendations["status"] == EXTRAPOLATION
    apart = "The history has not run these rules at similar prices, so they are never recommended. The most profitable:"
    beyond = recommendations[unsupported].groupby("listing").head(MOST_EXTRAPOLATIONS)
    sections = [
        Section("Recommendations", [verdicts(recommendations), method, TERMS, figure]),
        Section("All supported rules", _listed(recommendations[~unsupported])),
        Section("Extrapolations", [apart, *_listed(beyond)]),
    ]
    return render_report("Which fee and increment to choose", data, sections), figure


def _listed(rows: pd.DataFrame) -> list[str | pd.DataFrame]:
    if rows.empty:
        return ["None."]
    more = [f"The CSV has all {len(rows):,} rows."] if len(rows) > MOST_ROWS else []
    return [readable(rows.head(MOST_ROWS)), *more]


def _comparison(recommendations: pd.DataFrame) -> Figure:
    shown = recommendations[recommendations["listing"] <= MOST_PANELS]
    figure, axes = panels(
        "Expected profit against risk, for each fee / increment",
        shown["data"].iloc[0],
        shown["listing"].nunique(),
        3,
        3.4,
    )
    for panel, (listing, rows) in zip(axes, shown.groupby("listing"), strict=True):
        for status, shade in reversed(COLOURS.items()):
            own = rows[rows["status"] == status]
            face = "none" if status == EXTRAPOLATION else shade
            panel.scatter(
                100 * own["shortfall_probability"],
                own["expected_profit"],
                28,
                edgecolors=shade,
                facecolors=face,
                label=status,
            )
        # Labels on all of thirty rules would hide each other.
        labelled = rows[(rows["status"] != EXTRAPOLATION) | rows["as_listed"]]
        labelled = (
            labelled if len(labelled) <= 4 else labelled[(labelled["status"] == RECOMMENDED) | labelled["as_listed"]]
        )
        for row in labelled.itertuples():
            text = f"{row.bid_fee:g} / {row.bid_increment:g}{' (listed)' * row.as_listed}"
            panel.annotate(
                text,
                (100 * row.shortfall_probability, row.expected_profit),
                (4, 4),
                textcoords="offset points",
                fontsize=8,
            )
        title_with(panel, f"{listing}. {rows['product'].iloc[0]}", f"retail {rows['retail_price'].iloc[0]:,.2f}")
        panel.set(xlabel="chance of a shortfall, %", ylabel="expected profit")
        panel.margins(0.15)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=8)
    return figure
