"""Everything that passes between the game and an agent. An agent has no other view of the game."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

# A customer's request. It becomes an order once `price` is set. `penalty` is per day, for the whole order.
REQUEST = np.dtype([(field, np.int64) for field in ("product", "quantity", "due", "reserve", "penalty", "price")])
# A request to a supplier. `due` 0 leaves the slot unused, `quantity` 0 asks for a price, `reserve` 0 sets no limit.
INQUIRY = np.dtype([(field, np.int64) for field in ("quantity", "due", "reserve")])
# The answer: `quantity` by `due`, and where that is short of the inquiry, `full_quantity` by `full_due`.
OFFER = np.dtype([(field, np.int64) for field in ("price", "quantity", "due", "full_quantity", "full_due")])

DECLINE, ACCEPT, ACCEPT_LATER = 0, 1, 2


def copy_of(*requests: np.ndarray) -> np.ndarray:
    """A new array of all the requests. As plain integers, because numpy copies records one field at a time."""
    return np.concatenate([each.view(np.int64) for each in requests]).view(REQUEST)


@dataclass(frozen=True)
class MarketReport:
    """Totals and means over the last 20 days; a mean price is NaN where nothing was sold."""

    units_requested: np.ndarray
    units_ordered: np.ndarray
    mean_price: np.ndarray
    parts_ordered: np.ndarray
    parts_delivered: np.ndarray
    mean_part_price: np.ndarray
    mean_line_capacity: np.ndarray


@dataclass(frozen=True)
class Morning:
    """What one maker knows at the start of a day."""

    day: int
    requests: np.ndarray
    # Yesterday's lowest and highest winning price by product (NaN with no sale), and which requests this maker won.
    low: np.ndarray
    high: np.ndarray
    won: np.ndarray
    report: MarketReport | None
    orders: np.ndarray
    computers: np.ndarray
    parts: np.ndarray
    # Undelivered purchases by due day and part, and the answers to yesterday's inquiries by line and slot.
    parts_due: np.ndarray
    offers: np.ndarray
    balance: float


@dataclass(frozen=True)
class Decisions:
    """One maker's moves. The factory carries out `deliveries` and `production` tomorrow."""

    # A unit price per request, 0 for no bid; a flag per order; units per product.
    bids: np.ndarray
    deliveries: np.ndarray
    production: np.ndarray
    # By line and slot: DECLINE, ACCEPT or ACCEPT_LATER for each offer, and today's inquiries.
    replies: np.ndarray
    inquiries: np.ndarray


class Agent(Protocol):
    def act(self, morning: Morning) -> Decisions: ...
