"""What the two pages share."""

from collections.abc import Iterable, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from adapt_kedro.pages.report import Table
from adapt_kedro.supply_chain.experiments.final_round import FIXED, LEARNED, MIXED, OLD_STACKED, STACKED
from adapt_kedro.supply_chain.experiments.user_games import FORECASTER
from adapt_kedro.supply_chain.prediction.predictors import (
    ADDITIVE,
    HEURISTIC,
    M5,
    NO_CHANGE,
    OURS,
    OURS_ON_FEATURES,
    RIDGE,
)

RMS_LABEL = "RMS error (share of base price)"
PAIRED_TESTS = "Paired t-tests over the test games. A negative difference favours the first."

SCORE_MEANINGS = {
    "RMS": "The root mean squared error of the predicted ten-day change in a computer's mean selling price, as a share "
    "of its base price, on games that the predictor did not learn from. 0.05 is 100 dollars on a 2,000-dollar "
    "computer. Lower is better.",
    "95% interval": "Where the true difference probably lies. One that excludes 0 is called significant.",
    "p": "The chance of a difference this large if there were truly none.",
}
METHOD_MEANINGS = {
    NO_CHANGE: "Predicts that the price will stay as it is.",
    HEURISTIC: "Continues the straight line through the last ten days' prices.",
    M5: "The paper's regression tree, on 31 features of the date, demand and recent prices.",
    ADDITIVE: "The paper's choice: 200 one-question trees on the 31 features, each fitted to what the others left.",
    OURS_ON_FEATURES: "Our learner on the 31 features alone.",
    RIDGE: "A penalised linear regression on the same features and signals as our learner.",
    OURS: "Our learner: the mean of three small neural networks, on the 31 features and further signals of demand, "
    "bids and suppliers' quotes.",
    FORECASTER: "Networks trained beforehand on simulated games, then corrected by your games where that helps on your "
    "other games. It makes the forecasts.",
    FIXED: "Additive regression on groups 1 to 3, which never sees the final.",
    LEARNED: "Additive regression on the final's completed games alone.",
    MIXED: "Additive regression on the completed games plus a share of the old rows, chosen by cross-validation.",
    OLD_STACKED: "Four old predictors, weighted to fit the completed games.",
    STACKED: "The four old predictors and the learned one, weighted to fit held-out completed games.",
}


def terms_for(methods: Iterable[str]) -> dict[str, str]:
    return SCORE_MEANINGS | {method: METHOD_MEANINGS[method] for method in methods}


def four_places(table: pd.DataFrame, caption: str = "") -> Table:
    """Errors differ in the fourth decimal place, one more than a page shows by default."""
    return Table(table, dict.fromkeys(table.select_dtypes("float"), "{:.4f}"), caption)


def p_value_text(p_value: float) -> str:
    return "" if pd.isna(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def tests_table(tests: pd.DataFrame, by: dict[str, str]) -> Table:
    """Rows of `scoring.compare` for a page, after the columns in `by` under their new headings."""
    columns = {
        **{heading: tests[column] for column, heading in by.items()},
        "RMS of": tests["first"] + " − " + tests["second"],
        "difference": tests["mean"],
        "95% interval": [f"{low:+.4f} to {high:+.4f}" for low, high in zip(tests["low"], tests["high"], strict=True)],
        "p": tests["p_value"],
        "test games": tests["test_games"],
    }
    return Table(pd.DataFrame(columns), {"difference": "{:+.4f}", "p": p_value_text}, PAIRED_TESTS)


def plot_errors(axes: Axes, rms: pd.DataFrame, methods: Sequence[str], label: str) -> None:
    """`rms` has a row for each number of games and a column for each method."""
    for method, marker in zip(methods, "os^vDPX", strict=False):
        axes.plot(rms.index, rms[method], marker=marker, markersize=4, label=method)
    axes.set(xlabel=label, ylabel=RMS_LABEL)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
