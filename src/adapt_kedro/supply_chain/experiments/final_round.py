"""Adapting to new rivals as a round's games accumulate: the paper's Figures 4 and 5, on a near and a far final.

Old data is every game of groups 1 to 3; new data is the completed games of a final. All fits are additive regression.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import add

import numpy as np
import pandas as pd

from adapt_kedro.learning.folds import Mask, out_of_fold
from adapt_kedro.learning.mixing import choose_share, share_of_every_group
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.stacking import stacking_weights
from adapt_kedro.supply_chain.agents.roster import FAR_FINAL, NEAR_FINAL
from adapt_kedro.supply_chain.experiments.groups import rows_of
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.stumps import Stumps, fit_stumps
from adapt_kedro.supply_chain.prediction.tallies import Tally, quantile_thresholds

OLD_GROUPS = ("1", "2", "3")
# The first is the fixed predictor.
OLD_PREDICTORS = {"groups 1-3": OLD_GROUPS, **{f"group {group}": (group,) for group in OLD_GROUPS}}
# The paper tries 0 to 5% of 150 games. A smaller run adds the same numbers of games' worth.
OLD_GAMES_WORTH = 1.5 * np.arange(6)
EXPERIMENT_OF_FINAL = {NEAR_FINAL: "adaptation", FAR_FINAL: "far adaptation"}
OLD_SHARE = "share of old data"

FIXED, LEARNED, MIXED, STACKED, OLD_STACKED = "fixed", "learned", "mixed", "stacked", "old stacked"


@dataclass(frozen=True)
class Final:
    name: str
    rows: Rows
    # By row and old predictor.
    old_predictions: np.ndarray


def train_old_predictors(examples: pd.DataFrame, compute: Compute) -> pd.DataFrame:
    sources = [rows_of(examples, groups, with_signals=False) for groups in OLD_PREDICTORS.values()]
    fits = parallel_map(fit_stumps, [(rows.x, rows.y) for rows in sources], compute, "Old predictors")
    tables = [fit.to_table().assign(predictor=name) for name, fit in zip(OLD_PREDICTORS, fits, strict=True)]
    return pd.concat(tables, ignore_index=True).assign(data=DATA)


def adapt(
    examples: pd.DataFrame, old_predictors: pd.DataFrame, settings: Experiments, compute: Compute
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's errors on the games not yet played, and the shares and weights that were chosen."""
    old = rows_of(examples, OLD_GROUPS, with_signals=False)
    predictors = [Stumps.from_table(table) for _, table in old_predictors.groupby("predictor", sort=False)]
    shares = np.unique(np.minimum(OLD_GAMES_WORTH / len(old.names), 1)).tolist()
    samples = {share: old[share_of_every_group(old.game, share, settings.seed)] for share in shares}

    tasks = []
    for name in EXPERIMENT_OF_FINAL:
        rows = rows_of(examples, [name], with_signals=False)
        final = Final(name, rows, np.column_stack([predictor.predict(rows.x) for predictor in predictors]))
        # One game allows no cross-validation, and the paper then mixes in all the old data.
        tasks += [(samples if len(games) > 1 else {1.0: old}, final, games, run) for run, games in _draws(settings)]
    errors, choices = zip(*parallel_map(_adapt_once, tasks, compute, "Adaptation"), strict=True)
    return pd.concat(errors, ignore_index=True).assign(data=DATA), pd.DataFrame(choices).assign(data=DATA)


def _draws(settings: Experiments) -> Iterator[tuple[int, np.ndarray]]:
    """Which games count as completed. Draws are turns of a random circle, so that games are tested equally often."""
    size, rng = settings.chosen, np.random.default_rng(settings.seed)
    total = size.final_games
    circles = [rng.permutation(total) for _ in range(0, size.draws, total)]
    for count in sorted({count for count in size.completed_games if count < total}):
        # There are only `total` ways to choose one game, or all but one.
        draws = min(size.draws, total) if count in (1, total - 1) else size.draws
        for run in range(draws):
            yield run, np.roll(circles[run // total], run * total // min(draws, total))[:count]


def _adapt_once(
    samples: dict[float, Rows], final: Final, completed: np.ndarray, run: int
) -> tuple[pd.DataFrame, dict[str, object]]:
    """`samples` are the old rows to mix in, by share."""
    is_completed = np.isin(final.rows.game, completed)
    new, test = final.rows[is_completed], final.rows[~is_completed]
    old_on_new, old_on_test = final.old_predictions[is_completed], final.old_predictions[~is_completed]
    if len(completed) > 1:
        share, weights = _cross_validate(samples, new, old_on_new)
    else:
        share, weights = 1.0, np.eye(len(OLD_PREDICTORS) + 1)[0]

    learned, sample = fit_stumps(new.x, new.y).predict(test.x), samples[share]
    predictions = {
        FIXED: old_on_test[:, 0],
        LEARNED: learned,
        MIXED: fit_stumps(np.vstack([sample.x, new.x]), np.r_[sample.y, new.y]).predict(test.x) if share else learned,
        OLD_STACKED: old_on_test @ stacking_weights(old_on_new, new.y),
        STACKED: np.column_stack([old_on_test, learned]) @ weights,
    }
    labels = {"tested_on": final.name, "training_games": len(completed), "run": run}
    errors = [errors_by_game(predicted, test, method=method, **labels) for method, predicted in predictions.items()]
    named_weights = {
        f"weight of {name}": weight for name, weight in zip([*OLD_PREDICTORS, "new"], weights, strict=True)
    }
    table = pd.concat(errors).assign(experiment=EXPERIMENT_OF_FINAL[final.name], trained_on=final.name)
    return table, {**labels, OLD_SHARE: share, **named_weights}


def _cross_validate(samples: dict[float, Rows], new: Rows, old_on_new: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of old data to mix in and the stacking weights, leaving one completed game out at a time."""
    thresholds = quantile_thresholds(np.vstack([new.x, samples[max(samples)].x]))
    games = {game: new.in_games(game) for game in np.unique(new.game)}
    tallies = {game: Tally.of(rows.x, rows.y, thresholds) for game, rows in games.items()}
    every_game = reduce(add, tallies.values())

    # Mixing nothing is the new predictor that stacking needs, so the two share those fits.
    @cache
    def held_out_predictions(share: float) -> np.ndarray:
        mixed = every_game + Tally.of(samples[share].x, samples[share].y, thresholds)

        def fit_and_predict(_: Mask, held_out: Mask) -> np.ndarray:
            game = new.game[held_out.argmax()]
            return (mixed - tallies[game]).fit().predict(games[game].x)

        return out_of_fold(fit_and_predict, new.game)

    def squared_errors(share: float, _: Mask, held_out: Mask) -> np.ndarray:
        return (held_out_predictions(share)[held_out] - new.y[held_out]) ** 2

    share = choose_share(squared_errors, list(samples), new.game)
    return share, stacking_weights(np.column_stack([old_on_new, held_out_predictions(0.0)]), new.y)
