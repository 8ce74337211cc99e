from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro import InputError, equilibrium_log_pmf
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.indifference import stop_log_odds
from adapt_kedro.auctions.theory.parameters import RANGES, Bidders

any_bidders = st.fixed_dictionaries({name: st.floats(*bounds) for name, bounds in RANGES.items()})


def test_equation_1_matches_values_solved_at_60_digits():
    table = pd.read_csv(Path(__file__).with_name("equilibrium_values.csv"))
    arguments = table.drop(columns=["model", "duration", "log_probability"])
    found = equilibrium_log_pmf(table["duration"], **arguments)
    np.testing.assert_allclose(found, table["log_probability"], rtol=0, atol=1e-6)


@given(st.floats(-0.05, 0.05), st.floats(0.5, 4), st.floats(0.3, 1.5), st.floats(0, 1), st.integers(1, 100))
def test_equation_2_leaves_a_bidder_indifferent(alpha, loss_aversion, delta, sigma, n):
    def utility(x):
        size = abs(x) if abs(alpha) < 1e-12 else -np.expm1(-alpha * abs(x)) / alpha
        return size if x >= 0 else -loss_aversion * size

    def weight(p):
        return p**delta / (p**delta + (1 - p) ** delta) ** (1 / delta)

    values = torch.tensor([n, 30, 0.75, 0.15, alpha, loss_aversion, delta, sigma], dtype=torch.float64)
    stop, sunk = stop_log_odds(*values[:4], Bidders(*values[4:])).sigmoid().item(), sigma * (n - 1) * 0.75
    bidding = weight(stop) * utility(30 - n * 0.15 - 0.75 - sunk) + weight(1 - stop) * utility(-0.75 - sunk)
    assert bidding == pytest.approx(utility(-sunk), rel=1e-6, abs=1e-6)


def test_rational_bidders_with_no_increment_stop_geometrically():
    n = np.array([1, 7, 5000])
    np.testing.assert_allclose(equilibrium_log_pmf(n, 50, 0.5, 0), np.log(0.01) + (n - 1) * np.log(0.99))


def test_the_last_round_is_decided_in_exact_decimals():
    last, beyond = equilibrium_log_pmf([200, 201], 30.75, 0.75, 0.15)
    assert np.isfinite(last)
    assert beyond == -np.inf


@given(any_bidders, st.integers(1, 300), st.sampled_from([0.01, 0.15, 0.24]))
def test_mass_sums_to_one(bidders, price, increment):
    rounds = np.arange(1, int(price / increment) + 2)
    assert np.exp(equilibrium_log_pmf(rounds, price, 0.6, increment, **bidders)).sum() == pytest.approx(1, abs=1e-9)


def test_gradients_match_finite_differences():
    point = [torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in (0.01, 1.4, 0.8, 0.2)]
    assert torch.autograd.gradcheck(lambda *p: equilibrium_log_pmf([1, 20, 90], 20, 0.75, 0.15, *p), point, rtol=1e-3)


def test_values_and_gradients_are_finite_over_the_whole_range_on_every_swoopo_configuration(swoopo):
    terms = Stakes.of(swoopo.configurations).take((..., None))
    rounds = ((terms.last_round.clamp(max=50_000) - 2) * torch.tensor([0, 0.01, 0.5, 1])).floor() + 1
    for corner in product((-0.3, 0, 0.3), (0.01, 18), (0.3, 1, 1.5), (0, 1)):
        bidders = torch.tensor(corner, dtype=torch.float64, requires_grad=True)
        z = stop_log_odds(rounds, *terms[:3], Bidders(*bidders))
        log_stop, log_go_on = torch.nn.functional.logsigmoid(z), torch.nn.functional.logsigmoid(-z)
        assert z.isfinite().all(), corner
        assert torch.autograd.grad((log_stop + log_go_on).sum(), bidders)[0].isfinite().all(), corner


def test_the_quick_survival_curve_matches_the_exact_one():
    bidders = (0.002, 1.5, 0.85, 0.2)
    terms = Stakes.from_amounts(*np.array([[500.0], [0.6], [0.02]]))
    grid = np.unique(np.geomspace(1, 30_000, 60).astype(int))
    exact = 1 - np.exp(equilibrium_log_pmf(np.arange(1, 30_001), 500, 0.6, 0.02, *bidders)).cumsum()[grid - 1]
    quick = Equilibrium(terms, Bidders(*torch.tensor(bidders, dtype=torch.float64)[:, None])).survival_on(grid)
    np.testing.assert_allclose(quick[0], exact, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"), [("durations", 1.5), ("bid_fee", 0), ("weighting", 0.1), ("retail_price", np.nan)]
)
def test_an_impossible_argument_is_named(name, value):
    with pytest.raises(InputError, match=name):
        equilibrium_log_pmf(**{"durations": 1, "retail_price": 20, "bid_fee": 0.5, "bid_increment": 0.1, name: value})
