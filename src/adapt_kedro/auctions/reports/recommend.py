"""The analyst's page of advice: the fee and increment to choose for each listing."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.recommendations import CLOSE_CHANCE, EXTRAPOLATION, RECOMMENDED, SUPPORTED
from adapt_kedro.auctions.reports.drawing import BLUE, GREY, RED, title_with
from adapt_kedro.auctions.reports.forecast import TERMS, readable
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import MOST_ROWS, Section, render_report

MOST_PANELS, MOST_LABELS, MOST_NAMED_RIVALS, MOST_EXTRAPOLATIONS = 6, 8, 2, 4
COLOURS = {RECOMMENDED: RED, SUPPORTED: BLUE, EXTRAPOLATION: GREY}
METHOD = (
    "The recommended rule has the highest expected profit among those that the history has run at similar prices. "
    "Rules are written fee/increment, and an increment of 0 means that the winner's bill does not rise. Another rule "
    f"is within uncertainty if its chance of truly earning more is at least {CLOSE_CHANCE:.0%}. The history shows what "
    "happened under each rule, not why: if a rule was kept for special items or periods, try it out first."
)


def verdicts(recommendations: pd.DataFrame) -> pd.DataFrame:
    """One row a listing: the recommended rule, or the listed one where the history supports none."""
    status, listed = recommendations["status"], recommendations[recommendations["as_listed"]]
    choice = recommendations[(status == RECOMMENDED) | recommendations["as_listed"]].drop_duplicates("listing")
    rivals = recommendations[status == SUPPORTED]
    close = rivals[rivals["within_uncertainty"]]
    named = pd.Series(_rules(close), dtype=str).groupby(close["listing"].to_numpy()).agg(_some_of)
    verdict = np.select(
        [choice["status"] != RECOMMENDED, choice["within_uncertainty"], choice["listing"].isin(rivals["listing"])],
        [
            "no supported rule; shown as listed",
            [f"within uncertainty of {named.get(listing)}" for listing in choice["listing"]],
            "clearly best",
        ],
        "the only supported rule",
    )
    gain = choice["expected_profit"] - listed["expected_profit"].to_numpy()
    shown = readable(choice).drop(columns=["median bids", "bids range", "median final price"])
    return shown.assign(**{"gain over listed": gain.map("{:+,.2f}".format), "verdict": verdict})


def recommend_report(recommendations: pd.DataFrame) -> tuple[str, Figure]:
    data, shown = recommendations["data"].iloc[0], recommendations[recommendations["listing"] <= MOST_PANELS]
    figure, axes = panels("Expected profit against risk, for each fee/increment", data, shown["listing"].max(), 3, 3.6)
    for panel, (_, rows) in zip(axes, shown.groupby("listing"), strict=True):
        _draw_rules(panel, rows)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=8)
    unsupported = recommendations["status"] == EXTRAPOLATION
    apart = "The history has not run these rules at similar prices, so they are never recommended. The most profitable:"
    beyond = recommendations[unsupported].groupby("listing").head(MOST_EXTRAPOLATIONS)
    sections = [
        Section("Recommendations", [verdicts(recommendations), METHOD, TERMS, figure]),
        Section("All supported rules", _listed(recommendations[~unsupported])),
        Section("Extrapolations", [apart, *_listed(beyond)]),
    ]
    return render_report("Which fee and increment to choose", data, sections), figure


def _rules(rows: pd.DataFrame) -> list[str]:
    return [f"{fee:g}/{increment:g}" for fee, increment in zip(rows["bid_fee"], rows["bid_increment"], strict=True)]


def _some_of(rules: pd.Series) -> str:
    others = len(rules) - MOST_NAMED_RIVALS
    return ", ".join(rules[:MOST_NAMED_RIVALS]) + f" and {others} more" * (others > 0)


def _listed(rows: pd.DataFrame) -> list[str | pd.DataFrame]:
    if rows.empty:
        return ["None."]
    first = rows.head(MOST_ROWS)
    chance = first["chance_to_beat_recommended"].map("{:.0%}".format, na_action="ignore")
    table = readable(first).drop(columns="retail").assign(**{"chance to beat the first": chance})
    table = table.dropna(axis="columns", how="all")
    return [table, *["The CSV has every row."] * (len(rows) > MOST_ROWS)]


def _draw_rules(panel: Axes, rows: pd.DataFrame) -> None:
    risk, profit = 100 * rows["shortfall_probability"], rows["expected_profit"]
    for status, shade in reversed(COLOURS.items()):
        own, face = rows["status"] == status, "none" if status == EXTRAPOLATION else shade
        panel.scatter(risk[own], profit[own], 28, edgecolors=shade, facecolors=face, label=status)
    # Labels on all of thirty rules would hide each other.
    few = int((rows["status"] == SUPPORTED).sum()) < MOST_LABELS
    labelled = rows[rows["as_listed"] | rows["status"].isin([RECOMMENDED, *[SUPPORTED] * few])]
    for row, rule in zip(labelled.index, _rules(labelled), strict=True):
        text = f"{rule} (listed)" if rows["as_listed"][row] else rule
        panel.annotate(text, (risk[row], profit[row]), (0, 4), textcoords="offset points", ha="center", fontsize=7)
    first = rows.iloc[0]
    title_with(panel, f"{first['listing']}. {first['product']}", f"retail {first['retail_price']:,.2f}")
    panel.set(xlabel="chance of a shortfall, %", ylabel="expected profit")
    panel.margins(0.15)
