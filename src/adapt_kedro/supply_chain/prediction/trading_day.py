"""One day of the customer market as an agent knows it the next morning: the only input of every prediction."""

from dataclasses import dataclass

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.messages import Morning


@dataclass(frozen=True)
class TradingDay:
    """Prices are fractions of the base price, and NaN where there was no sale or no bid."""

    # By product.
    request_count: np.ndarray
    units_requested: np.ndarray
    low: np.ndarray
    high: np.ndarray
    # By request.
    product: np.ndarray
    quantity: np.ndarray
    lead_days: np.ndarray
    reserve: np.ndarray
    bid: np.ndarray
    won: np.ndarray

    @classmethod
    def from_play(cls, requests: np.ndarray, bids: np.ndarray, next_morning: Morning) -> "TradingDay":
        product, quantity = requests["product"].copy(), requests["quantity"].copy()
        base = rules.BASE_PRICE[product]
        return cls(
            request_count=np.bincount(product, minlength=rules.PRODUCTS),
            units_requested=np.bincount(product, quantity, rules.PRODUCTS),
            low=next_morning.low / rules.BASE_PRICE,
            high=next_morning.high / rules.BASE_PRICE,
            product=product,
            quantity=quantity,
            lead_days=requests["due"] - (next_morning.day - 1),
            reserve=requests["reserve"] / base,
            bid=np.where(bids > 0, bids / base, np.nan),
            won=next_morning.won,
        )
