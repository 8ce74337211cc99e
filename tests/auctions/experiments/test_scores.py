import numpy as np
import pytest
from markets import listing
from scipy import stats

from adapt_kedro.auctions.experiments.calibration import PIT_COLUMNS, calibration
from adapt_kedro.auctions.experiments.scores import score_configurations
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES
from adapt_kedro.learning.intervals import paired_interval


def under_gt1(**columns):
    history = History.from_records(listing(**{"finished": True, **columns}))
    return Equilibrium(Stakes.of(history.configurations), GAMES["GT1"].bidders(len(history))), history


def test_scores_match_their_definitions_on_a_geometric_duration():
    durations, truth, rounds = np.array([3, 3, 170, 900]), stats.geom(0.006), np.arange(1, 20_000)
    scores = score_configurations(*under_gt1(bid_increment=0.0, duration=durations)).iloc[0]
    assert scores["nll"] == pytest.approx(-truth.logpmf(durations).mean())
    assert scores["kl"] == pytest.approx(scores["nll"] - stats.entropy([2, 1, 1]))
    assert scores["crps"] == pytest.approx(
        ((truth.cdf(rounds) - (rounds >= durations[:, None])) ** 2).sum(1).mean(), rel=2e-3
    )


def test_an_unfinished_auction_counts_for_its_bids_and_those_still_expected():
    scores = score_configurations(*under_gt1(bid_increment=0.0, duration=[100, 300], finished=[True, False])).iloc[0]
    mean = 1 / 0.006
    assert scores[["forecast_bids", "mean_bids"]].tolist() == pytest.approx([mean, (100 + 299 + mean) / 2], rel=0.01)


def test_an_auction_that_theory_rules_out_hits_the_floor():
    scores = score_configurations(*under_gt1(duration=[5000])).iloc[0]
    assert scores[["nll", "floor_share"]].tolist() == [pytest.approx(30 * np.log(10)), 1]


def test_the_true_distribution_is_calibrated_even_when_few_rounds_are_likely():
    rounds = np.arange(1, 60)
    row = calibration(*under_gt1(retail_price=2, bid_increment=0.0, duration=rounds, count=stats.geom.pmf(rounds, 0.3)))
    np.testing.assert_allclose(row[PIT_COLUMNS], 0.05, atol=1e-6)
    np.testing.assert_allclose(row.filter(like="coverage"), [[0.5, 0.8, 0.95]], atol=1e-6)


def test_a_forecast_that_is_too_short_piles_up_at_the_right():
    row = calibration(*under_gt1(bid_increment=0.0, duration=[2000, 3000])).iloc[0]
    assert row[["pit_100", "coverage_95"]].tolist() == [pytest.approx(1), pytest.approx(0)]


def test_a_paired_interval_matches_scipy():
    differences = [0.3, -0.1, 0.5, 0.2]
    test = stats.ttest_1samp(differences, 0)
    assert paired_interval(differences)[1:] == pytest.approx((*test.confidence_interval(), test.pvalue))
