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
    # It is booked on its due day. Days 6 to 10 can build 2,750, which leaves 1,100 of the first 2,200.
    assert ask(suppliers, 1, (0, 6, 0))["price"] == 750


@pytest.mark.parametrize(("booked", "due", "price"), [(3850, 10, 625), (550, 4, 625), (3300, 10, 500)])
def test_stock_lowers_the_price_only_where_commitments_overflow(suppliers, booked, due, price):
    ask(suppliers, 0, (booked, due, 0))
    suppliers.take_orders(1, np.full(SLOTS, ACCEPT))
    suppliers.stock[0] = 550
    assert ask(suppliers, 1, (0, 6, 0))["price"] == price


def test_a_reserve_cuts_the_quantity(suppliers):
    (offer,) = ask(suppliers, 0, (2200, 5, 750))
    assert (offer["price"], offer["quantity"]) == (750, 1100)


def test_a_short_line_offers_part_on_time_or_all_later(suppliers):
    assert ask(suppliers, 0, (1500, 3, 0))[0].tolist()[1:] == (1100, 3, 1500, 4)
    down_payments = suppliers.take_orders(1, np.full(SLOTS, ACCEPT_LATER))
    assert down_payments[0] == 1500 * suppliers.offers["price"][0, 0, 0] // 10
    arrivals = []
    for day in (2, 3, 4):
        suppliers.build(day)
        arrivals.append(suppliers.ship(day)[0][0, 0])
    assert arrivals == [0, 0, 1500]


def test_a_fifth_of_an_inquiry_counts_as_offered_however_little_is(suppliers):
    assert ask(suppliers, 0, (20_000, 2, 0))["quantity"] == 550
    suppliers.take_orders(1, np.full(SLOTS, ACCEPT))
    assert suppliers.reputation[0, 0] == pytest.approx((2100 + 550) / (2100 + 4000) / 0.75)


def test_stock_left_at_the_end_is_shipped_and_billed(suppliers):
    (offer,) = ask(suppliers, 0, (1100, 5, 0))
    suppliers.take_orders(1, np.full(SLOTS, ACCEPT))
    suppliers.build(2)
    parts, bills = suppliers.ship_remains()
    assert (parts[0, 0], bills[0], suppliers.stock[0]) == (550, 0.9 * 550 * offer["price"], 0)


def test_no_offer_is_for_a_day_after_the_game(suppliers):
    assert ask(suppliers, 215, (2000, 218, 0))["full_quantity"] == 0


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
