"""Adapting to new rivals as a round's games accumulate: the paper's Figures 4 and 5.

Old data is every game of groups 1 to 3; new data is the completed games of the final. All fits are additive regression.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from adapt_kedro.learning.folds import Mask, out_of_fold
from adapt_kedro.learning.mixing import choose_share, share_of_every_group
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.stacking import stacking_weights
from adapt_kedro.supply_chain.experiments.groups import rows_of
from adapt_kedro.supply_chain.experiments.scoring import errors_by_game
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.stumps import Stumps, fit_stumps

OLD_GROUPS = ("1", "2", "3")
# The first is the fixed predictor.
OLD_PREDICTORS = {"groups 1-3": OLD_GROUPS, **{f"group {group}": (group,) for group in OLD_GROUPS}}
# The paper tries 0 to 5% of 150 games. A smaller run adds the same numbers of games' worth.
OLD_GAMES_WORTH = 1.5 * np.arange(6)

FIXED, LEARNED, MIXED, STACKED, OLD_STACKED = "fixed", "learned", "mixed", "stacked", "old stacked"


@dataclass(frozen=True)
class OldKnowledge:
    predictors: list[Stumps]
    # The old rows to mix in, by share.
    samples: dict[float, Rows]

    def predictions(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([predictor.predict(x) for predictor in self.predictors])


def train_old_predictors(examples: pd.DataFrame, compute: Compute) -> pd.DataFrame:
    sources = [rows_of(examples, groups, with_signals=False) for groups in OLD_PREDICTORS.values()]
    fits = parallel_map(fit_stumps, [(rows.x, rows.y) for rows in sources], compute, "Old predictors")
    tables = [fit.to_table().assign(predictor=name) for name, fit in zip(OLD_PREDICTORS, fits, strict=True)]
    return pd.concat(tables, ignore_index=True).assign(data=DATA)


def adapt(
    examples: pd.DataFrame, old_predictors: pd.DataFrame, settings: Experiments, compute: Compute
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's errors on the games not yet played, and the shares and weights that were chosen."""
    old, final = rows_of(examples, OLD_GROUPS, with_signals=False), rows_of(examples, ["final"], with_signals=False)
    predictors = [Stumps.from_table(table) for _, table in old_predictors.groupby("predictor", sort=False)]
    shares = np.unique(np.minimum(OLD_GAMES_WORTH / len(old.names), 1)).tolist()
    samples = {share: old[share_of_every_group(old.game, share, settings.seed)] for share in shares}
    # One game allows no cross-validation, and the paper then mixes in all the old data.
    several, one = OldKnowledge(predictors, samples), OldKnowledge(predictors, {1.0: old})

    tasks = [(several if len(games) > 1 else one, final, games, run) for run, games in _draws(settings)]
    errors, choices = zip(*parallel_map(_adapt_once, tasks, compute, "Adaptation"), strict=True)
    labels = {"data": DATA, "experiment": "adaptation", "trained_on": "final", "tested_on": "final"}
    return pd.concat(errors, ignore_index=True).assign(**labels), pd.DataFrame(choices).assign(data=DATA)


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
    old: OldKnowledge, final: Rows, completed: np.ndarray, run: int
) -> tuple[pd.DataFrame, dict[str, float]]:
    is_completed = np.isin(final.game, completed)
    new, test = final[is_completed], final[~is_completed]

    def fit_mixed(share: float, rows: Rows) -> Stumps:
        sample = old.samples[share]
        return fit_stumps(np.vstack([sample.x, rows.x]), np.r_[sample.y, rows.y])

    # Mixing nothing is the new predictor that stacking needs, so the two share those fits.
    @cache
    def held_out_predictions(share: float) -> np.ndarray:
        return out_of_fold(
            lambda training, held_out: fit_mixed(share, new[training]).predict(new.x[held_out]), new.game
        )

    def squared_errors(share: float, _: Mask, held_out: Mask) -> np.ndarray:
        return (held_out_predictions(share) - new.y)[held_out] ** 2

    old_on_new, old_on_test = old.predictions(new.x), old.predictions(test.x)
    if len(completed) > 1:
        share = choose_share(squared_errors, list(old.samples), new.game)
        weights = stacking_weights(np.column_stack([old_on_new, held_out_predictions(0.0)]), new.y)
    else:
        share, weights = 1.0, np.eye(len(old.predictors) + 1)[0]

    learned = fit_stumps(new.x, new.y).predict(test.x)
    predictions = {
        FIXED: old_on_test[:, 0],
        LEARNED: learned,
        MIXED: fit_mixed(share, new).predict(test.x),
        OLD_STACKED: old_on_test @ stacking_weights(old_on_new, new.y),
        STACKED: np.column_stack([old_on_test, learned]) @ weights,
    }
    labels = {"training_games": len(completed), "run": run}
    errors = [errors_by_game(predicted, test, method=method, **labels) for method, predicted in predictions.items()]
    named_weights = {
        f"weight of {name}": weight for name, weight in zip([*OLD_PREDICTORS, "new"], weights, strict=True)
    }
    return pd.concat(errors), {**labels, "share of old data": share, **named_weights}
