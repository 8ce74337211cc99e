import numpy as np
import pytest

from adapt_kedro.learning.folds import group_folds, out_of_fold
from adapt_kedro.learning.mixing import choose_share, share_of_every_group
from adapt_kedro.learning.stacking import stacking_weights

GROUPS = np.array(list("cabcabddee"))


@pytest.mark.parametrize(("most_folds", "count"), [(None, 5), (2, 2), (9, 5)])
def test_folds_hold_out_every_row_once_and_keep_groups_whole(most_folds, count):
    folds = group_folds(GROUPS, most_folds)
    assert len(folds) == count
    assert (np.sum(folds, axis=0) == 1).all()
    assert all(set(GROUPS[fold]).isdisjoint(GROUPS[~fold]) for fold in folds)


def test_one_group_cannot_be_cross_validated():
    with pytest.raises(ValueError, match="two groups"):
        group_folds(["a", "a"])


def test_out_of_fold_predictions_come_back_in_row_order():
    values = np.arange(10.0)

    def own_value_and_training_total(training, held_out):
        return [(value, values[training].sum()) for value in values[held_out]]

    expected = [(value, values[group != GROUPS].sum()) for value, group in zip(values, GROUPS, strict=True)]
    np.testing.assert_array_equal(out_of_fold(own_value_and_training_total, GROUPS), expected)


@pytest.mark.parametrize(("old_mean", "best"), [(0.0, 1.0), (50.0, 0.0)])
def test_old_data_is_used_only_where_it_resembles_the_new(old_mean, best):
    new, old = np.array([-1.0, 1.0, -2.0, 2.0]), np.full(100, old_mean)

    def losses(share, training, held_out):
        return (new[held_out] - np.r_[new[training], old[: int(100 * share)]].mean()) ** 2

    assert choose_share(losses, [0.0, 0.1, 1.0], groups=range(4)) == best


def test_a_share_is_taken_from_every_group_and_shares_are_nested():
    groups = np.repeat([7, 3], [100, 300])
    small, large = (share_of_every_group(groups, share, seed=0) for share in (0.02, 0.05))
    assert (large[:100].sum(), large[100:].sum()) == (5, 15)
    assert large[small].all()
    assert not share_of_every_group(groups, 0, seed=0).any()


def test_stacking_recovers_weights_that_are_negative_or_do_not_sum_to_one():
    predictions = np.random.default_rng(0).normal(size=(200, 3))
    targets = predictions @ [0.7, -0.2, 0.0]
    np.testing.assert_allclose(stacking_weights(predictions, targets), [0.7, -0.2, 0.0], atol=1e-12)
