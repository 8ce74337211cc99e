"""The page of the experiments on simulated games, beside the paper's results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report
from adapt_kedro.supply_chain.agents.roster import GROUPS
from adapt_kedro.supply_chain.experiments.final_round import FIXED, LEARNED, MIXED, OLD_STACKED, STACKED
from adapt_kedro.supply_chain.experiments.groups import CURVE_GROUP, OTHER_GROUPS, UNTRAINED
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, METHODS, NO_CHANGE, OURS
from adapt_kedro.supply_chain.reports import paper
from adapt_kedro.supply_chain.reports.parts import (
    PAIRED_TESTS,
    RMS_LABEL,
    four_places,
    p_value_text,
    tests_table,
)

MILLION = 1e6


def experiments_report(
    prices: pd.DataFrame,
    accounts: pd.DataFrame,
    scores: pd.DataFrame,
    tests: pd.DataFrame,
    choices: pd.DataFrame,
    worth: pd.DataFrame,
) -> tuple[str, Figure, Figure, Figure]:
    """The page, then its figures of prices, learning curves and adaptation."""
    scores_of, tests_of = dict(iter(scores.groupby("experiment"))), dict(iter(tests.groupby("experiment")))
    curves, rounds = (
        scores_of[name].pivot(index="training_games", columns="method", values="rms")
        for name in ("learning curve", "adaptation")
    )
    market, learning, adapting = _market_figure(prices), _learning_figure(curves), _adaptation_figure(rounds)
    by_games = {"training_games": "games"}
    sections = [
        Section(
            "Summary",
            [
                "The task is to predict how far a computer's mean price will move in ten days. Errors are shares of "
                "its base price, always on games that the predictor was not trained on. Ours also reads "
                "the suppliers' quotes and smoothed signals, beyond the 31 features.",
                headline(scores),
                _profit_verdict(worth),
            ],
        ),
        Section(
            "The games (the paper's Figure 2 and Tables 3 and 5)",
            [
                "The competition's agents are not available. These rivals are our own, so compare patterns with the "
                "paper, not values.",
                f"Each group played {accounts.loc[accounts['group'] == CURVE_GROUP, 'game'].nunique()} games.",
                market,
                _standings(accounts),
            ],
        ),
        Section(
            "Learning curves (Figure 3)",
            [
                paper.FIGURE_3,
                learning,
                _by_games(curves, METHODS),
                PAIRED_TESTS,
                tests_table(tests_of["learning curve"], by_games),
            ],
        ),
        Section(
            "Training on one group, testing on another (Table 4)",
            [
                "RMS error on each group, with the paper's in brackets.",
                _transfer_table(_transfer_errors(scores)),
                PAIRED_TESTS,
                tests_table(tests_of["transfer"], {"tested_on": "group"}),
            ],
        ),
        Section(
            "Adapting during the final round (Figures 4 and 5)",
            [
                "Fixed is trained on groups 1 to 3, and learned on the final's completed games. Mixed adds a share of "
                "the old data to those games. Stacked weighs four old predictors and the learned one; old stacked "
                "weighs only the old.",
                paper.FIGURES_4_AND_5,
                adapting,
                _by_games(rounds, (FIXED, LEARNED, MIXED, OLD_STACKED, STACKED)),
                "What cross-validation chose, on average:",
                choices.drop(columns=["data", "run"]).rename(columns=by_games).groupby("games").mean().reset_index(),
                PAIRED_TESTS,
                tests_table(tests_of["adaptation"], by_games),
            ],
        ),
        Section(
            "What prediction is worth (Table 6)",
            ["An altered TacTex less the unaltered one in the same game, in millions of dollars.", _worth_table(worth)],
        ),
    ]
    page = render_report("TacTex-06: predicting prices in the supply chain game", DATA, sections)
    return page, market, learning, adapting


def _transfer_errors(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores[scores["experiment"] == "transfer"]
    return rows.pivot(index=["method", "trained_on"], columns="tested_on", values="rms")


def headline(scores: pd.DataFrame) -> pd.DataFrame:
    """The three main predictors on each group, trained on that group's other games."""
    transfer = _transfer_errors(scores)

    def with_mean(by_group: ArrayLike) -> pd.Series:
        return pd.Series(np.append(by_group, np.mean(np.asarray(by_group))), [*GROUPS, "mean"])

    heuristic = with_mean(transfer.loc[(HEURISTIC, UNTRAINED)])
    additive, ours = (with_mean(np.diag(transfer.loc[method].loc[list(GROUPS)])) for method in (ADDITIVE, OURS))
    in_paper = with_mean(np.diag(paper.TABLE_4.loc[list(GROUPS)])) / with_mean(paper.TABLE_4.loc[HEURISTIC])
    columns = {
        HEURISTIC: heuristic,
        ADDITIVE: additive,
        OURS: ours,
        "additive ÷ heuristic": (additive / heuristic).map("{:.2f}".format),
        "in the paper": in_paper.map("{:.2f}".format),
        "ours against additive": [f"{change:+.1%}" for change in ours / additive - 1],
    }
    return four_places(pd.DataFrame(columns).rename_axis("group").reset_index())


def _profit_verdict(worth: pd.DataFrame) -> str:
    row = worth.set_index(["method", "measure"]).loc[(NO_CHANGE, "profit")]
    effect = "raises" if row["high"] < 0 else "lowers" if row["low"] > 0 else "makes no significant difference to"
    gain, least, most = (-row[column] / MILLION for column in ("mean", "high", "low"))
    return (
        f"Price prediction {effect} TacTex's profit: {gain:+.2f} million dollars a game "
        f"(95% interval {least:+.2f} to {most:+.2f}, {row['games']} games)."
    )


def _standings(accounts: pd.DataFrame) -> pd.DataFrame:
    profit = accounts.pivot_table("profit", "agent", "group", sort=False, observed=True) / MILLION
    shown = (
        profit.map("{:.1f}".format, na_action="ignore").add_prefix("group ").rename(columns={"group final": "final"})
    )
    return shown.rename_axis("mean profit, millions of dollars").reset_index()


def _by_games(rms: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    return four_places(rms[list(methods)].rename_axis("games").reset_index())


def _transfer_table(transfer: pd.DataFrame) -> pd.DataFrame:
    order = [(NO_CHANGE, UNTRAINED), (HEURISTIC, UNTRAINED)]
    order += [(method, source) for method in (ADDITIVE, OURS) for source in (*GROUPS, OTHER_GROUPS)]
    rows = []
    for method, source in order:
        papers_row = {HEURISTIC: HEURISTIC, ADDITIVE: source}.get(method)
        cells = {
            f"group {group}": f"{rms:.4f}" + (f" ({paper.TABLE_4.loc[papers_row, group]:.4f})" if papers_row else "")
            for group, rms in transfer.loc[(method, source)].items()
        }
        rows.append({"method": method, "trained on": source, **cells})
    return pd.DataFrame(rows)


def _worth_table(worth: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "altered to": row.method,
            "measure": row.measure,
            "difference": f"{row.mean / MILLION:+.2f}",
            "95% interval": f"{row.low / MILLION:+.2f} to {row.high / MILLION:+.2f}",
            "p": p_value_text(row.p_value),
            "games": row.games,
            "in the paper": f"{paper.TABLE_6[row.method, row.measure]:+.2f}",
        }
        for row in worth.itertuples()
    ]
    return pd.DataFrame(rows)


def _market_figure(prices: pd.DataFrame) -> Figure:
    figure, (axes,) = panels("Selling prices in the first game of the final", DATA)
    game = prices[prices["game"] == prices.loc[prices["group"] == "final", "game"].iloc[0]]
    for product in (1, 8):
        days = game[game["product"] == product]
        low, mean, high = (days[column] / days["base_price"] for column in ("low", "mean_price", "high"))
        axes.plot(days["day"], mean, linewidth=1, label=f"computer {product}: mean, and lowest to highest")
        axes.fill_between(days["day"], low, high, alpha=0.25)
    axes.set(xlabel="Day", ylabel="Price (share of base price)")
    axes.legend(frameon=False)
    return figure


def _learning_figure(curves: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(f"Error on group {CURVE_GROUP} by the number of training games", DATA)
    _plot_errors(axes, curves, METHODS, "Training games")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _adaptation_figure(rounds: pd.DataFrame) -> Figure:
    figure, (plain, combined) = panels("Error on the final's remaining games", DATA, 2)
    _plot_errors(plain, rounds, (FIXED, LEARNED), "Completed games")
    _plot_errors(combined, rounds, (FIXED, LEARNED, MIXED, OLD_STACKED, STACKED), "Completed games")
    # The learned predictor starts far above the rest, and would flatten them.
    close = rounds.drop(columns=LEARNED).to_numpy()
    combined.set_ylim(rounds.min(axis=None) * 0.99, close.max() * 1.03)
    plain.set_title("Figure 4: fixed or learned", fontsize=10)
    combined.set_title("Figure 5: using both (magnified)", fontsize=10)
    figure.legend(handles=combined.lines, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _plot_errors(axes: Axes, rms: pd.DataFrame, methods: Sequence[str], label: str) -> None:
    for method, marker in zip(methods, "os^vDP", strict=False):
        axes.plot(rms.index, rms[method], marker=marker, markersize=4, label=method)
    axes.set(xlabel=label, ylabel=RMS_LABEL)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
