"""The 16 supplier lines: their capacity, order books and opinion of each maker."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.compiled import compiled
from adapt_kedro.supply_chain.market.messages import ACCEPT, ACCEPT_LATER, OFFER
from adapt_kedro.supply_chain.market.quotes import ration, set_prices

REVERSION = 0.01
REPUTATION_ENDOWMENT = 2000
REPUTATION_RECOVERY = 100
# However little a line offers, this share of the inquiry, as cut to its reserve, counts as offered.
LEAST_OFFERED_SHARE = 0.2


def draw_capacities(rng: np.random.Generator) -> np.ndarray:
    """Capacity by day and line: a random walk that reverts to the nominal capacity."""
    nominal = rules.NOMINAL_CAPACITY
    capacity = np.empty((rules.DAYS, rules.LINES), np.int64)
    capacity[0] = rng.integers(357, 743, rules.LINES, endpoint=True)
    for day in range(1, rules.DAYS):
        step = nominal * rng.uniform(-0.05, 0.05, rules.LINES) + REVERSION * (nominal - capacity[day - 1])
        capacity[day] = np.maximum(1, capacity[day - 1] + step)
    return capacity


class Suppliers:
    """Arrays are by line, then due day or maker. One maker's orders from a line for one day ship as one."""

    def __init__(self, capacity: np.ndarray) -> None:
        self.capacity = capacity
        self.stock = np.zeros(rules.LINES, np.int64)
        self.built = np.zeros(rules.LINES, np.int64)
        self.booked = np.zeros((rules.LINES, rules.DAYS, rules.MAKERS), np.int64)
        self.owed = np.zeros_like(self.booked)
        self.offers: np.ndarray = np.zeros((rules.LINES, rules.MAKERS, rules.INQUIRIES_PER_LINE), OFFER)
        # The same orders as `booked`, summed as a maker and as a line see them.
        self.parts_due = np.zeros((rules.MAKERS, rules.DAYS, rules.PARTS), np.int64)
        self._commitments = np.zeros((rules.LINES, rules.DAYS), np.int64)
        self._offered = np.full((len(rules.ACCEPTABLE_PURCHASE_RATIO), rules.MAKERS), REPUTATION_ENDOWMENT)
        self._bought = self._offered.copy()
        self._least_offered = np.zeros(self.offers.shape, np.int64)
        # By day and part, for the market report.
        self.units_ordered, self.value_ordered, self.units_shipped = np.zeros((3, rules.DAYS, rules.PARTS), np.int64)

    @property
    def reputation(self) -> np.ndarray:
        """By line and maker."""
        acceptable = rules.ACCEPTABLE_PURCHASE_RATIO[:, None]
        return (np.minimum(acceptable, self._bought / self._offered) / acceptable)[rules.LINE_SUPPLIER]

    def ship(self, day: int) -> tuple[np.ndarray, np.ndarray]:
        """Ships whole orders that are due, oldest first. Returns each maker's parts and its bill."""
        parts, bills = np.zeros((rules.MAKERS, rules.PARTS), np.int64), np.zeros(rules.MAKERS, np.int64)
        _ship(day, self.stock, self.booked, self.owed, self._commitments, self.parts_due, parts, bills)
        self.units_shipped[day] = parts.sum(axis=0)
        return parts, bills

    def ship_remains(self) -> tuple[np.ndarray, np.ndarray]:
        """At the end, a line's stock goes to its oldest orders, whole or not. Returns what `ship` does."""
        parts, bills = np.zeros((rules.MAKERS, rules.PARTS), np.int64), np.zeros(rules.MAKERS, np.int64)
        for line, due, maker in np.argwhere(self.booked):
            order, part = (line, due, maker), rules.LINE_PART[line]
            units = min(self.booked[order], self.stock[line])
            bill = self.owed[order] * units // self.booked[order]
            self.stock[line] -= units
            self.booked[order] -= units
            self.owed[order] -= bill
            self._commitments[line, due] -= units
            self.parts_due[maker, due, part] -= units
            parts[maker, part] += units
            bills[maker] += bill
        return parts, bills

    def take_orders(self, day: int, replies: np.ndarray) -> np.ndarray:
        """Books the accepted offers, and returns each maker's down payments."""
        offers, later = self.offers, replies == ACCEPT_LATER
        units = np.where(later, offers["full_quantity"], offers["quantity"] * (replies == ACCEPT))
        offered = np.maximum(np.maximum(offers["quantity"], units), self._least_offered)
        np.add.at(self._offered, rules.LINE_SUPPLIER, offered.sum(axis=2))
        np.add.at(self._bought, rules.LINE_SUPPLIER, units.sum(axis=2))
        self._offered += REPUTATION_RECOVERY
        self._bought += REPUTATION_RECOVERY

        line, maker, _ = taken = np.nonzero(units)
        due, units = np.where(later, offers["full_due"], offers["due"])[taken], units[taken]
        value, part = units * offers["price"][taken], rules.LINE_PART[line]
        down_payment = value // 10
        np.add.at(self.booked, (line, due, maker), units)
        np.add.at(self.owed, (line, due, maker), value - down_payment)
        np.add.at(self._commitments, (line, due), units)
        np.add.at(self.parts_due, (maker, due, part), units)
        np.add.at(self.units_ordered[day], part, units)
        np.add.at(self.value_ordered[day], part, value)
        return np.bincount(maker, down_payment, rules.MAKERS)

    def build(self, day: int) -> None:
        """A morning's production, for the orders booked on earlier days."""
        made = np.minimum(self.capacity[day], self._commitments.sum(axis=1) - self.stock)
        self.stock += made
        self.built += made

    def quote(self, day: int, inquiries: np.ndarray) -> None:
        """Replaces `offers` with the answers to `inquiries`. One due too soon or after the game gets none."""
        self.offers = np.zeros(inquiries.shape, OFFER)
        self._least_offered[:] = 0
        if day + rules.LEAST_SUPPLY_LEAD > rules.LAST_DAY:
            return
        due = inquiries["due"]
        valid = (due >= day + rules.LEAST_SUPPLY_LEAD) & (due <= rules.LAST_DAY) & (inquiries["quantity"] >= 0)
        line, maker, slot = np.nonzero(valid)
        reputation = self.reputation[line, maker]
        order = np.lexsort((-reputation, line))
        asked, reputation = (line[order], maker[order], slot[order]), reputation[order]
        days, wanted, reserve = due[asked] - day - 1, inquiries["quantity"][asked], inquiries["reserve"][asked]
        price, granted, full_days = np.zeros((3, len(days)), np.int64)

        lines = (self.capacity[day], self.stock, *self._free_capacity(day))
        starts = np.searchsorted(line, np.arange(rules.LINES + 1))
        _answer(*lines, starts, days, wanted, reserve, reputation, price, granted, full_days)

        self._least_offered[asked] = LEAST_OFFERED_SHARE * wanted
        self.offers["price"][asked] = price
        self.offers["quantity"][asked] = granted
        self.offers["due"][asked] = due[asked]
        self.offers["full_quantity"][asked] = np.where(full_days > 0, wanted, 0)
        self.offers["full_due"][asked] = np.where(full_days > 0, day + 1 + full_days, 0)

    def _free_capacity(self, day: int) -> tuple[np.ndarray, np.ndarray]:
        """Capacity less commitments by production day: at today's capacity, and at what a line will promise."""
        load = self._commitments[:, day:].astype(float)
        load[:, 0] = self._commitments[:, : day + 1].sum(axis=1)
        ahead, today = np.arange(load.shape[1]), self.capacity[day, :, None]
        expected = rules.NOMINAL_CAPACITY + (today - rules.NOMINAL_CAPACITY) * (1 - REVERSION) ** ahead
        promised = expected * (1 - 0.005 * np.maximum(ahead - 20, 0))
        promised[:, 0] = self.stock
        return today * (ahead > 0) - load, promised - load


@compiled()
def _answer(
    capacity: np.ndarray,
    stock: np.ndarray,
    free_today: np.ndarray,
    free_promised: np.ndarray,
    starts: np.ndarray,
    days: np.ndarray,
    wanted: np.ndarray,
    reserve: np.ndarray,
    reputation: np.ndarray,
    price: np.ndarray,
    granted: np.ndarray,
    full_days: np.ndarray,
) -> None:
    """Fills the last three arrays. Those after `starts`, where each line's inquiries begin, are by inquiry."""
    for line, part in enumerate(rules.LINE_PART):
        its, base = slice(starts[line], starts[line + 1]), rules.PART_BASE_PRICE[part]
        ahead, units, standing = days[its], wanted[its], reputation[its]
        set_prices(
            free_today[line], stock[line], capacity[line], base, ahead, units, reserve[its], standing, price[its]
        )
        ration(free_promised[line], ahead, units, standing, granted[its], full_days[its])


@compiled()
def _ship(
    day: int,
    stock: np.ndarray,
    booked: np.ndarray,
    owed: np.ndarray,
    commitments: np.ndarray,
    parts_due: np.ndarray,
    parts: np.ndarray,
    bills: np.ndarray,
) -> None:
    for line in range(rules.LINES):
        part = rules.LINE_PART[line]
        for due in range(day + 1):
            if commitments[line, due] == 0:
                continue
            for turn in range(rules.MAKERS):
                # Rotating the first maker keeps the seat from mattering in a shortage.
                maker = (turn + due) % rules.MAKERS
                units = booked[line, due, maker]
                if units <= stock[line]:
                    stock[line] -= units
                    commitments[line, due] -= units
                    parts_due[maker, due, part] -= units
                    parts[maker, part] += units
                    bills[maker] += owed[line, due, maker]
                    booked[line, due, maker] = owed[line, due, maker] = 0
            if commitments[line, due] > 0:
                break
