"""The Supply Manager: buys parts to cover a projected use, early when that is cheaper than waiting."""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import ACCEPT, DECLINE, INQUIRY, Morning

LINE_BASE_PRICE = rules.PART_BASE_PRICE[rules.LINE_PART, None]
IS_CHEAP = rules.PART_BASE_PRICE < 1000
LAST_USEFUL_DAY = rules.LAST_DAY - 4
MEMORY = 0.85
# What it will pay extra, in dollars a unit, to secure a part now.
WORTH_OF_CERTAINTY = 30
# An inquiry for more than this would push up its own price.
MOST_UNITS = 500


@dataclass(frozen=True)
class Procurement:
    """`leads`: days ahead of the five daily inquiries. `most_price`: the limit, over base, for a CPU needed soon."""

    leads: tuple[int, int, int, int, int] = (3, 6, 10, 16, 25)
    buffer_days: float = 5
    most_price: float = 1.05


class SupplyManager:
    def __init__(self, procurement: Procurement) -> None:
        self._leads = np.array(procurement.leads)
        # Recent quotes by line and lead, in fractions of the base price.
        self._quotes = np.full((rules.LINES, rules.INQUIRIES_PER_LINE), 0.7)
        # A missing cheap part idles a dear CPU, so it is worth a larger premium and a larger buffer.
        self._most_price = procurement.most_price + 0.5 * IS_CHEAP[rules.LINE_PART]
        self._buffer_days = procurement.buffer_days + 4 * IS_CHEAP[:, None]

    def read_offers(self, morning: Morning) -> np.ndarray:
        """Learns today's prices and returns the replies."""
        offers = morning.offers
        quoted = np.minimum(offers["price"] / LINE_BASE_PRICE, 1.3)
        self._quotes = np.where(quoted > 0, MEMORY * self._quotes + (1 - MEMORY) * quoted, self._quotes)
        # Suppliers already cut quantities to the reserve, and declining would cost reputation.
        return np.where(offers["quantity"] > 0, ACCEPT, DECLINE)

    def replacement_cost(self) -> np.ndarray:
        """What the parts of each product would cost to buy again, in fractions of its base price."""
        by_line = (self._quotes.mean(axis=1) + self._quotes.min(axis=1)) / 2
        by_part = rules.LINES_OF_PART @ by_line / rules.LINES_OF_PART.sum(axis=1)
        return rules.BILL_OF_MATERIALS @ (by_part * rules.PART_BASE_PRICE) / rules.BASE_PRICE

    def inquiries(self, morning: Morning, daily_use: np.ndarray, spoken_for: np.ndarray) -> np.ndarray:
        """`daily_use` is the projected use of each part; `spoken_for` is what open orders need, less spare stock."""
        days_to_cover = np.minimum(self._leads + self._buffer_days, LAST_USEFUL_DAY - morning.day)
        just_accepted = rules.LINES_OF_PART @ morning.offers["quantity"].cumsum(axis=1)
        wanted = daily_use[:, None] * days_to_cover + (spoken_for - morning.parts)[:, None] - just_accepted
        preference = np.exp(self._quotes / -0.05)
        share = preference / (rules.LINES_OF_PART @ preference)[rules.LINE_PART]
        inquiries = np.zeros(share.shape, INQUIRY)
        _ask(morning.day, self._leads, wanted, morning.parts_due, share, self._quotes, self._most_price, inquiries)
        return inquiries


@compiled()
def _ask(
    day: int,
    leads: np.ndarray,
    wanted: np.ndarray,
    parts_due: np.ndarray,
    share: np.ndarray,
    quotes: np.ndarray,
    most_price: np.ndarray,
    inquiries: np.ndarray,
) -> None:
    """Fills `inquiries`. `wanted` is by part and lead, before deliveries; `share` is each line's share of its part."""
    for line, part in enumerate(rules.LINE_PART):
        base, covered, quoted = rules.PART_BASE_PRICE[part], 0.0, 0.0
        for slot, lead in enumerate(leads):
            gap = max(wanted[part, slot] - parts_due[: day + lead + 2, part].sum() - covered, 0)
            covered += gap
            inquiry = inquiries[line, slot]
            inquiry["due"] = day + lead if day + lead <= LAST_USEFUL_DAY else 0
            # Close the nearest gap quickly and later ones gradually: the projection will change.
            inquiry["quantity"] = min(gap * min(1, 3 / lead + 0.1) * share[line, slot], MOST_UNITS)
            # Pay no more for a far day than the nearer days have been costing.
            if_waiting = quoted / slot + WORTH_OF_CERTAINTY / base if slot else np.inf
            inquiry["reserve"] = min(if_waiting, most_price[line]) * base
            quoted += quotes[line, slot]
