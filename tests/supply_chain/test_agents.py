import numpy as np
import pytest

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.demand_manager import DemandManager
from adapt_kedro.supply_chain.agents.roster import GROUPS, LINEUPS
from adapt_kedro.supply_chain.agents.schedule import Schedule
from adapt_kedro.supply_chain.agents.supply_manager import Procurement, SupplyManager
from adapt_kedro.supply_chain.market.messages import INQUIRY, OFFER, REQUEST, Morning
from adapt_kedro.supply_chain.prediction.features import MarketHistory
from adapt_kedro.supply_chain.prediction.replay import replay

DAY = 60


def morning(requests=(), orders=(), computers=0, parts=0):
    unknown = np.full(rules.PRODUCTS, np.nan)
    return Morning(
        day=DAY,
        requests=np.array(requests, REQUEST) if len(requests) else np.zeros(0, REQUEST),
        low=unknown,
        high=unknown,
        won=np.zeros(0, bool),
        report=None,
        orders=np.array(list(orders), REQUEST),
        computers=np.full(rules.PRODUCTS, computers),
        parts=np.full(rules.PARTS, parts),
        parts_due=np.zeros((rules.DAYS, rules.PARTS), np.int64),
        offers=np.zeros((rules.LINES, rules.INQUIRIES_PER_LINE), OFFER),
        balance=0,
    )


def test_the_first_three_groups_share_no_rival_and_the_fourth_draws_on_each():
    *first, fourth = (set(LINEUPS[group]) for group in GROUPS)
    assert len(set.union(*first)) == 15
    assert all(fourth & group for group in first)


def test_the_schedule_serves_the_earliest_order_from_stock_and_builds_the_rest():
    schedule = Schedule(morning(orders=[(0, 8, DAY + 9, 0, 0, 0), (0, 10, DAY + 1, 0, 0, 0)], computers=12, parts=20))
    assert schedule.deliveries.tolist() == [False, True]
    assert schedule.production().tolist() == [6] + [0] * 15
    requests = np.array([(0, 14, DAY + 3, 0, 0, 0), (0, 15, DAY + 3, 0, 0, 0)], REQUEST)
    assert schedule.can_fill(requests).tolist() == [True, False]


def test_the_supply_manager_buys_only_what_stock_does_not_cover():
    def units_asked(parts):
        use, nothing = np.full(rules.PARTS, 50.0), np.zeros(rules.PARTS)
        inquiries = SupplyManager(Procurement()).inquiries(morning(parts=parts), use, nothing)
        assert inquiries.dtype == INQUIRY
        return inquiries["quantity"].sum()

    assert units_asked(0) > units_asked(800) > units_asked(5000) == 0


@pytest.mark.parametrize("computers", [60, 150])
def test_a_predicted_rise_holds_stock_back_and_a_predicted_fall_sells_it(game, tables, computers):
    def mean_asking_price(change):
        history, predicted = MarketHistory(), np.zeros(rules.PRODUCTS)
        manager = DemandManager(lambda _: predicted, np.random.default_rng(0))
        cost = np.full(rules.PRODUCTS, 0.2)
        for day in list(replay(*tables))[: DAY - 1]:
            history.observe(day)
            manager.prices(morning(), history, Schedule(morning()), cost)
        predicted[:] = change
        today = morning(game.requests[DAY], computers=computers)
        prices = manager.prices(today, history, Schedule(today), cost)
        return np.where(prices > 0, prices - change / 10, 1.25).mean()

    assert mean_asking_price(0.1) > mean_asking_price(0) > mean_asking_price(-0.1)
