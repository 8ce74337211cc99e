"""Each step of the inference over time, against a plain reference."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, WEEKLY_ITEMS, weeks
from scipy.integrate import quad
from scipy.special import digamma, gammaln, polygamma, softmax
from scipy.stats import multivariate_normal, norm

from adapt_kedro import Forecaster, ForecasterSettings
from adapt_kedro.auctions.forecaster import fitting, movement
from adapt_kedro.auctions.forecaster.drift import condition, noise_covariance
from adapt_kedro.auctions.forecaster.exposure import LOG_CENTRES
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.jumps import infer_jumps
from adapt_kedro.auctions.forecaster.regression import ExactRegression
from adapt_kedro.auctions.forecaster.swings import krige
from adapt_kedro.auctions.forecaster.variances import score


def covariance_of(size, seed):
    root = np.random.default_rng(seed).normal(size=(size, size))
    return root @ root.T / size + 0.1 * np.eye(size)


def test_the_drifts_hypotheses_are_gaussian_regressions_with_and_without_each_jump():
    prior, noise, random = covariance_of(8, 0), covariance_of(4, 1), np.random.default_rng(2)
    seen, steps = random.normal(size=4), random.normal(size=(8, 3))
    found = condition(prior, np.linalg.inv(noise), np.linalg.solve(noise, seen), steps)
    for at, step in enumerate([np.zeros(8), *steps.T]):
        own = prior + np.outer(step, step)
        gain = own[:, :4] @ np.linalg.inv(own[:4, :4] + noise)
        with_prior, without = (multivariate_normal(cov=one).logpdf(seen) for one in (own[:4, :4] + noise, noise))
        widening = np.outer(*[found.widenings[at - 1]] * 2) if at else 0
        assert found.evidence[at] == pytest.approx(with_prior - without)
        np.testing.assert_allclose(found.means[at], gain @ seen)
        np.testing.assert_allclose(found.covariance + widening, own - gain @ own[:4])


def test_noise_is_averaged_over_each_period():
    centres, lengths = np.array([0.5, 1.1, 2.2]), np.array([1, 0.2, 2])
    times = centres[:, None] + lengths[:, None] * (np.arange(400) - 199.5) / 400
    expected = np.exp(-np.abs(times[:, None, :, None] - times[None, :, None]) / 0.3).mean((2, 3))
    np.testing.assert_allclose(noise_covariance(centres, lengths, 0.3), expected / expected[0, 0], rtol=1e-3)


def test_jumps_are_summed_over_every_way_of_cutting_the_periods():
    ended, expected, odds = (
        np.array([9.0, 0, 12, 30, 4]),
        np.array([11, 0, 14, 9, 2.5]),
        np.array([0.1, 0.2, 0.05, 0.3]),
    )
    evidence, logs, squares = [], [], []
    for cuts in map(np.array, product([False, True], repeat=4)):
        edges = [0, *np.flatnonzero(cuts) + 1, 5]
        shape, rate = (2 + np.array([one[a:b].sum() for a, b in pairwise(edges)]) for one in (ended, expected))
        evidence.append(np.log(odds[cuts]).sum() + (2 * np.log(2) + gammaln(shape) - shape * np.log(rate)).sum())
        logs.append(np.repeat(digamma(shape) - np.log(rate), np.diff(edges)))
        squares.append(polygamma(1, shape[-1]) + logs[-1][-1] ** 2)
    means, variances = infer_jumps(ended[None], expected[None], odds, 2.0)
    np.testing.assert_allclose(means[0], softmax(evidence) @ logs)
    assert variances[0] == pytest.approx(softmax(evidence) @ squares - means[0, -1] ** 2)


def test_swings_are_a_regression_with_a_vague_mean():
    seen, precision, vague = np.array([0.3, -0.1, 0.5, 0.9]), np.array([20.0, 5, 9, 40]), 1e6
    evidence = []
    for covariance in (covariance_of(5, 0), covariance_of(5, 1) / 9):
        found, whole = krige(seen[None], precision[None], covariance), covariance + vague
        system = whole[:4, :4] + np.diag(1 / precision)
        variance = whole[4, 4] - whole[4, :4] @ np.linalg.solve(system, whole[4, :4])
        np.testing.assert_allclose(found.means[0], covariance[:, :4] @ np.linalg.solve(system, seen), rtol=1e-4)
        assert found.variance[0] == pytest.approx(variance - 1 / precision.sum(), rel=1e-4)
        evidence.append(found.evidence[0] - multivariate_normal(cov=system).logpdf(seen))
    assert evidence[0] == pytest.approx(evidence[1], abs=1e-4)


def test_the_items_spread_is_weighted_by_its_evidence():
    estimates, errors = np.array([0.4, -0.3, 0.05]), np.array([0.1, 0.15, 0.5])
    spreads = 0.12 * movement.SPREADS
    weights = movement.SPREAD_WEIGHTS * norm.pdf(estimates, 0, np.hypot(spreads[:, None], errors)).prod(1)
    means, _, variance = movement.infer_departures(estimates / errors**2, errors**-2, 0.12)
    assert variance == pytest.approx(np.average(spreads**2, weights=weights))
    np.testing.assert_allclose(means, estimates * variance / (variance + errors**2))


def test_the_step_on_the_elasticity_is_a_dense_newton_step_with_the_levels_free():
    random = np.random.default_rng(0)
    history = weeks(0, random.integers(2, 20, (4, 3))).assign(bid_fee=lambda rows: np.where(rows["day"] < 10, 0.6, 0.7))
    settings = ForecasterSettings(drift=None, supply={"item_spread": 0})
    ledger = Forecaster(settings=settings).fit(history, VECTORS).ledger
    (timeline,), _ = fitting._timelines(ledger, np.zeros(6, int))
    before, hazards = (
        movement.Movement.none(timeline, settings.supply),
        Hazards.of(np.full(6, 150.0), np.zeros((6, 76))),
    )
    residuals, levels = movement.Residuals.of(before, timeline, hazards), covariance_of(6, 0)
    members, weight = np.eye(6)[timeline.spells.configuration], residuals.precision
    level = ExactRegression.of(levels, weight @ members, np.ones(1))
    after = movement.update_movement(before, timeline, hazards, weight @ members, level, settings)
    centres = np.bincount(timeline.item, weight * timeline.crowding) / np.bincount(timeline.item, weight)
    slope = residuals.shape * (timeline.crowding - centres[timeline.item])
    design = np.column_stack([-members, slope])
    curvature = design.T * weight @ design + np.diag([0] * 6 + [0.2**-2])
    curvature[:6, :6] += np.linalg.inv(levels)
    variance = np.linalg.inv(curvature)[6, 6]
    assert after.elasticity_variance == pytest.approx(variance, rel=1e-3)
    assert after.elasticity == pytest.approx(-0.3 + variance * slope @ (residuals.expected - residuals.ended), rel=1e-3)


def test_the_variances_gradient_is_that_of_the_marginal_likelihood():
    stack, random = np.array([covariance_of(9, seed) for seed in range(3)]), np.random.default_rng(0)
    seen, precision, scales = random.normal(size=(9, 2)), random.uniform(1, 30, 9), np.array([1, 0.3])

    def evidence(log_variances):
        systems = [scale * np.tensordot(np.exp(log_variances), stack, 1) + np.diag(1 / precision) for scale in scales]
        return sum(multivariate_normal(cov=system).logpdf(own) for system, own in zip(systems, seen.T, strict=True))

    regression, root = ExactRegression.of(stack.sum(0), precision, scales), np.sqrt(precision)[:, None]
    gradient, _ = score(regression, stack, root * regression.solve(root * seen), np.ones(3))
    np.testing.assert_allclose(gradient, [(evidence(one) - evidence(-one)) / 2e-4 for one in 1e-4 * np.eye(3)], 1e-4)


@pytest.mark.parametrize("shape", [0.6, 1, 2])
def test_a_weibull_hazard_has_its_shape_and_any_move_gives_the_mean_asked_for(shape):
    weibull = Hazards.of(np.full(3, 1e4), np.tile(np.log(shape) + (shape - 1) * LOG_CENTRES, (3, 1)))
    np.testing.assert_allclose(weibull.weibull_shapes, shape, rtol=0.02)
    assert weibull.mean(np.ones(3))[0] == pytest.approx(1e4 * quad(lambda z: np.exp(-(z**shape)), 0, np.inf)[0], 0.02)
    wavy = Hazards(weibull.scale, weibull.rates * (2 + np.sin(3 * LOG_CENTRES)))
    moved = wavy.moved(np.full(3, -0.7), np.array([0, 0.5, 1]))
    np.testing.assert_allclose(moved.mean(np.ones(3)) / wavy.mean(np.ones(3)), np.exp(-0.7), rtol=1e-3)


@pytest.mark.parametrize(("dated", "alone"), [(True, False), (False, False), (False, True)])
def test_an_item_that_falls_to_a_third_is_followed_and_the_others_stay(dated, alone):
    history = weeks(
        1, np.full((12, 12), 30), lambda day, item, count: np.where((day > 70) & (item == 0), 1 / 3, 1), dated
    )
    model = Forecaster().fit(history.query("day < 70"), VECTORS)
    before, later = model.predict(WEEKLY_ITEMS).mean(), history.query("retail_price == 40") if alone else history
    for week in (10, 11):
        model = model.update(later[later["day"] // 7 == week])
    after = model.predict(WEEKLY_ITEMS).mean()
    assert after[0] == pytest.approx(100 / 3, rel=0.25)
    np.testing.assert_allclose(after[1:], before[1:], rtol=0.06)


def test_a_short_shock_is_not_carried_forward():
    def shocks(day, item, count):
        return np.random.default_rng(5).lognormal(0, 0.25, 85)[day.astype(int)] * np.where(day > 83, 1.5, 1)

    model = Forecaster().fit(weeks(0, np.full((12, 12), 60), shocks), VECTORS)
    latest = model.levels.iloc[-1]
    assert latest["level"] == pytest.approx(1, abs=0.08)
    assert latest["period_level"] > 1.2


def test_a_rising_market_is_not_credited_to_a_fee_that_changed_half_way():
    def rising(day, item, count):
        return 1.5 ** (day / 84) * np.where(day > 42, 0.72 / 0.87, 1)

    history = weeks(0, np.full((12, 12), 80), rising).assign(bid_fee=lambda rows: np.where(rows["day"] > 42, 0.75, 0.6))
    model, dearer = Forecaster().fit(history, VECTORS), WEEKLY_ITEMS.assign(bid_fee=0.75)
    gain = np.log(0.87 * model.predict(dearer).mean() / (0.72 * model.predict(WEEKLY_ITEMS).mean()))
    # The second half's auctions are 22% longer than the first's.
    assert abs(gain.mean()) < 0.08
    assert (gain < 2.5 * model.log_ratio_error(WEEKLY_ITEMS, dearer)).all()


def test_a_few_undated_rows_do_not_erase_the_dates():
    history = weeks(0, np.full((10, 12), 15), lambda day, item, count: np.where(day > 50, 0.5, 1))
    model = Forecaster().fit(history[900:], VECTORS).update(history[:897])
    updated = model.update(history[897:900].drop(columns="date"))
    np.testing.assert_allclose(updated.predict(WEEKLY_ITEMS).mean(), model.predict(WEEKLY_ITEMS).mean(), rtol=0.05)


def test_running_auctions_that_bear_the_exports_date_are_no_boom():
    history = weeks(0, np.full((8, 12), 12))
    running = weeks(1, np.ones((1, 12), int)).assign(date=pd.Timestamp("2024-02-26"), finished=False)
    models = [Forecaster().fit(one, VECTORS) for one in (history, pd.concat([history.assign(finished=True), running]))]
    np.testing.assert_allclose(*(model.predict(WEEKLY_ITEMS).mean() for model in models), rtol=0.12)
