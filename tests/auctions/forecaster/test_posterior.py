"""The algebra, against dense references in float64."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import GOODS, VECTORS, listing, site
from scipy.linalg import block_diag
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import RBF, Matern

from adapt_kedro import Forecaster, ForecasterSettings
from adapt_kedro.auctions.forecaster.approximate_process import ApproximateProcess
from adapt_kedro.auctions.forecaster.exposure import KNOTS, Spells, tally
from adapt_kedro.auctions.forecaster.kernels import Pairs
from adapt_kedro.auctions.forecaster.prior_mean import prior_log_hazard
from adapt_kedro.auctions.forecaster.process import ExactProcess
from adapt_kedro.auctions.records import theory_bids

random = np.random.default_rng(0)
MIXED = listing(
    product=random.choice(GOODS, 90),
    retail_price=random.uniform(20, 400, 90).round(2),
    bid_fee=random.choice([0.3, 0.6], 90),
    bid_increment=random.choice([0.0, 0.02, 0.12], 90),
    timer=random.choice([5.0, 8.0, 10.0, np.nan], 90),
    slot=random.choice(["day", "night", None], 90),
    site=random.choice(["a", "b"], 90),
    duration=random.integers(1, 900, 90),
)


def theta_of(posterior, features):
    means, variances, _ = posterior.process.moments(features)
    return posterior.coefficients(means)[0], variances


def prior_covariances(posterior, left, right):
    level, shape = posterior.kernel(left, right).astype(float)
    return [level, *(variance * shape for variance in posterior.basis.variances[1:])]


@given(st.integers(1, 3000), st.floats(1.1, 500), st.booleans())
def test_endings_and_exposure_are_those_of_a_time_spread_over_the_last_round(duration, scale, finished):
    spell = Spells(*(np.array([value]) for value in (0, duration, finished, 2.0)))
    endings, exposure = tally(spell, np.array([scale]), np.array([1.5]), 1)
    times = (duration - 1 + finished * (np.arange(4000) + 0.5) / 4000) / scale
    ends = np.append(KNOTS[1:], np.inf)
    np.testing.assert_allclose(endings[0], finished * np.histogram(times, [0, *ends])[0] / 2000, atol=1e-3)
    np.testing.assert_allclose(exposure[0], 3 * (times[:, None].clip(KNOTS, ends) - KNOTS).mean(0), atol=1e-6)


def test_the_posterior_agrees_with_a_dense_one_over_all_coefficients_at_once():
    auctions = site(0, 500, shape=1.4).assign(finished=np.arange(500) % 7 > 0)
    posterior = Forecaster(settings=ForecasterSettings(shape_functions=4, drift=None)).fit(auctions, VECTORS)._posterior
    ledger, features, functions = posterior.ledger, posterior.process.features, posterior.basis.functions
    spells = Spells(ledger.auctions["configuration"].to_numpy(), *ledger.spells())
    scale = theory_bids(ledger.configurations)[spells.configuration]
    endings, exposure = (part.ravel() for part in tally(spells, scale, np.ones(500), 12))
    prior_mean = prior_log_hazard(features.increment_share, ForecasterSettings()).ravel()
    # f = prior_mean + design·w, with w standard normal: the full Gaussian variational posterior, coupled over k.
    root = block_diag(*(np.linalg.cholesky(one) for one in prior_covariances(posterior, features, features)))
    design = np.hstack([np.kron(np.eye(12), function[:, None]) for function in functions]) @ root
    mean, covariance = np.zeros(len(root)), 1e-3 * np.eye(len(root))
    for _ in range(20):
        offset = prior_mean + (design @ covariance * design).sum(1) / 2

        def loss(w, offset=offset):
            expected = exposure * np.exp(offset + design @ w)
            return expected.sum() - endings @ design @ w + w @ w / 2, design.T @ (expected - endings) + w

        mean = minimize(loss, mean, jac=True, method="L-BFGS-B", tol=1e-12).x
        covariance = np.linalg.inv(np.eye(len(root)) + design.T * (exposure * np.exp(offset + design @ mean)) @ design)
    dense_means, dense_errors = (
        one.reshape(-1, 12).T for one in (root @ mean, np.diag(root @ covariance @ root.T) ** 0.5)
    )
    means, variances = theta_of(posterior, features)
    assert (np.abs(means - dense_means) < 0.1 * dense_errors).all()
    np.testing.assert_allclose(variances[:, 0] ** 0.5, dense_errors[:, 0], rtol=0.15)
    np.testing.assert_allclose(variances**0.5, dense_errors, rtol=0.25)


@pytest.mark.parametrize("exact_listings", [1000, 20])
def test_regression_and_joint_draws_agree_with_the_textbook_formulas(exact_listings):
    # With every listing an inducing point of the shape too, the approximation must be exact as well.
    settings = ForecasterSettings(exact_listings=exact_listings, inducing_points=300, shape_functions=3)
    posterior = Forecaster(covariates=["timer", "slot"], settings=settings).fit(MIXED[:70], VECTORS)._posterior
    known, new = posterior.process.features, posterior.encoding.features(MIXED[70:], VECTORS)
    assert isinstance(posterior.process, ApproximateProcess if exact_listings == 20 else ExactProcess)
    means, variances = theta_of(posterior, new)
    slopes, expected = np.random.default_rng(1).normal(size=means.shape), 0
    priors = (prior_covariances(posterior, *pair) for pair in ((known, known), (new, known), (new, new)))
    for k, (own, cross, prior) in enumerate(zip(*priors, strict=True)):
        covariance = prior - cross @ np.linalg.solve(own + np.diag(1 / posterior.precision), cross.T)
        np.testing.assert_allclose(means[:, k], cross @ posterior.weights[:, k], atol=1e-5)
        np.testing.assert_allclose(variances[:, k], np.diag(covariance), rtol=1e-4)
        expected += np.outer(slopes[:, k], slopes[:, k]) * covariance
    found = posterior.process.covariance(new, new, slopes, slopes)
    np.testing.assert_allclose(np.diag(found), np.diag(expected), rtol=1e-4)
    # Between neighbourhoods, new listings share only what the known ones can carry.
    np.testing.assert_allclose(found, expected, atol=(1e-4 if exact_listings > 70 else 0.2) * expected.max())
    drawn = posterior.process.draws(new, slopes, np.diag(found), 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(drawn), found, atol=0.04 * found.max())


def test_the_kernel_is_positive_definite_with_its_stated_diagonal_and_formulas():
    posterior = Forecaster(covariates=["timer", "slot"]).fit(MIXED[:60], VECTORS)._posterior
    asked = pd.concat([MIXED, MIXED[:9].assign(site="new", slot="dawn", timer=99.0)])
    features = posterior.encoding.features(asked, VECTORS)
    for matrix, diagonal in zip(posterior.kernel(features, features), posterior.kernel.diagonal(features), strict=True):
        np.testing.assert_allclose(matrix, matrix.T, atol=1e-6)
        np.testing.assert_allclose(np.diag(matrix), diagonal, rtol=1e-5)
        assert np.linalg.eigvalsh(matrix).min() > 0
    scales, log_price = ForecasterSettings().length_scales, np.log(features.held_price)[:, None]
    pairs = Pairs(features, features, scales)
    np.testing.assert_allclose(pairs.price_range, RBF(scales.price_range)(log_price), atol=1e-6)
    np.testing.assert_allclose(pairs.price, Matern(scales.price, nu=0.5)(log_price), atol=1e-6)


def test_variances_are_learned_where_the_differences_are():
    alike = site(0, 4000).assign(duration=lambda rows: np.ceil(rows["retail_price"] * random.exponential(2, 4000)))
    level = [Forecaster().fit(one, VECTORS).variances.set_index("term")["level"] for one in (alike, site(0, 4000))]
    assert level[0].filter(like="product").sum() < level[1].filter(like="product").sum() / 4
