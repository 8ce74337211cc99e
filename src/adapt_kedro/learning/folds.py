"""Cross-validation that never splits a group of related rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Mask = NDArray[np.bool_]


def group_folds(groups: ArrayLike, most_folds: int | None = None) -> list[Mask]:
    """The held-out rows of each fold: one group a fold, or `most_folds` folds of about equal size."""
    # Here, because importing scikit-learn takes longer than a forecast.
    from sklearn.model_selection import GroupKFold

    labels = np.asarray(groups)
    count = min(len(np.unique(labels)), most_folds or len(labels))
    if count < 2:
        raise ValueError("Cross-validation needs at least two groups and two folds.")
    return [np.isin(np.arange(len(labels)), rows) for _, rows in GroupKFold(count).split(labels, groups=labels)]


def out_of_fold(
    fit_and_predict: Callable[[Mask, Mask], ArrayLike], groups: ArrayLike, most_folds: int | None = None
) -> NDArray[np.float64]:
    """Each row's prediction by a model that did not see its group.

    `fit_and_predict(training, held_out)` takes two row masks and returns a value, or an array, per held-out row.
    """
    folds = group_folds(groups, most_folds)
    by_fold = np.concatenate([np.asarray(fit_and_predict(~held_out, held_out), dtype=float) for held_out in folds])
    predictions = np.empty_like(by_fold)
    predictions[np.concatenate([np.flatnonzero(held_out) for held_out in folds])] = by_fold
    return predictions
