import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.experiments.tournaments import Fixture, play
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table
from adapt_kedro.supply_chain.market.maker import Maker, Rates
from adapt_kedro.supply_chain.market.messages import INQUIRY, REQUEST, Decisions

NOTHING = np.zeros(rules.PRODUCTS, np.int64)


class Reckless:
    """Makes random moves, many of them impossible, and scribbles over what it is shown."""

    def __init__(self, rng):
        self.rng = rng
        self.reports = {}

    def act(self, morning):
        draw, slots = self.rng.integers, morning.offers.shape
        inquiries = np.zeros(slots, INQUIRY)
        inquiries["quantity"], inquiries["due"] = draw(-5, 90, slots), morning.day + draw(-1, 15, slots)
        inquiries["reserve"] = draw(0, 1500, slots)
        if morning.report:
            self.reports[morning.day] = morning.report
        morning.parts[:] = morning.computers[:] = morning.orders["price"] = morning.requests["quantity"] = 10**6
        return Decisions(
            bids=draw(-100, 3000, len(morning.requests)),
            deliveries=self.rng.random(len(morning.orders)) < 0.7,
            production=draw(-10, 70, rules.PRODUCTS),
            replies=draw(0, 3, slots),
            inquiries=inquiries,
        )


def reckless_game(seed):
    rng = np.random.default_rng(seed)
    return Game([Reckless(rng) for _ in range(rules.MAKERS)], np.random.SeedSequence(seed))


def assert_goods_are_conserved(game):
    suppliers = game.suppliers
    built_by_suppliers = rules.LINES_OF_PART @ (suppliers.built - suppliers.stock)
    assert (built_by_suppliers == sum(m.parts + m.built @ rules.BILL_OF_MATERIALS for m in game.makers)).all()
    assert (suppliers.units_ordered.sum(axis=0) == built_by_suppliers + suppliers.parts_due.sum(axis=(0, 1))).all()
    assert suppliers.stock.min() >= 0
    for maker in game.makers:
        assert (maker.built == maker.computers + maker.delivered).all()
        assert min(maker.parts.min(), maker.computers.min()) >= 0


def assert_money_is_conserved(game):
    paid_to_suppliers = game.suppliers.value_ordered.sum() - game.suppliers.owed.sum()
    assert paid_to_suppliers == -sum(maker.ledger["parts"] for maker in game.makers)
    requests, winners = np.concatenate(game.requests), np.concatenate(game.winners)
    for seat, maker in enumerate(game.makers):
        won = requests[winners == seat]
        unpaid = maker.cancelled_value + maker.orders["quantity"] @ maker.orders["price"]
        assert maker.ledger["revenue"] == won["quantity"] @ won["price"] - unpaid > 0
        assert maker.balance == pytest.approx(sum(maker.ledger.values()))


@settings(max_examples=3)
@given(st.integers(0, 2**32))
def test_money_parts_and_computers_are_conserved_whatever_agents_do(seed):
    game = reckless_game(seed)
    for day in range(rules.DAYS):
        before = [maker.built.copy() for maker in game.makers]
        game.play_day(day)
        assert_goods_are_conserved(game)
        for maker, built in zip(game.makers, before, strict=True):
            assert (maker.built - built) @ rules.CYCLES <= rules.FACTORY_CYCLES
    assert (game.suppliers.built <= game.suppliers.capacity.sum(axis=0)).all()
    assert_money_is_conserved(game)


def test_a_game_between_real_agents_conserves_everything(game):
    assert_goods_are_conserved(game)
    assert_money_is_conserved(game)


def test_a_supplier_starts_on_an_order_the_day_after_it_is_placed():
    game = reckless_game(0)
    built = []
    for day in range(3):
        game.play_day(day)
        built.append(game.suppliers.built.sum())
    assert game.suppliers.units_ordered[1].sum() > 0
    assert built[1] == 0 < built[2]


def test_real_agents_serve_most_of_the_market_on_time(game):
    assert game.units_ordered.sum() > 0.6 * game.units_requested.sum()
    fines = np.array([-maker.ledger["penalties"] / maker.ledger["revenue"] for maker in game.makers])
    # The rival that buys just in time is often late.
    assert np.median(fines) < 0.02 < fines.max() < 0.1


def test_the_seed_fixes_the_game(tables):
    pd.testing.assert_frame_equal(price_table(play(Fixture("test", "2", seed=0), None)), tables[0])


def test_other_rivals_make_other_prices_from_the_same_customers(tables):
    other = price_table(play(Fixture("test", "1", seed=0), None))
    assert other["units_requested"].equals(tables[0]["units_requested"])
    assert (other["mean_price"] - tables[0]["mean_price"]).abs().mean() > 20


def test_reports_come_every_twenty_days_and_stop_short_of_yesterdays_requests():
    game = reckless_game(0)
    for day in range(45):
        game.play_day(day)
    reports = game.agents[0].reports
    assert list(reports) == [20, 40]
    sold = pd.DataFrame(np.concatenate(game.requests[19:39])).query("product == 3 and price > 0")
    assert reports[40].units_ordered[3] == sold["quantity"].sum()
    assert reports[40].mean_price[3] == pytest.approx(np.average(sold["price"], weights=sold["quantity"]))


@pytest.mark.parametrize(
    ("delivery_day", "paid_on", "penalties"), [(8, 10, 0), (10, 10, 0), (12, 12, 2), (15, 15, 5), (16, None, 5)]
)
def test_payment_waits_for_the_due_day_and_the_fifth_penalty_cancels(delivery_day, paid_on, penalties):
    maker = Maker(Rates(0, 0, 0))
    maker.orders, maker.computers[0] = np.array([(0, 2, 10, 1800, 100, 1500)], REQUEST), 2
    revenue = {}
    for day in range(5, 20):
        maker.run_factory(day, np.full(len(maker.orders), day == delivery_day), NOTHING)
        maker.settle(day)
        revenue.setdefault(maker.ledger["revenue"], day)
    assert revenue.get(3000) == paid_on
    assert maker.ledger["penalties"] == -100 * penalties


def test_an_order_open_at_the_end_pays_the_rest_of_its_penalties():
    maker = Maker(Rates(0, 0, 0))
    maker.orders = np.array([(0, 1, 217, 0, 100, 0), (0, 1, 225, 0, 1, 0)], REQUEST)
    maker.close()
    assert maker.balance == -305


def test_debt_and_stock_cost_money():
    maker = Maker(Rates(debt=0.01, deposit=0.005, storage=0.001))
    maker.book("parts", -1000)
    maker.parts[0], maker.computers[0] = 1, 2
    maker.settle(1)
    assert (maker.ledger["interest"], maker.ledger["storage"]) == pytest.approx((-10, -4.3))
