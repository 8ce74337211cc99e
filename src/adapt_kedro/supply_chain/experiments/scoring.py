"""Errors by test game, and their summaries. Games are independent and days are not, so tests pair games."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.supply_chain.prediction.predictors import Rows


def errors_by_game(predicted: np.ndarray, test: Rows, **labels: object) -> pd.DataFrame:
    """A row per test game: the labels, then `game`, its number of `examples`, and `mse`."""
    squared = pd.Series((predicted - test.y) ** 2).groupby(test.game).agg(["size", "mean"])
    columns = {"game": test.names[squared.index], "examples": squared["size"], "mse": squared["mean"]}
    return pd.DataFrame({**labels, **columns}).reset_index(drop=True)


def per_game(errors: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Averages the runs that tested the same game, so that each game counts once."""
    return errors.groupby([*keys, "game"], sort=False, dropna=False)[["examples", "mse"]].mean().reset_index()


def pooled_rms(errors: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The root mean squared error over all the examples of the test games, for each value of `keys`."""
    games = per_game(errors, keys).assign(total=lambda table: table["examples"] * table["mse"], test_games=1)
    sums = games.groupby(list(keys), sort=False, dropna=False)[["test_games", "examples", "total"]].sum()
    sums["rms"] = np.sqrt(sums.pop("total") / sums["examples"])
    return sums.astype({"examples": int}).reset_index()


def compare(errors: pd.DataFrame, by: str, pairs: Sequence[tuple[str, str]], column: str = "method") -> pd.DataFrame:
    """For each value of `by` and each pair, the first's RMS less the second's: a paired t-test over the games."""
    rms = np.sqrt(per_game(errors, [by, column]).set_index([by, "game", column])["mse"].unstack())
    rows = []
    for value, table in rms.groupby(by):
        for first, second in pairs:
            if len(differences := (table[first] - table[second]).dropna()):
                interval = paired_interval(differences)._asdict()
                details = {"second_rms": table[second].mean(), "test_games": len(differences)}
                rows.append({by: value, "first": first, "second": second, **interval, **details})
    return pd.DataFrame(rows)
