"""The page of scores, forecasts and acceptance curves for a user's games."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table, render_report
from adapt_kedro.supply_chain.experiments.scoring import compare
from adapt_kedro.supply_chain.experiments.user_bids import CONSTANT, FILTER
from adapt_kedro.supply_chain.experiments.user_games import CURVE_METHODS, FORECASTER, SCORED
from adapt_kedro.supply_chain.prediction.features import HORIZON
from adapt_kedro.supply_chain.prediction.predictors import NO_CHANGE
from adapt_kedro.supply_chain.reports.parts import four_places, plot_errors, terms_for, tests_table

TERMS = {
    "80% range": "Should hold the outcome four times in five. It widens as the game's earlier forecasts miss.",
    "inside the range": "The share of true changes that fell inside PriceForecaster's 80% range.",
    "examples": "Days and products with a mean price both then and ten days later.",
    "estimated price": "The day's mean price, as far as the reported lowest and highest show it.",
    "Brier score": "The mean squared gap between a bid's predicted chance and its result, 1 or 0. Lower is better.",
    FILTER: "The paper's predictor of the price that a bid must beat, updated from each day's report and your results.",
    CONSTANT: "Gives every bid the share of all your bids that won.",
}
NOT_BLIND = (
    "The simulated games were designed with five public games of 2014 in view (dtbinh/CAP6671), in which the agent "
    "prices by the day's number of requests. On those games, or others of that agent, PriceForecaster's score is not "
    "a blind test: expect larger misses against new rivals."
)
UNSCORED = f"No game has a mean_price on two days that are {HORIZON} apart"


def forecast_report(
    scores: pd.DataFrame,
    errors: pd.DataFrame,
    learning_curve: pd.DataFrame,
    forecasts: pd.DataFrame,
    bids: pd.DataFrame,
    acceptance_scores: pd.DataFrame,
    curves: pd.DataFrame,
) -> tuple[str, Figure, Figure, Figure]:
    """The page, then its figures of forecasts, learning and offer acceptance. The last game is the one drawn."""
    data, game = forecasts["data"].iloc[0], forecasts["game"].iloc[-1]
    its_forecasts, its_curves = forecasts[forecasts["game"] == game], curves[curves["game"] == game]
    day, product = its_curves["day"].iloc[0], its_curves["product"].min()
    latest = its_forecasts[its_forecasts["day"] == day].sort_values("product")
    path = _forecast_figure(its_forecasts[its_forecasts["product"] == product].sort_values("day"), data)
    learning = _learning_figure(learning_curve, data)
    acceptance = _acceptance_figure(its_curves[its_curves["product"] == product], bids, data)

    brier = (
        four_places(
            acceptance_scores.drop(columns="data").rename(columns={"brier": "Brier score"}),
            "Your own bids, each judged before its day's results.",
        )
        if len(bids)
        else "There are no bids of your own, so the curves rest on the reported prices and are not scored."
    )
    sections = [
        Section(f"Forecasts for game {game}", [path, _latest_table(latest, day)]),
        *(_accuracy_sections(scores, errors, learning_curve, learning) if len(scores) else []),
        Section(
            "Offer acceptance",
            [
                "The curves are for a request whose reserve price allows the bid. While you win every bid, nothing "
                "shows how much higher the rivals are, and the curve above your own prices is a guess.",
                acceptance,
                brier,
            ],
        ),
    ]
    move = latest["forecast_change"].sum() / latest["estimated_price"].sum()
    outlook = (
        f"In game {game}, prices are expected to {'rise' if move > 0 else 'fall'} by {abs(move):.1%} on average from "
        f"day {day} to day {day + HORIZON}."
    )
    terms = terms_for(method for method in SCORED if method in {*scores["method"], FORECASTER}) | TERMS
    verdict = [*_accuracy_verdict(scores, learning_curve), outlook]
    page = render_report(
        "Price forecasts for the supply chain game", data, sections, verdict, _headlines(scores), terms
    )
    return page, path, learning, acceptance


def _accuracy_verdict(scores: pd.DataFrame, learning_curve: pd.DataFrame) -> list[str]:
    if scores.empty:
        return [f"{UNSCORED}, so the forecasts rest on simulated games alone and could not be checked on yours."]
    by_method = scores.set_index("method")
    ours, others = by_method.loc[FORECASTER], by_method["rms"].drop(FORECASTER)
    games = int(ours["test_games"])
    rank = (
        "No other method scores better here"
        if ours["rms"] < others.min()
        else f"The best is {others.idxmin()}, at {others.min():.1%}"
    )
    accuracy = (
        f"On your {games} {'game' if games == 1 else 'games'} with known prices, the ten-day forecast typically misses "
        f"by {ours['rms']:.1%} of the base price, and predicting no change by {others[NO_CHANGE]:.1%}. {rank}. "
        f"The 80% range held the true change {ours['coverage']:.0%} of the time."
    )
    if games == 1:
        return [
            accuracy,
            NOT_BLIND,
            "It had learned from simulated games alone. A second game will show what learning from yours adds.",
        ]
    curve = learning_curve[learning_curve["method"] == FORECASTER].set_index("training_games")["rms"]
    gain = 1 - curve.iloc[-1] / curve.iloc[0]
    effect = (
        "hardly changes the error"
        if abs(gain) < 0.01
        else f"{'cuts' if gain > 0 else 'raises'} the error by {abs(gain):.0%}"
    )
    return [
        accuracy,
        NOT_BLIND,
        f"On these games, learning from {curve.index[-1]} of yours as well as the simulated ones {effect}.",
    ]


def _headlines(scores: pd.DataFrame) -> list[Headline]:
    if scores.empty:
        return []
    ours, still = (scores.set_index("method").loc[method] for method in (FORECASTER, NO_CHANGE))
    return [
        Headline(
            "Typical miss", f"{ours['rms']:.1%}", f"of the base price; {still['rms']:.1%} if you expect no change"
        ),
        Headline("Inside the 80% range", f"{ours['coverage']:.0%}", f"of {ours['examples']:,} changes"),
    ]


def _accuracy_sections(
    scores: pd.DataFrame, errors: pd.DataFrame, learning_curve: pd.DataFrame, learning: Figure
) -> list[Section]:
    ranked = scores.sort_values("rms")[["method", "rms", "coverage", "test_games", "examples"]]
    caption = (
        "Each game is predicted by models that were not fitted to it. Mind the note above on the five public games."
    )
    table = Table(
        ranked.rename(columns={"rms": "RMS", "coverage": "inside the range", "test_games": "test games"}),
        {"RMS": "{:.4f}", "inside the range": "{:.1%}", "examples": "{:,}"},
        caption,
        ranked["method"] == FORECASTER,
    )
    curve = _curve_table(learning_curve).rename_axis("your games").reset_index()
    by_game = np.sqrt(errors.pivot_table("mse", "game", "method", sort=False)).reset_index()
    tests = compare(errors, "data", [(FORECASTER, method) for method in scores["method"] if method != FORECASTER])
    details = [four_places(by_game, "RMS error by game."), *([tests_table(tests, {})] if len(by_game) > 1 else [])]
    return [
        Section("How well the ten-day change is predicted", [table]),
        Section(
            "From simulated games to yours", [learning, four_places(curve, "RMS error on the games not learned from.")]
        ),
        Section("Game by game", details, folded=True),
    ]


def _latest_table(latest: pd.DataFrame, day: int) -> Table:
    columns = {
        "product": latest["product"],
        "forecast price": latest["forecast_price"],
        "80% range": latest["forecast_price_p10"].map("{:,.0f} to ".format)
        + latest["forecast_price_p90"].map("{:,.0f}".format),
        "estimated price": latest["estimated_price"],
        "forecast change": latest["forecast_change"],
        "actual price": latest["actual_price"],
    }
    table = pd.DataFrame(columns).dropna(axis="columns", how="all")
    caption = f"From day {day} to day {day + HORIZON}, in dollars. forecasts.csv has every game and day."
    return Table(table, dict.fromkeys(table.select_dtypes("float"), "{:,.0f}"), caption)


def _curve_table(learning_curve: pd.DataFrame) -> pd.DataFrame:
    rms = learning_curve.pivot(index="training_games", columns="method", values="rms")
    return rms[[method for method in CURVE_METHODS[::-1] if method in rms]]


def _learning_figure(learning_curve: pd.DataFrame, data: str) -> Figure:
    figure, (axes,) = panels("Error by the number of your games learned from", data)
    rms = _curve_table(learning_curve)
    plot_errors(axes, rms, list(rms), "Your games (0 is simulated games alone)")
    if rms.empty:
        axes.text(0.5, 0.5, f"{UNSCORED}.", ha="center", wrap=True, transform=axes.transAxes)
    else:
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _forecast_figure(forecasts: pd.DataFrame, data: str) -> Figure:
    figure, (axes,) = panels("Forecast and actual mean price", data)
    day = forecasts["forecast_day"]
    if forecasts["actual_price"].notna().any():
        axes.plot(day, forecasts["actual_price"], color="0.3", linewidth=1, label="actual")
    else:
        axes.plot(forecasts["day"], forecasts["estimated_price"], color="0.3", linewidth=1, label="estimated")
    axes.plot(day, forecasts["forecast_price"], label="forecast ten days earlier")
    axes.fill_between(
        day, forecasts["forecast_price_p10"], forecasts["forecast_price_p90"], alpha=0.2, label="80% range"
    )
    axes.set(xlabel="Day", ylabel=f"Price of computer {forecasts['product'].max()} (dollars)")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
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
