"""How often each item is listed, and what that does to each of its auctions.

An item's auctions last exp(β·x) times as long as they do at its usual supply, where the crowding is

    x = log((supply + 1) / (usual supply + 1))

Supply is in auctions a week. A site with no dates has a fixed number of auctions for a week, so it is a share there.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# A supply this many times beyond an item's record is an extrapolation, and scarcity earns nothing further.
FAR = 2.0


def crowding(auctions: ArrayLike, weeks: ArrayLike, usual_supply: ArrayLike) -> np.ndarray:
    """x, for a number of an item's `auctions` in so many `weeks`.

    A part of a week is compared with what it usually holds: an auction, and that part of the item's others.
    """
    supply = np.maximum(auctions / np.maximum(weeks, 1), 1)
    return np.log((supply + 1) / (2 + np.subtract(usual_supply, 1) * np.minimum(weeks, 1)))


@dataclass(frozen=True, repr=False)
class Supply:
    """The supply of each listing's item. Every array has a value for each listing."""

    item: np.ndarray
    """Numbers from 0, which are equal where listings dilute each other."""
    quantity: np.ndarray
    """How many auctions of the item the listings hold in all."""
    weeks: np.ndarray
    """The length of the schedule."""
    whole: bool
    """Whether the listings are all that their site runs. Only then does a small quantity mean scarcity."""
    record: pd.DataFrame
    """What the history says of the item and its site: a row of `Items.of_listings`."""

    @property
    def known(self) -> np.ndarray:
        return self.record["known"].to_numpy()

    @property
    def usual(self) -> np.ndarray:
        """How many auctions the item has lately had in a schedule of this length; 0 if it is new."""
        return self._of("recent_supply") * self.weeks

    @property
    def least(self) -> np.ndarray:
        """The fewest that it has had, when it was listed at all; 0 if it is new."""
        return self._of("least_supply") * self.weeks * self.known

    @property
    def most(self) -> np.ndarray:
        """The most that it has had. For a new item, what like ones usually have."""
        return np.maximum(self._of("most_supply") * self.weeks, 1)

    @property
    def elasticity(self) -> np.ndarray:
        """β: twice the supply multiplies each auction's bids by 2^β."""
        return self._of("elasticity")

    @property
    def elasticity_error(self) -> np.ndarray:
        return np.hypot(self._of("site_elasticity_error"), self._of("item_elasticity_error"))

    @property
    def learned(self) -> np.ndarray:
        """False where the site's history cannot show dilution, and the elasticity is little more than its prior."""
        return self.record["learned"].to_numpy()

    @property
    def outside(self) -> np.ndarray:
        """Whether the supply is far beyond the item's record."""
        asked = crowding(self.quantity, self.weeks, self._of("usual_supply"))
        scarce = self.whole & self.known & (self.quantity > 0) & (asked < self._at("least_supply") - np.log(FAR))
        return scarce | (asked > self._at("most_supply") + np.log(FAR))

    def crowding(self, quantity: ArrayLike | None = None) -> np.ndarray:
        """x, with another total `quantity` of each listing's item in a schedule of this length, or with its own."""
        asked = crowding(self.quantity if quantity is None else quantity, self.weeks, self._of("usual_supply"))
        # With no history of the site, there is no usual supply to depart from.
        return np.nan_to_num(np.maximum(asked, self.whole * self.known * (self._at("least_supply") - np.log(FAR))))

    def factor(self, quantity: ArrayLike) -> np.ndarray:
        """What another total `quantity` of its item would multiply each auction's bids by."""
        return np.exp(self.elasticity * (self.crowding(quantity) - self.crowding()))

    def with_quantity(self, quantity: np.ndarray) -> Self:
        """The supply if each listing were run so many times."""
        site, week = self.record["site"].to_numpy(), self._of("week")
        by_share = np.maximum(np.bincount(site, quantity)[site], 1) / week
        weeks = np.where(self.record["dated"], self.weeks, by_share if self.whole else np.maximum(by_share, 1))
        return replace(self, quantity=np.bincount(self.item, quantity)[self.item], weeks=weeks)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.item[rows], self.quantity[rows], self.weeks[rows], self.whole, self.record.iloc[rows])

    def elasticity_draws(self, size: int, generator: np.random.Generator) -> np.ndarray:
        """Joint draws of β's error, of shape (listings, size): one part for each site, and one for each item."""
        errors = np.zeros((len(self.item), size))
        for name, labels in (("site", self.record["site"].to_numpy()), ("item", self.item)):
            distinct, position = np.unique(labels, return_inverse=True)
            shocks = generator.standard_normal((len(distinct), size), np.float32)
            errors += self._of(f"{name}_elasticity_error")[:, None] * shocks[position]
        return errors

    def contrast_variance(self, other: Self) -> np.ndarray:
        """What β's error adds to the variance of the log ratio of bids, between these listings and the `other` ones."""
        variance = np.zeros(len(self.item))
        same_site = self.record["site"].to_numpy() == other.record["site"].to_numpy()
        for name, shared in (("site", same_site), ("item", self.item == other.item)):
            ours, theirs = (side._of(f"{name}_elasticity_error") * side.crowding() for side in (self, other))
            variance += ours**2 + theirs**2 - 2 * shared * ours * theirs
        return variance

    def _of(self, column: str) -> np.ndarray:
        return self.record[column].to_numpy(float)

    def _at(self, column: str) -> np.ndarray:
        return crowding(self._of(column), 1, self._of("usual_supply"))
