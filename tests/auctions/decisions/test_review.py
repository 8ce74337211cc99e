import numpy as np
import pandas as pd
import pytest

from adapt_kedro import Forecaster
from adapt_kedro.auctions.decisions.review import LONGER, MARKET, SHORTER, UNCHANGED, review
from adapt_kedro.auctions.reader import check_auctions

PRICES = pd.Series({"Kettle": 40.0, "Lamp": 60.0, "Drill": 120.0, "Tent": 200.0, "Bike": 450.0})


def auctions(count, seed, factors=1.0):
    generator = np.random.default_rng(seed)
    products = generator.choice(PRICES.index, count)
    mean = (PRICES * factors)[products].to_numpy() * 2.5
    terms = {"product": products, "retail_price": PRICES[products].to_numpy(), "bid_fee": 0.6, "bid_increment": 0.02}
    return check_auctions(pd.DataFrame(terms | {"duration": generator.geometric(1 / mean)}))


@pytest.fixture(scope="module")
def model():
    return Forecaster().fit(auctions(1500, 0), pd.DataFrame(np.eye(len(PRICES)), PRICES.index))


def findings(model, new):
    groups = review(model, new, model).groups
    return groups[groups["finding"] != UNCHANGED].set_index("group")["finding"].to_dict()


def test_a_steady_market_seldom_raises_an_alarm(model):
    assert sum(bool(findings(model, auctions(400, seed))) for seed in range(1, 11)) <= 1


def test_a_drift_is_found_where_it_is(model):
    assert findings(model, auctions(500, 1, 0.6))[MARKET] == SHORTER
    found = findings(model, auctions(500, 1, np.where(PRICES.index == "Tent", 2.5, 1)))
    assert {product: found[product] for product in PRICES.index if product in found} == {"Tent": LONGER}


def test_neither_one_absurd_auction_nor_many_running_ones_pass_for_a_drift(model):
    new = auctions(500, 1)
    total = review(model, new, model).total
    assert total["revenue_actual"] == pytest.approx(0.62 * new["duration"].sum())
    assert not findings(model, new.assign(duration=np.where(new.index == 0, 1_000_000, new["duration"])))
    cut = new.assign(duration=new["duration"].clip(upper=300), finished=new["duration"] < 300)
    assert not findings(model, cut)
    so_far = review(model, cut, model).total
    assert so_far["revenue_actual"] == pytest.approx(cut["duration"] @ np.where(cut["finished"], 0.62, 0.6))
    assert so_far["revenue_actual"] + so_far["revenue_to_come"] == pytest.approx(total["revenue_actual"], rel=0.1)
