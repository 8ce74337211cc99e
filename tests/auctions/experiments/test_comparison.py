import numpy as np
import pandas as pd
import pytest
from markets import listing
from scipy import stats

from adapt_kedro.auctions.experiments.claims import BEATS_GAMES, judge_claims
from adapt_kedro.auctions.experiments.comparison import Resampled, compare_runs, item_errors, summarise
from adapt_kedro.auctions.experiments.score_stage import PERIOD_SCORES
from adapt_kedro.auctions.experiments.tables import joined
from adapt_kedro.auctions.reports.summary import SYNTHETIC, verdict

GAPS = np.random.default_rng(0).normal(0.05, 0.2, 12)


def blocks(seeds=1, copies=1, seed_effect=0.0):
    index = pd.MultiIndex.from_product(
        [range(seeds), range(12), range(copies), ["a", "b"]], names=["seed", "block", "_", "method"]
    )
    rows = index.to_frame(index=False).assign(protocol="fee_shift", weight=1.0)
    return rows.assign(nll=6 + (rows["method"] == "b") * (GAPS[rows["block"]] + seed_effect * (-1) ** rows["seed"]))


@pytest.mark.parametrize("repeats", [{}, {"seeds": 8}, {"copies": 50}])
def test_an_interval_is_students_over_products_however_often_each_is_repeated(repeats):
    lead = Resampled.of(blocks(**repeats)).lead(["a"], ["b"])
    assert lead == pytest.approx((GAPS.mean(), *stats.ttest_1samp(GAPS, 0).confidence_interval()), abs=0.005)


def test_seeds_that_disagree_widen_it():
    steady, shaky = (Resampled.of(blocks(8, seed_effect=size)).lead(["a"], ["b"]) for size in (0, 0.3))
    assert shaky.high - shaky.low > 1.5 * (steady.high - steady.low)


def test_the_verdict_says_where_the_forecaster_is_beaten_and_leaves_mislabelled_tests_aside():
    configurations = pd.DataFrame({"configuration": range(13), "product": list("abcdefghijklm")})
    configurations["mislabelled"] = configurations.index == 12
    leads = {"clear": 1 + GAPS, "close": GAPS - GAPS.mean() + 0.01, "lost": GAPS - 1, "doubtful": np.full(13, -5.0)}
    others = dict.fromkeys(["auctions", "weight", "kl", "crps", "floor_share", "forecast_bids", "mean_bids", "seed"], 1)
    scores = joined(
        pd.DataFrame({"protocol": protocol, "method": method, "configuration": range(len(lead)), "nll": nll, **others})
        for protocol, lead in leads.items()
        for method, nll in {"GT1": 9.0, "GT2": 6 + lead, "ADAPT+": 6.0, "Truth": 0.0}.items()
    )
    assert verdict(summarise(configurations, scores.assign(data="made up"), joined([], PERIOD_SCORES))) == [
        f"ADAPT+ forecasts best on 2 of the 3 sound tests. Beyond chance, ADAPT+ beats GT2 by {1 + GAPS.mean():.3f} "
        "nats on clear. Perhaps by chance, ADAPT+ beats GT2 by 0.010 nats on close.",
        f"Beyond chance, ADAPT+ loses to GT2 by {1 - GAPS.mean():.3f} nats on lost.",
        "Leave aside the paper's doubtful, whose scores rest on mislabelled rows. Beyond chance, ADAPT+ loses to GT2 "
        "by 5.000 nats on doubtful.",
        SYNTHETIC,
    ]


def test_a_claim_that_rests_on_the_floor_is_not_shown_once_the_games_have_tails():
    tailed = {f"{game}+TAIL": 6 + GAPS - GAPS.mean() for game in ("GT1", "GT2", "GT3")}
    methods = {"ADAPT": 6.0, "GT1": 8.0, "GT2": 7 + GAPS, "GT3": 9.0, **tailed}
    rows = pd.concat(pd.DataFrame({"method": name, "block": range(12), "nll": nll}) for name, nll in methods.items())
    (claim,) = judge_claims(rows.assign(protocol="fee_shift", seed=0, weight=1.0)).itertuples()
    assert (claim.claim, claim.verdict, claim.tail_verdict) == (BEATS_GAMES, "holds", "not shown")
    assert (claim.lead, claim.tail_lead) == pytest.approx((1 + GAPS.mean(), 0))


def run(nll, entropy=2.0, seeds=(0,)):
    rows = pd.DataFrame({"protocol": "random", "method": "GT2", "configuration": range(12), "nll": nll, "auctions": 5})
    return {
        "configurations": listing(product=list("abcdefghijkl"), configuration=range(12)),
        "configuration_scores": pd.concat(rows.assign(kl=rows["nll"] - entropy, seed=seed) for seed in seeds),
    }


def test_two_runs_are_paired_on_the_splits_that_tested_the_same_auctions():
    (found,) = compare_runs(run(6.0), run(6 + GAPS, seeds=(0, 1))).itertuples()
    expected = 6, GAPS.mean(), *stats.ttest_1samp(GAPS, 0).confidence_interval()
    assert (found.nll_first, found.difference, found.low, found.high) == pytest.approx(expected, abs=0.005)
    assert compare_runs(run(6.0), run(6.0, entropy=2.1)).empty


def test_an_items_error_is_of_its_total_in_each_schedule():
    configurations = listing(configuration=range(3), product=["a", "a", "rare"], bid_fee=[0.5, 0.6, 0.6])
    columns = {"seed": [0, 0, 0, 1], "configuration": [0, 1, 2, 0], "auctions": [10, 10, 19, 20]}
    scores = pd.DataFrame({**columns, "forecast_bids": [130, 90, 999, 70], "mean_bids": 100})
    found = item_errors(configurations, scores.assign(protocol="schedules", method="GT1"))
    assert found["item_error"].tolist() == [(200 + 600) / 4000]
