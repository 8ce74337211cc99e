"""The candidates as a problem to solve: what each earns at any quantity, and the room that the limits leave."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.planning.limits import Limits, least_and_most
from adapt_kedro.auctions.decisions.planning.usual import recent_auctions, scaled_to_fit, shares
from adapt_kedro.auctions.decisions.terms import terms_and_own_columns
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.forecaster.supply import Supply
from adapt_kedro.auctions.revenue import mean_revenue, per_bid
from adapt_kedro.errors import InputError

# With no budget, the prizes are worth at most this many times the usual. Bidders' pockets are only so deep, and the
# model knows how an item dilutes itself, not how it dilutes the others.
MOST_WORTH = 2.0
# Among an item's candidates, each one's share grows by at most this factor.
MOST_SHARE = 2.0


@dataclass(frozen=True)
class Earnings:
    """What one auction of each listing earns, under any schedule of them."""

    forecast: Forecast
    takings: np.ndarray
    """From its bids, at the forecast's own supply."""
    rest: np.ndarray
    """Its fixed price less its cost, which supply does not change."""

    @classmethod
    def of(cls, terms: pd.DataFrame, forecast: Forecast) -> Self:
        bids, sold = forecast.mean(), 1 - forecast.no_bid_probability
        takings = bids * per_bid(terms)
        return cls(forecast, takings, mean_revenue(terms, bids, sold) - takings - sold * terms["cost"].to_numpy())

    def crowding(self, supply: Supply, totals: np.ndarray | None = None) -> np.ndarray:
        """How much more crowded each item is than in the forecast: under `supply`, or with other `totals` in it."""
        return supply.crowding(totals) - self.forecast.supply.crowding()

    def takings_at(self, supply: Supply, totals: np.ndarray | None = None) -> np.ndarray:
        return self.takings * np.exp(supply.elasticity * self.crowding(supply, totals))

    def profits(self, quantity: np.ndarray) -> np.ndarray:
        """Of all of each listing's auctions. A quantity need not be whole."""
        return quantity * (self.takings_at(self.forecast.supply.with_quantity(quantity)) + self.rest)


@dataclass(frozen=True)
class Problem:
    terms: pd.DataFrame
    own: pd.DataFrame
    earnings: Earnings
    limits: Limits
    auctions: int
    supply: Supply
    """That of the usual mix, with as many auctions as are allowed."""
    share: np.ndarray
    """Each candidate's usual share of its item."""
    usual: np.ndarray
    """The usual schedule, cut to fit the limits. Its quantities are averages."""
    least: np.ndarray
    most: np.ndarray
    """The user's own."""
    most_share: np.ndarray
    spending: np.ndarray
    most_spent: float
    """The budget, against each candidate's cost; or else what the prizes may be worth, against its retail price."""

    @classmethod
    def of(
        cls, model: Forecaster, candidates: pd.DataFrame, embeddings: pd.DataFrame | None, limits: Limits, source: str
    ) -> Self:
        terms, own = terms_and_own_columns(model, candidates)
        least, most = least_and_most(terms, own, source)
        forecast = model.predict(terms.assign(quantity=1), embeddings, days=limits.days)
        item, recent = forecast.supply.item, recent_auctions(model, terms, forecast.supply.item)
        share = shares(recent, item)
        auctions = max(_usual_total(forecast.supply, limits.days), int(least.sum()))
        auctions = auctions if limits.auctions is None else limits.auctions

        mix = np.nan_to_num(forecast.supply.usual / forecast.supply.weeks) * limits.days / 7 * share
        filled = auctions * shares(mix, np.zeros_like(item))
        # Without dates, only the mix is known.
        usual = np.where(forecast.supply.record["dated"], mix, filled * (mix > 0))
        if limits.budget is None:
            spending = terms["retail_price"].to_numpy()
            worth = max(spending @ usual, auctions * _average_worth(model, terms))
            most_spent = max(MOST_WORTH * worth, spending @ least)
        else:
            spending, most_spent = terms["cost"].to_numpy(), limits.budget
        _check_room(least.sum(), auctions, "auctions", f"make {least.sum():,.0f} auctions", source)
        _check_room(spending @ least, most_spent, "budget", f"cost {spending @ least:,.2f}", source)
        uses, room = np.array([np.ones(len(terms)), spending]), np.array([auctions, most_spent])
        usual = scaled_to_fit(usual, least, most, uses, room)
        supply, most_share = forecast.supply.with_quantity(filled), MOST_SHARE * shares(recent + 1, item)
        earnings = Earnings.of(terms, forecast)
        return cls(
            terms, own, earnings, limits, auctions, supply, share, usual, least, most, most_share, spending, most_spent
        )

    @property
    def by_share(self) -> bool:
        """Whether supply is an item's share of the auctions, as it is where the history has no dates."""
        return not self.supply.record["dated"].all()

    @property
    def ceiling(self) -> np.ndarray:
        """The most auctions that each candidate's item may have: near its record, unless more are asked for."""
        supply, reach = self.supply, np.where(self.supply.known, self.limits.reach, 1)
        usual, least = (np.bincount(supply.item, each)[supply.item] for each in (self.usual, self.least))
        near = np.floor(reach * np.fmax(supply.most, usual) + 1e-9).clip(1, max(self.auctions, 1))
        return np.maximum(near, least)

    @property
    def most_by_share(self) -> np.ndarray:
        """The most auctions of each candidate: an item does not move wholly to a rule that it has seldom had."""
        return np.ceil(self.ceiling * self.most_share.clip(max=1))


def _usual_total(supply: Supply, days: float) -> int:
    """What the candidates' sites run in so many days. Without dates, the model takes some number for a week's."""
    return max(round(supply.record.groupby("site")["week"].first().sum() * days / 7), 1)


def _average_worth(model: Forecaster, terms: pd.DataFrame) -> float:
    known = model.configurations
    if "site" in known and "site" in terms and known["site"].isin(terms["site"]).any():
        known = known[known["site"].isin(terms["site"])]
    return np.average(known["retail_price"], weights=known["auctions"]) if len(known) else terms["retail_price"].mean()


def _check_room(needed: float, limit: float, name: str, fact: str, source: str) -> None:
    if needed > limit + 1e-6:
        raise InputError(
            f"The least quantities in {source} alone {fact}, and the limit is {limit:,.10g}. "
            f"Lower them, or raise plan.{name}."
        )
