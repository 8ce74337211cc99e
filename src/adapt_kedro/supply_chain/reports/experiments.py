"""The page of the experiments on simulated games, beside the paper's results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table, render_report
from adapt_kedro.supply_chain.agents.roster import FINALS, GROUPS
from adapt_kedro.supply_chain.experiments.claims import FAILS, FINAL_NAMES, HOLDS, MILLION, TOLERANCE, UNTESTED
from adapt_kedro.supply_chain.experiments.final_round import (
    EXPERIMENT_OF_FINAL,
    FIXED,
    LEARNED,
    MIXED,
    OLD_STACKED,
    STACKED,
)
from adapt_kedro.supply_chain.experiments.groups import CURVE_GROUP, OTHER_GROUPS, TRANSFERRED, UNTRAINED
from adapt_kedro.supply_chain.experiments.summary import main_errors, transfer_errors
from adapt_kedro.supply_chain.experiments.tournaments import BIDS_ONLY, DATA
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, METHODS, NO_CHANGE, OURS, RIDGE
from adapt_kedro.supply_chain.reports import paper
from adapt_kedro.supply_chain.reports.experiment_verdict import adaptation_verdict, claims_verdict, worth_verdict
from adapt_kedro.supply_chain.reports.parts import four_places, p_value_text, plot_errors, terms_for, tests_table

ADAPTERS = (FIXED, LEARNED, MIXED, OLD_STACKED, STACKED)
BY_GAMES = {"training_games": "games"}
TERMS = terms_for([*METHODS, *ADAPTERS]) | {
    "group": "TacTex and five rivals, who meet in many games. Groups 1 to 3 share no rival; 4 draws on all three.",
    "near final": "A round whose rivals all play in groups 1 to 3.",
    "far final": "A round whose rivals are of kinds that play in no group.",
    OTHER_GROUPS: "Trained on a third of the rows of every game of the other three groups.",
    BIDS_ONLY: "TacTex bids on its learned prediction, but buys parts as if prices would not change.",
    HOLDS: 'In every comparison, the whole 95% interval bears the claim out. "As good as" allows '
    f"{TOLERANCE:.0%} more error.",
    FAILS: "The games contradict the claim, or do not show it. The evidence says which.",
}
# Each measure of Table 6: its heading, and its unit in the stored table's.
MEASURES = {
    "profit": ("profit, $ million", MILLION),
    "revenue": ("revenue, $ million", MILLION),
    "parts_bought": ("parts bought, $ million", MILLION),
    "units_sold": ("computers sold, thousands", 1000),
    "price_per_unit": ("price of a computer, $", 1),
}


def experiments_report(
    prices: pd.DataFrame,
    accounts: pd.DataFrame,
    scores: pd.DataFrame,
    tests: pd.DataFrame,
    choices: pd.DataFrame,
    worth: pd.DataFrame,
    claims: pd.DataFrame,
) -> tuple[str, Figure, Figure, Figure]:
    """The page, then its figures of prices, learning curves and adaptation."""
    tests_of = dict(iter(tests.groupby("experiment")))

    def by_games(experiment: str) -> pd.DataFrame:
        return scores[scores["experiment"] == experiment].pivot(index="training_games", columns="method", values="rms")

    curves, rounds = by_games("learning curve"), {final: by_games(name) for final, name in EXPERIMENT_OF_FINAL.items()}
    market, learning, adapting = _market_figure(prices), _learning_figure(curves), _adaptation_figure(rounds)
    games = accounts.groupby("group", observed=True)["game"].nunique()
    sections = [
        Section("The paper's claims", _claim_tables(claims)),
        Section(
            "Predicting the ten-day price change",
            [four_places(_main_table(scores), "RMS error on each group, trained on that group's other games.")],
        ),
        Section(
            "The games (the paper's Figure 2 and Tables 3 and 5)",
            [
                f"Each group played {games[CURVE_GROUP]} games, and each final {games[FINALS[0]]}. The competition's "
                "agents are not available, so compare patterns with the paper, not values.",
                market,
                _standings(accounts),
            ],
        ),
        Section("Learning curves (Figure 3)", [paper.FIGURE_3, learning, _by_games(curves, METHODS)]),
        Section("Training on one group, testing on another (Table 4)", [_transfer_table(transfer_errors(scores))]),
        Section(
            "Adapting during a final round (Figures 4 and 5)",
            [
                paper.FIGURES_4_AND_5,
                adapting,
                *(_by_games(rms, ADAPTERS, f"RMS error on the {FINAL_NAMES[final]}.") for final, rms in rounds.items()),
            ],
        ),
        Section("What prediction is worth (Table 6)", [_worth_table(worth)]),
        Section("What cross-validation chose", [_choices_table(choices)], folded=True),
        Section("Tests: learning curves", [tests_table(tests_of["learning curve"], BY_GAMES)], folded=True),
        Section("Tests: groups", [tests_table(tests_of["transfer"], {"tested_on": "group"})], folded=True),
        *(
            Section(f"Tests: the {FINAL_NAMES[final]}", [tests_table(tests_of[name], BY_GAMES)], folded=True)
            for final, name in EXPERIMENT_OF_FINAL.items()
        ),
    ]
    verdict = [claims_verdict(claims), *(adaptation_verdict(tests, final) for final in FINALS), worth_verdict(worth)]
    mean, tested = main_errors(scores).loc["mean"], claims[claims["verdict"] != UNTESTED]
    headlines = [
        Headline("Claims that hold", f"{(tested['verdict'] == HOLDS).sum()} of {len(tested)}"),
        Headline(
            "The paper's learner misses by",
            f"{mean[ADDITIVE]:.1%}",
            f"of the base price; its heuristic, {mean[HEURISTIC]:.1%}",
        ),
        Headline(
            "Our learner misses by", f"{mean[OURS]:.1%}", f"of the base price; ridge regression, {mean[RIDGE]:.1%}"
        ),
    ]
    title = "TacTex-06: predicting prices in the supply chain game"
    return render_report(title, DATA, sections, verdict, headlines, TERMS), market, learning, adapting


def _claim_tables(claims: pd.DataFrame) -> list[Table]:
    is_adapting = claims["experiment"].isin(EXPERIMENT_OF_FINAL.values())
    topics = {"Learning to predict, and what it is worth.": claims[~is_adapting], "Adapting.": claims[is_adapting]}
    return [Table(rows[["claim", "verdict", "evidence"]], caption=topic) for topic, rows in topics.items()]


def _main_table(scores: pd.DataFrame) -> pd.DataFrame:
    rms = main_errors(scores)
    learned, heuristic = np.diag(paper.TABLE_4.loc[list(GROUPS)]), paper.TABLE_4.loc[HEURISTIC].to_numpy()
    columns = {
        "additive ÷ heuristic": (rms[ADDITIVE] / rms[HEURISTIC]).map("{:.2f}".format),
        "in the paper": [f"{ratio:.2f}" for ratio in (*learned / heuristic, learned.mean() / heuristic.mean())],
        "ours against additive": (rms[OURS] / rms[ADDITIVE] - 1).map("{:+.1%}".format),
    }
    return rms.assign(**columns).reset_index()


def _standings(accounts: pd.DataFrame) -> Table:
    profit = accounts.pivot_table("profit", "agent", "group", sort=False, observed=True) / MILLION
    profit.columns = pd.Index([FINAL_NAMES.get(group, f"group {group}") for group in profit])
    return Table(profit.reset_index(), dict.fromkeys(profit, "{:.1f}"), "Mean profit, in millions of dollars.")


def _by_games(rms: pd.DataFrame, methods: Sequence[str], caption: str = "RMS error.") -> Table:
    return four_places(rms[list(methods)].rename_axis("games").reset_index(), caption)


def _choices_table(choices: pd.DataFrame) -> Table:
    named = choices.assign(final=choices["tested_on"].map(FINAL_NAMES)).rename(columns=BY_GAMES)
    means = named.drop(columns=["data", "run", "tested_on"]).groupby(["final", "games"], sort=False).mean()
    return Table(means.reset_index(), caption="Means over the draws of completed games.")


def _transfer_table(transfer: pd.DataFrame) -> Table:
    order = [(NO_CHANGE, UNTRAINED), (HEURISTIC, UNTRAINED)]
    order += [(method, source) for method in TRANSFERRED for source in (*GROUPS, OTHER_GROUPS)]
    rows = []
    for method, source in order:
        papers_row = {HEURISTIC: HEURISTIC, ADDITIVE: source}.get(method)
        cells = {
            f"group {group}": f"{rms:.4f}" + (f" ({paper.TABLE_4.loc[papers_row, group]:.4f})" if papers_row else "")
            for group, rms in transfer.loc[(method, source)].items()
        }
        rows.append({"method": method, "trained on": source, **cells})
    return Table(pd.DataFrame(rows), caption="RMS error on each group, with the paper's in brackets.")


def _worth_table(worth: pd.DataFrame) -> Table:
    rows = []
    for row in worth.to_dict("records"):
        heading, unit = MEASURES[row["measure"]]
        rows.append(
            {
                "altered to": row["method"],
                "measure": heading,
                "difference": row["mean"] / unit,
                "in the paper": paper.TABLE_6.get((row["method"], row["measure"])),
                "95% interval": f"{row['low'] / unit:+.2f} to {row['high'] / unit:+.2f}",
                "p": row["p_value"],
                "games": row["games"],
            }
        )
    caption = "An altered TacTex less the unaltered one in the same game."
    return Table(pd.DataFrame(rows), {"difference": "{:+.2f}", "in the paper": "{:+.2f}", "p": p_value_text}, caption)


def _market_figure(prices: pd.DataFrame) -> Figure:
    figure, panel_of_final = panels("Selling prices in the first game of each final", DATA, len(FINALS))
    for axes, final in zip(panel_of_final, FINALS, strict=True):
        game = prices[prices["game"] == prices.loc[prices["group"] == final, "game"].iloc[0]]
        for product in (1, 8):
            days = game[game["product"] == product]
            low, mean, high = (days[column] / days["base_price"] for column in ("low", "mean_price", "high"))
            axes.plot(days["day"], mean, linewidth=1, label=f"computer {product}: mean and range")
            axes.fill_between(days["day"], low, high, alpha=0.25)
        axes.set(xlabel="Day", ylabel="Price (share of base price)")
        axes.set_title(FINAL_NAMES[final].capitalize(), fontsize=10)
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _learning_figure(curves: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(f"Error on group {CURVE_GROUP} by the number of training games", DATA)
    plot_errors(axes, curves, METHODS, "Training games")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _adaptation_figure(rounds: dict[str, pd.DataFrame]) -> Figure:
    figure, panel_of_final = panels("Error on a final's remaining games", DATA, len(rounds))
    for axes, (final, rms) in zip(panel_of_final, rounds.items(), strict=True):
        plot_errors(axes, rms, ADAPTERS, "Completed games")
        # The learned predictor can start far above the rest, and would flatten them.
        axes.set_ylim(rms.min(axis=None) * 0.98, rms.drop(columns=LEARNED).max(axis=None) * 1.05)
        axes.set_title(FINAL_NAMES[final].capitalize(), fontsize=10)
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=5, frameon=False)
    return figure
