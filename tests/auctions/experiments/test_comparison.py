import numpy as np
import pandas as pd
import pytest
from scipy import stats

from adapt_kedro.auctions.experiments.comparison import Resampled, summarise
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
        "ADAPT+ forecasts best on 2 of the 3 sound tests. Its lead over the runner-up is beyond chance on clear. "
        "On close its lead could be chance.",
        f"On lost, GT2 beats ADAPT+ by {1 - GAPS.mean():.3f} nats, which is beyond chance.",
        "Leave aside the paper's doubtful, whose scores rest on mislabelled rows.",
        SYNTHETIC,
    ]
