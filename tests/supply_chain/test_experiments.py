import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from adapt_kedro.learning.parallel import Compute
from adapt_kedro.supply_chain.experiments import claims, final_round, groups, summary
from adapt_kedro.supply_chain.experiments.scoring import compare, pooled_rms
from adapt_kedro.supply_chain.experiments.settings import Experiments
from adapt_kedro.supply_chain.prediction.features import FEATURES
from adapt_kedro.supply_chain.reports.experiment_verdict import adaptation_verdict

ONE_CORE = Compute(workers=1)


def experiments(**changes):
    counts = {"warm_up_games": 2, "group_games": 10, "final_games": 8, "profit_games": 2, "folds": 5, "runs": 2}
    size = counts | {"training_games": [1], "completed_games": [1, 6], "draws": 2} | changes
    return Experiments(seed=0, size="small", small=size, full=size)


def adapt(final_slope):
    """Adapts from groups in which the change equals the price to a final in which it is `final_slope` times that."""
    rng, tables = np.random.default_rng(0), []
    for group, slope in {"1": 1, "2": 1, "3": 1, "final": 1, "far final": final_slope}.items():
        table = pd.DataFrame(rng.normal(size=(320, 31)), columns=FEATURES)
        games = [f"{group}-{row // 40}" for row in range(320)]
        tables.append(
            table.assign(group=group, game=games, product=1, change=slope * table["price"] + rng.normal(0, 0.3, 320))
        )
    examples = pd.concat(tables)
    old_predictors = final_round.train_old_predictors(examples, ONE_CORE)
    errors, choices = final_round.adapt(examples, old_predictors, experiments(), ONE_CORE)
    errors, choices = (table[table["tested_on"] == "far final"] for table in (errors, choices))
    return pooled_rms(errors, ["training_games", "method"]).set_index(["training_games", "method"])["rms"], choices


def test_old_data_is_mixed_in_when_the_final_is_like_it():
    rms, choices = adapt(final_slope=1)
    assert rms[1, "stacked"] == rms[1, "fixed"]
    assert rms[6, "stacked"] < rms[6, "learned"]
    assert (choices["share of old data"] > 0).all()


def test_old_data_is_dropped_and_old_predictors_reversed_when_the_final_is_their_opposite():
    rms, choices = adapt(final_slope=-1)
    late = choices[choices["training_games"] == 6]
    assert (late["share of old data"] == 0).all()
    assert (late.filter(like="weight of group").sum(axis=1) < 0).all()
    assert rms[6, "stacked"] < rms[6, "learned"] < rms[6, "fixed"]


def test_cross_validation_tests_each_game_once_a_run_and_never_trains_on_it():
    folds = list(groups.cross_validation(experiments()))
    assert all(sorted([*training, *test]) == list(range(10)) for _, training, test in folds)
    assert np.bincount(np.concatenate([test for _, _, test in folds])).tolist() == [2] * 10


def test_a_game_tested_in_several_runs_counts_once():
    rows = [("a", "x", 1.0), ("a", "x", 7.0), ("b", "x", 16.0), ("a", "y", 1.0), ("b", "y", 1.0)]
    errors = pd.DataFrame(rows, columns=["game", "method", "mse"]).assign(examples=10, group="1")
    assert pooled_rms(errors, ["method"])["rms"].tolist() == pytest.approx([10**0.5, 1])
    assert compare(errors, "group", [("x", "y")])[["test_games", "mean"]].to_numpy().tolist() == [[2, 2]]


def test_profit_is_compared_within_each_game():
    rows = [
        (f"{altered}-{luck}", agent, luck + gain)
        for altered, loss in (("no change", 4), ("heuristic", 1), ("prediction for bids only", 2))
        for luck in (0, 100)
        for agent, gain in (("TacTex", 0), (f"TacTex with {altered}", -loss))
    ]
    worth = summary.worth_of_prediction(
        pd.DataFrame(rows, columns=["game", "agent", "profit"]).assign(revenue=0, units_sold=1, parts=0)
    )
    assert worth.query("measure == 'profit'")[["mean", "high"]].to_numpy().tolist() == [[-4, -4], [-1, -1], [-2, -2]]


@pytest.mark.parametrize(
    ("highs", "verdict"), [([-1, -0.1], "holds"), ([-1, 0.1], "fails"), ([np.nan], "fails"), ([], "not tested")]
)
def test_a_claimed_lead_holds_only_if_every_interval_excludes_zero(highs, verdict):
    tests = pd.DataFrame({"high": highs}).assign(mean=-1, low=-2, first="a", second="b", training_games=6)
    assert claims.leads(tests).verdict == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(-0.01, 0.01, "holds"), (-0.5, 0.5, "fails"), (0.1, 0.2, "fails")]
)
def test_as_good_as_needs_more_than_an_interval_too_wide_to_tell(low, high, verdict):
    tests = pd.DataFrame([{"low": low, "high": high}]).assign(mean=0, second_rms=1, first="a", second="b")
    assert claims.keeps_up(tests.assign(training_games=6)).verdict == verdict


@pytest.mark.parametrize(
    ("shares", "verdict"), [([6.1, 2.8, 3.9, 5.0], "fails"), ([5, 5, 5, 5], "fails"), ([12, 9, 5, 1], "holds")]
)
def test_less_old_data_is_claimed_only_on_a_trend_that_the_draws_share(shares, verdict):
    noise = np.random.default_rng(0).normal(0, 2, (6, 4))
    rows = [
        (run, games, (share + each) / 100)
        for run, its_noise in enumerate(noise - noise.mean(axis=0))
        for games, share, each in zip((2, 4, 6, 10), shares, its_noise, strict=True)
    ]
    choices = pd.DataFrame(rows, columns=["run", "training_games", final_round.OLD_SHARE])
    assert claims.share_falls(choices).verdict == verdict


@pytest.mark.parametrize(("high", "words"), [(-0.1, "adapting beats both"), (0.1, "beats learned only at 6 games")])
def test_the_verdict_says_whether_adapting_beats_both_predictors(high, words):
    rows = [
        (games, first, second, high if (games, second) == (10, "learned") else -1)
        for games in (6, 10)
        for first in ("stacked", "mixed")
        for second in ("fixed", "learned")
    ]
    tests = pd.DataFrame(rows, columns=["training_games", "first", "second", "high"]).assign(
        experiment="far adaptation"
    )
    verdict = adaptation_verdict(tests, "far final")
    assert words in verdict
    assert ("does not beat" in verdict) == (high > 0)


@pytest.mark.parametrize("changes", [{"folds": 11}, {"completed_games": [8]}, {"group_games": 1000}])
def test_impossible_sizes_are_refused(changes):
    with pytest.raises(ValidationError):
        experiments(**changes)
