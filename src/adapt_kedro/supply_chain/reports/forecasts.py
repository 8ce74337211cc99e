"""The page of scores, forecasts and acceptance curves for a user's games."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report
from adapt_kedro.supply_chain.experiments.scoring import compare
from adapt_kedro.supply_chain.prediction.features import HORIZON
from adapt_kedro.supply_chain.prediction.predictors import METHODS, OURS
from adapt_kedro.supply_chain.reports.parts import PAIRED_TESTS, four_places, tests_table


def forecast_report(
    scores: pd.DataFrame,
    errors: pd.DataFrame,
    forecasts: pd.DataFrame,
    bids: pd.DataFrame,
    acceptance_scores: pd.DataFrame,
    curves: pd.DataFrame,
) -> tuple[str, Figure, Figure]:
    """The page, then its figures of forecasts and of offer acceptance. The last game is the one drawn."""
    data, game = scores["data"].iloc[0], forecasts["game"].iloc[-1]
    its_forecasts, its_curves = forecasts[forecasts["game"] == game], curves[curves["game"] == game]
    day, product = its_curves["day"].iloc[0], its_curves["product"].min()
    path = _forecast_figure(its_forecasts[its_forecasts["product"] == product].sort_values("day"), data)
    acceptance = _acceptance_figure(its_curves[its_curves["product"] == product], bids, data)

    by_game = np.sqrt(errors.pivot_table("mse", "game", "method", sort=False)).reset_index()
    tests = compare(errors, "data", [(OURS, method) for method in METHODS if method != OURS])
    latest = its_forecasts[its_forecasts["day"] == day].set_index("product").filter(regex="price|change").sort_index()
    latest = latest.dropna(axis="columns", how="all")
    sections = [
        Section(
            "Ten-day price change",
            [
                "RMS error as a share of the base price. Each game is predicted by models trained on other games.",
                four_places(scores.drop(columns="data")).rename(columns=lambda name: name.replace("_", " ")),
                PAIRED_TESTS,
                tests_table(tests, {}),
                "RMS error by game:",
                four_places(by_game),
            ],
        ),
        Section(
            f"Forecasts for game {game}",
            [
                path,
                f"From day {day} to day {day + HORIZON}, in dollars. forecasts.csv has every game and day.",
                latest.map("{:,.0f}".format, na_action="ignore")
                .rename(columns=lambda name: name.replace("_", " "))
                .reset_index(),
            ],
        ),
        Section(
            "Offer acceptance",
            [
                "The curves are for a request whose reserve price allows the bid. While you win every bid, nothing "
                "shows how much higher the rivals are, and the curve above your own prices is a guess.",
                acceptance,
                "Brier scores of your own bids, each judged before its day's results; lower is better."
                if len(bids)
                else "There are no bids of your own, so the curves rest on the reported prices and are not scored.",
                *([four_places(acceptance_scores.drop(columns="data"))] if len(bids) else []),
            ],
        ),
    ]
    return render_report("Price forecasts for the supply chain game", data, sections), path, acceptance


def _forecast_figure(forecasts: pd.DataFrame, data: str) -> Figure:
    figure, (axes,) = panels("Forecast and actual mean price", data)
    axes.plot(forecasts["forecast_day"], forecasts["actual_price"], color="0.5", linewidth=1, label="actual")
    axes.plot(forecasts["forecast_day"], forecasts["forecast_price"], label="forecast ten days earlier")
    axes.set(xlabel="Day", ylabel=f"Price of computer {forecasts['product'].max()} (dollars)")
    axes.legend(frameon=False)
    return figure


def _acceptance_figure(curves: pd.DataFrame, bids: pd.DataFrame, data: str) -> Figure:
    figure, axes = panels("The chance that a bid wins", data, 2 if len(bids) else 1)
    for ahead in (1, HORIZON // 2, HORIZON):
        curve = curves[curves["days_ahead"] == ahead]
        axes[0].plot(curve["bid"], curve["win_chance"], label=f"day {curve['day'].iloc[0] + ahead}")
    axes[0].set(xlabel=f"Bid for computer {curves['product'].iloc[0]} (dollars)", ylabel="Chance of winning")
    axes[0].set_ylim(-0.03, 1.03)
    axes[0].legend(frameon=False)
    if len(bids):
        tenths = bids.groupby(bids["win_chance"].round(1))[["win_chance", "own_won"]].mean()
        axes[1].plot([0, 1], [0, 1], color="0.7", linestyle="--")
        axes[1].plot(tenths["win_chance"], tenths["own_won"], marker="o")
        axes[1].set(xlabel="Predicted chance, all games", ylabel="Share of own bids that won")
    return figure
