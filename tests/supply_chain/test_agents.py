from dataclasses import replace

import numpy as np
import pytest

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.demand_manager import DemandManager
from adapt_kedro.supply_chain.agents.roster import FAR_FINAL, GROUPS, LINEUPS, RULES_OF_THUMB, rival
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


def test_no_kind_of_rival_in_the_far_final_plays_in_a_group():
    def kinds(*lineups):
        names, rng = {name for lineup in lineups for name in LINEUPS[lineup]}, np.random.default_rng(0)
        return {RULES_OF_THUMB[name][0].pricing if name in RULES_OF_THUMB else type(rival(name, rng)) for name in names}

    assert kinds(FAR_FINAL).isdisjoint(kinds(*GROUPS))


def test_the_schedule_serves_the_earliest_order_from_stock_and_builds_the_rest():
    schedule = Schedule(morning(orders=[(0, 8, DAY + 9, 0, 0, 0), (0, 10, DAY + 1, 0, 0, 0)], computers=12, parts=20))
    assert schedule.deliveries.tolist() == [False, True]
    assert schedule.production().tolist() == [6] + [0] * 15
    requests = np.array([(0, 14, DAY + 3, 0, 0, 0), (0, 15, DAY + 3, 0, 0, 0)], REQUEST)
    assert schedule.can_fill(requests).tolist() == [True, False]


def test_the_built_in_agent_bids_near_the_reserve_on_unhurried_requests_above_its_floor():
    wanted = [(0, 1, DAY + 6, 1985, 0, 0)] * 500
    unwanted = [(0, 1, DAY + 5, 1985, 0, 0), (0, 1, 219, 1985, 0, 0), (0, 1, DAY + 6, 1485, 0, 0)]
    bids = BuiltInAgent(np.random.default_rng(0)).act(morning(unwanted + wanted)).bids
    assert not bids[:3].any()
    assert (bids[3:].min(), bids[3:].max()) == pytest.approx((1985 - 0.3 * 500, 1985), abs=3)


@pytest.mark.parametrize(("units", "discount"), [(50, 0.3), (51, 0.2), (400, 0.2), (401, 0.05)])
def test_the_built_in_agent_buys_and_builds_what_it_won_and_discounts_less_when_busy(units, discount):
    agent = BuiltInAgent(np.random.default_rng(0))
    today = replace(morning(orders=[(0, units, DAY + 6, 0, 0, 0)], parts=500), won=np.array([True]))
    moves = agent.act(today)
    assert (moves.production[0], agent.discount) == (units, discount)
    assert (rules.LINES_OF_PART @ moves.inquiries["quantity"].sum(axis=1) == units * rules.BILL_OF_MATERIALS[0]).all()
    assert not agent.act(replace(today, won=np.array([False]))).inquiries["quantity"].any()


def test_the_built_in_agent_ships_from_the_day_before_and_gives_up_lost_orders():
    orders = [(0, 1, DAY + lead, 0, 0, 0) for lead in (2, 1, -2, -4)] + [(1, 1, DAY - 3, 0, 0, 0)]
    today = replace(morning(orders=orders, parts=10), computers=10 * np.eye(rules.PRODUCTS, dtype=np.int64)[0])
    moves = BuiltInAgent(np.random.default_rng(0)).act(today)
    assert moves.deliveries.tolist() == [False, True, True, False, False]
    assert not moves.production.any()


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
