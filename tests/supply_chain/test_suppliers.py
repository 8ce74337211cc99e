import numpy as np
import pytest

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.messages import ACCEPT, ACCEPT_LATER, DECLINE, INQUIRY
from adapt_kedro.supply_chain.market.suppliers import Suppliers, draw_capacities

SLOTS = (rules.LINES, rules.MAKERS, rules.INQUIRIES_PER_LINE)


@pytest.fixture
def suppliers():
    return Suppliers(np.full((rules.DAYS, rules.LINES), 550))


def ask(suppliers, day, *by_maker):
    """Sends each maker's (quantity, due, reserve) to the line of the 1,000-dollar CPU, and returns the offers."""
    inquiries = np.zeros(SLOTS, INQUIRY)
    inquiries[0, : len(by_maker), 0] = list(by_maker)
    suppliers.quote(day, inquiries)
    return suppliers.offers[0, : len(by_maker), 0]


@pytest.mark.parametrize(("quantity", "price"), [(0, 500), (1100, 750), (2200, 1000), (3300, 1250)])
def test_price_runs_from_half_of_base_when_idle_to_base_when_full(suppliers, quantity, price):
    assert ask(suppliers, 0, (quantity, 5, 0))["price"] == price


def test_later_commitments_that_later_days_cannot_hold_raise_the_price(suppliers):
    ask(suppliers, 0, (3850, 10, 0))
    suppliers.take_orders(1, np.full(SLOTS, ACCEPT))
    # Days 2 to 9 can build 4,400, which leaves 550 of the first 2,200.
    assert ask(suppliers, 1, (0, 6, 0))["price"] == 875


def test_a_reserve_cuts_the_quantity(suppliers):
    (offer,) = ask(suppliers, 0, (2200, 5, 750))
    assert (offer["price"], offer["quantity"]) == (750, 1100)


def test_a_short_line_offers_part_on_time_or_all_later(suppliers):
    assert ask(suppliers, 0, (1500, 3, 0))[0].tolist()[1:] == (1100, 3, 1500, 4)
    down_payments = suppliers.take_orders(1, np.full(SLOTS, ACCEPT_LATER))
    assert down_payments[0] == 1500 * suppliers.offers["price"][0, 0, 0] // 10
    arrivals = []
    for day in (1, 2, 3):
        suppliers.build(day)
        arrivals.append(suppliers.ship(day + 1)[0][0, 0])
    assert arrivals == [0, 0, 1500]


def test_declining_offers_costs_price_and_priority(suppliers):
    ask(suppliers, 0, (5000, 20, 0))
    suppliers.take_orders(1, np.full(SLOTS, DECLINE))
    assert suppliers.reputation[0, :2] == pytest.approx([2100 / 7100 / 0.75, 1])
    poor, good = ask(suppliers, 1, (800, 4, 0), (800, 4, 0))
    assert poor["price"] > good["price"]
    assert poor["quantity"] < good["quantity"]
    assert poor["quantity"] + good["quantity"] <= 1100


@pytest.mark.parametrize("due", [11, rules.DAYS])
def test_an_inquiry_due_too_soon_or_after_the_game_gets_no_offer(suppliers, due):
    assert ask(suppliers, 10, (10, due, 0))["quantity"] == 0


def test_capacity_walks_in_small_steps_around_the_nominal():
    capacity = draw_capacities(np.random.default_rng(0))
    assert np.abs(np.diff(capacity, axis=0) - 0.01 * (550 - capacity[:-1])).max() <= 28.5
    assert capacity.mean() == pytest.approx(550, rel=0.15)
