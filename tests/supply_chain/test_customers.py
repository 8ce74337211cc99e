import numpy as np
import pandas as pd
import pytest
from scipy import stats

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.customers import NOBODY, award, draw_demand, draw_requests
from adapt_kedro.supply_chain.market.messages import REQUEST


def draws_behind(requests):
    """The uniform draws that each request reveals. Rounding up undoes the rules' rounding down."""
    base_price = rules.BASE_PRICE[requests["product"]]
    return {
        "quantity": requests["quantity"],
        "lead": requests["due"] - requests["day"],
        "reserve": np.ceil(100 * requests["reserve"] / base_price),
        "penalty": np.ceil(100 * requests["penalty"] / (requests["quantity"] * requests["reserve"])),
    }


def count_statistics(requests):
    """A row per game and segment: the level, spread, noise and persistence of its daily request counts."""
    counts = requests.groupby(["day", "game", rules.SEGMENT[requests["product"]]]).size().unstack([1, 2])
    noise = counts.diff().var() / counts.mean()
    return pd.DataFrame({"mean": counts.mean(), "sd": counts.std(), "noise": noise, "drift": counts.diff(10).std()})


@pytest.fixture(scope="module")
def simulated():
    games = []
    for seed in range(40):
        days = draw_requests(np.random.default_rng(seed))
        day = np.repeat(np.arange(rules.DAYS), [len(each) for each in days])
        games.append(pd.DataFrame(np.concatenate(days)).assign(game=seed, day=day))
    return pd.concat(games, ignore_index=True)


@pytest.fixture(scope="module")
def real(real_tables):
    requests = real_tables[1].rename(columns={"due_day": "due", "reserve_price": "reserve"})
    return requests.assign(product=requests["product"] - 1)


def test_base_prices_follow_from_the_parts():
    assert rules.BASE_PRICE.tolist() == [1650, 1750, 1750, 1850, 2150, 2250, 2250, 2350] * 2


def test_requests_span_the_ranges_of_the_rules(simulated):
    ranges = {name: (values.min(), values.max()) for name, values in draws_behind(simulated).items()}
    assert ranges == {"quantity": (1, 20), "lead": (3, 12), "reserve": (75, 125), "penalty": (5, 15)}
    assert simulated["day"].min() == 1


def test_demand_keeps_to_its_bounds_and_its_steepest_trend():
    demand = draw_demand(np.random.default_rng(0))[1:]
    assert ((demand >= [25, 30, 25]) & (demand <= [100, 120, 100])).all()
    assert np.abs(np.diff(np.log(demand), axis=0)).max() <= -np.log(0.95) + 1e-12


@pytest.mark.parametrize("field", ["quantity", "lead", "reserve", "penalty"])
def test_request_fields_match_the_real_games(simulated, real, field):
    counts = [draws_behind(each)[field].value_counts().sort_index() for each in (simulated, real)]
    assert counts[0].index.equals(counts[1].index)
    assert stats.chi2_contingency(counts).pvalue > 0.01


@pytest.mark.parametrize("statistic", ["mean", "sd", "noise", "drift"])
def test_request_counts_match_the_real_games(simulated, real, statistic):
    assert stats.ks_2samp(count_statistics(simulated)[statistic], count_statistics(real)[statistic]).pvalue > 0.01


def test_the_lowest_bid_within_the_reserve_wins_and_ties_are_even():
    requests = np.zeros(1003, REQUEST)
    requests["reserve"] = 100
    bids = np.array([[90, 101, 0, *[50] * 1000], [80, 0, 100, *[50] * 1000]])
    winners, prices = award(requests, bids, np.random.default_rng(0))
    assert winners[:3].tolist() == [1, NOBODY, 1]
    assert prices[:3].tolist() == [80, 0, 100]
    assert winners[3:].mean() == pytest.approx(0.5, abs=0.05)
