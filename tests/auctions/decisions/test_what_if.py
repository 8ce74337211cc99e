import numpy as np
import pandas as pd
import pytest
from markets import VECTORS, items_of, site

from adapt_kedro import Forecaster, InputError, forecast_total
from adapt_kedro.auctions.decisions import totals
from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.what_if import what_if

SCHEDULE = items_of(site(0)).assign(quantity=50, income_per_bid=0.3)


@pytest.fixture(scope="module")
def two_fees():
    """A fee of 0.90 takes a quarter more than one of 0.60."""
    history = pd.concat([site(0, 1500), site(1, 1500, level=1.5 * 1.25, fee=0.9)], ignore_index=True)
    return Forecaster().fit(history, VECTORS)


def ask(model, listings=SCHEDULE, **changes):
    return what_if(Batch.of(model, listings, days=7), changes)


def test_the_change_is_the_difference_of_two_totals_and_holds_the_truth(two_fees):
    before, after = (
        forecast_total(two_fees, listings, days=7).iloc[0]
        for listings in (SCHEDULE, SCHEDULE.assign(bid_fee=0.9, income_per_bid=0.45))
    )
    change = ask(two_fees, bid_fee="0.9")
    assert change["revenue_change"] == pytest.approx(after["revenue_mean"] - before["revenue_mean"], rel=1e-4)
    assert change["revenue_change"] / before["revenue_mean"] == pytest.approx(0.25, abs=0.08)
    assert 0 < change["revenue_change_p10"] < change["revenue_change"] < change["revenue_change_p90"]
    assert (change["auctions"], change["theory_share"]) == (600, pytest.approx(0, abs=0.05))


@pytest.mark.parametrize("fee", [0.75, 2])
def test_a_fee_that_the_site_never_ran_rests_on_theory(two_fees, fee):
    assert ask(two_fees, bid_fee=fee)["theory_share"] == 1


def test_the_listed_rule_and_live_auctions_change_nothing(two_fees):
    for change in (ask(two_fees, bid_fee=0.6), ask(two_fees, SCHEDULE.assign(bids_so_far=5), bid_fee=0.9)):
        assert not any(change.values())


def test_a_large_schedule_gets_the_same_range_by_groups(two_fees, monkeypatch):
    singly = SCHEDULE.loc[SCHEDULE.index.repeat(50)].assign(quantity=1)
    monkeypatch.setattr(totals, "MOST_DRAWN", 40)
    widths = [
        np.subtract(*(ask(two_fees, rows, bid_fee=0.9)[f"revenue_change_{end}"] for end in ("p90", "p10")))
        for rows in (SCHEDULE, singly)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fee": 1}, "It can change: bid_fee, bid_increment"),
        ({"bid_fee": "dear"}, "dear"),
        ({"bid_fee": -1}, "negative"),
    ],
)
def test_an_impossible_change_is_named(two_fees, changes, message):
    with pytest.raises(InputError, match=message):
        ask(two_fees, **changes)
