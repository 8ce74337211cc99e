"""One 220-day game between six agents."""

from collections.abc import Sequence

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.customers import NOBODY, award, draw_requests
from adapt_kedro.supply_chain.market.maker import Maker, Rates
from adapt_kedro.supply_chain.market.messages import Agent, Decisions, MarketReport, Morning, copy_of
from adapt_kedro.supply_chain.market.suppliers import Suppliers, draw_capacities


class Game:
    """The seed fixes demand, supplier capacity and rates, whoever plays. `requests` replays a logged game's."""

    def __init__(
        self, agents: Sequence[Agent], seed: np.random.SeedSequence, requests: list[np.ndarray] | None = None
    ) -> None:
        self._rng = np.random.default_rng(seed)
        self.agents = agents
        self.requests = requests or draw_requests(self._rng)
        self.suppliers = Suppliers(draw_capacities(self._rng))
        rates = Rates.draw(self._rng)
        self.makers = [Maker(rates) for _ in range(rules.MAKERS)]
        # One entry for each day played: bids by maker and request, each request's winner, and the suppliers' answers.
        self.bids: list[np.ndarray] = []
        self.winners: list[np.ndarray] = []
        self.offers: list[np.ndarray] = []
        # By day and product.
        self.low, self.high = np.full((2, rules.DAYS, rules.PRODUCTS), np.nan)
        self.units_requested, self.units_ordered, self.value_ordered = np.zeros((3, rules.DAYS, rules.PRODUCTS))
        self._decisions: list[Decisions] = []

    def play(self) -> "Game":
        for day in range(rules.DAYS):
            self.play_day(day)
        for maker, parts, bill in zip(self.makers, *self.suppliers.ship_remains(), strict=True):
            maker.receive(parts, bill)
            maker.close()
        return self

    def play_day(self, day: int) -> None:
        if day > 0:
            self._carry_out_yesterday(day)
        report = self._report(day) if day > 0 and day % rules.REPORT_INTERVAL == 0 else None
        self._decisions = [agent.act(self._morning(day, seat, report)) for seat, agent in enumerate(self.agents)]

        down_payments = self.suppliers.take_orders(day, np.stack([each.replies for each in self._decisions], axis=1))
        for maker, amount in zip(self.makers, down_payments, strict=True):
            maker.book("parts", -amount)
        self.suppliers.quote(day, np.stack([each.inquiries for each in self._decisions], axis=1))
        self.offers.append(self.suppliers.offers)
        self._hold_auctions(day)

    def _carry_out_yesterday(self, day: int) -> None:
        self.suppliers.build(day)
        parts, bills = self.suppliers.ship(day)
        for seat, (maker, plan) in enumerate(zip(self.makers, self._decisions, strict=True)):
            maker.run_factory(day, plan.deliveries, plan.production)
            maker.take_orders(self.requests[day - 1].compress(self.winners[-1] == seat))
            maker.receive(parts[seat], bills[seat])
            maker.settle(day)

    def _morning(self, day: int, seat: int, report: MarketReport | None) -> Morning:
        # Copies, so that an agent can neither change the game nor watch it change.
        maker, yesterday = self.makers[seat], max(day - 1, 0)
        return Morning(
            day=day,
            requests=copy_of(self.requests[day]),
            low=self.low[yesterday].copy(),
            high=self.high[yesterday].copy(),
            won=self.winners[-1] == seat if self.winners else np.zeros(0, bool),
            report=report,
            orders=copy_of(maker.orders),
            computers=maker.computers.copy(),
            parts=maker.parts.copy(),
            parts_due=self.suppliers.parts_due[seat].copy(),
            offers=self.suppliers.offers[:, seat].copy(),
            balance=maker.balance,
        )

    def _hold_auctions(self, day: int) -> None:
        requests = self.requests[day]
        bids = np.array([each.bids for each in self._decisions], np.int64)
        # An order arrives the day after its bid, so the last day sells nothing.
        winners, requests["price"] = award(requests, bids * (day < rules.LAST_DAY), self._rng)
        self.bids.append(bids)
        self.winners.append(winners)
        sold = requests.compress(winners != NOBODY)
        np.fmin.at(self.low[day], sold["product"], sold["price"].astype(float))
        np.fmax.at(self.high[day], sold["product"], sold["price"].astype(float))
        self.units_requested[day] = np.bincount(requests["product"], requests["quantity"], rules.PRODUCTS)
        self.units_ordered[day] = np.bincount(sold["product"], sold["quantity"], rules.PRODUCTS)
        self.value_ordered[day] = np.bincount(sold["product"], sold["quantity"] * sold["price"], rules.PRODUCTS)

    def _report(self, day: int) -> MarketReport:
        period, suppliers = slice(day - rules.REPORT_INTERVAL, day), self.suppliers
        # Yesterday's requests only become orders today, after the report is made.
        asked = slice(max(period.start - 1, 0), day - 1)
        units, parts = self.units_ordered[asked].sum(axis=0), suppliers.units_ordered[period].sum(axis=0)
        return MarketReport(
            units_requested=self.units_requested[asked].sum(axis=0),
            units_ordered=units,
            mean_price=mean_price(self.value_ordered[asked].sum(axis=0), units),
            parts_ordered=parts,
            parts_delivered=suppliers.units_shipped[period].sum(axis=0),
            mean_part_price=mean_price(suppliers.value_ordered[period].sum(axis=0), parts),
            mean_line_capacity=suppliers.capacity[period].mean(axis=0),
        )


def mean_price(value: np.ndarray, units: np.ndarray) -> np.ndarray:
    return value / np.where(units > 0, units, np.nan)
