"""An item is a product at one price on one site, under any rule. This is what a history says of each."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.ledger import distinct_rows
from adapt_kedro.auctions.forecaster.movement import Movement, Timeline
from adapt_kedro.auctions.forecaster.periods import WEEK, Periods, days
from adapt_kedro.auctions.forecaster.settings import SupplySettings
from adapt_kedro.auctions.forecaster.supply import Supply, crowding

ITEM = ["site", "product", "retail_price"]
SUPPLIES = ["usual_supply", "recent_supply", "least_supply", "most_supply"]
ITEM_COLUMNS = [*SUPPLIES, "no_bid_share", "level", "level_variance", "departure", "departure_error"]
# `week` is the auctions in one.
SITE_COLUMNS = {"site": str, "dated": bool} | dict.fromkeys(
    ["week", "elasticity", "elasticity_error", "hazard_share", "no_bid_share"], float
)
# The usual schedule is the average of this many latest weeks.
RECENT_WEEKS = 4
# A new item has the usual supply of the busiest known one that costs at least this share of its price.
LIKE_PRICE = 0.5
# A week is partial if its items have, in the whole history, less than this share of the auctions that is usual.
PARTIAL = 0.5
# An elasticity counts as learned once its error is below this share of its prior's.
LEARNED = 0.6


class Items(NamedTuple):
    """`table` has a row for each item, and `sites` one for each site, in the order of the ledger."""

    table: pd.DataFrame
    sites: pd.DataFrame

    @classmethod
    def of(cls, records: list[pd.DataFrame], timelines: list[Timeline], movements: list[Movement]) -> Self:
        """`records` has each site's items, with their SUPPLIES, `no_bid_share` and `site_no_bid_share`."""
        tables, sites = [], []
        for record, timeline, movement in zip(records, timelines, movements, strict=True):
            periods, levels = timeline.periods, movement.item_levels
            learned = {
                "level": levels.coming[levels.row],
                "level_variance": levels.variance[levels.row],
                "departure": movement.departures,
                "departure_error": np.sqrt(movement.departure_variances),
            }
            tables.append(record.assign(**learned).filter([*ITEM, *ITEM_COLUMNS]))
            own = {
                "site": record["site"].iloc[0],
                "dated": periods.dated,
                "week": record["recent_supply"].sum() if periods.dated else periods.schedule_week,
                "elasticity": movement.elasticity,
                "elasticity_error": np.sqrt(movement.elasticity_variance),
                "hazard_share": movement.hazard_share,
                "no_bid_share": record["site_no_bid_share"].iloc[0],
            }
            sites.append(own)
        kinds = {"site": str, "product": str} | dict.fromkeys(["retail_price", *ITEM_COLUMNS], float)
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(kinds)).astype(kinds)
        return cls(table, pd.DataFrame(sites, columns=list(SITE_COLUMNS)).astype(SITE_COLUMNS))

    def of_listings(self, listings: pd.DataFrame, settings: SupplySettings) -> pd.DataFrame:
        """Each listing's item and site. A new item is like its site's others, and a new site has the prior."""
        row, items = distinct_rows(listings[ITEM])
        own, site = items.merge(self.table, "left", ITEM), items[["site"]].merge(self.sites, "left", "site")
        like = self._supply_of_like_items(items)
        shared_error = site["elasticity_error"].fillna(settings.elasticity_spread)
        elasticity = site["elasticity"].fillna(settings.elasticity) + own["departure"].fillna(0)
        record = {
            "item": np.arange(len(items)),
            "known": own["usual_supply"].notna(),
            "site": pd.factorize(items["site"])[0],
            "dated": site["dated"].eq(True),
            "week": site["week"].fillna(1),
            **{name: own[name].fillna(0 if name == "recent_supply" else like) for name in SUPPLIES},
            # More auctions of an item never make each of them longer, nor bring in less in all.
            "elasticity": elasticity.clip(-1, 0),
            "site_elasticity_error": shared_error,
            "item_elasticity_error": own["departure_error"].fillna(settings.item_spread),
            "learned": shared_error <= LEARNED * settings.elasticity_spread,
            "level": own["level"].fillna(0),
            "level_variance": own["level_variance"].fillna(0),
            "hazard_share": site["hazard_share"].fillna(0),
            "no_bid_share": own["no_bid_share"].fillna(site["no_bid_share"]).fillna(0),
        }
        return pd.DataFrame(record).iloc[row].reset_index(drop=True)

    def supply(
        self, listings: pd.DataFrame, quantity: np.ndarray, schedule_days: float | None, settings: SupplySettings
    ) -> Supply:
        """Without `schedule_days`, the listings take a week, or as long as their dates span."""
        dates = days(listings["date"]) if "date" in listings else np.zeros(0)
        dates = np.floor(dates[~np.isnan(dates)])
        length = schedule_days or max(WEEK, np.ptp(dates) + 1 if len(dates) else 0)
        ones, record = np.ones(len(listings)), self.of_listings(listings, settings)
        supply = Supply(record["item"].to_numpy(), ones, ones * length / WEEK, bool(schedule_days), record)
        return supply.with_quantity(ones * quantity)

    def _supply_of_like_items(self, listings: pd.DataFrame) -> pd.Series:
        like = pd.Series(np.nan, listings.index)
        for site, known in self.table.sort_values("retail_price").groupby("site"):
            own = listings["site"] == site
            busiest = np.maximum.accumulate(known["usual_supply"].to_numpy()[::-1])[::-1]
            price = listings.loc[own, "retail_price"].clip(upper=known["retail_price"].max())
            like[own] = busiest[np.searchsorted(known["retail_price"], LIKE_PRICE * price)]
        return like


def count_supply(item: np.ndarray, periods: Periods) -> tuple[np.ndarray, pd.DataFrame]:
    """The crowding of each of a site's auctions, and the SUPPLIES of each of its items."""
    lengths = periods.schedule_weeks
    cell, keys = pd.factorize(item.astype(np.int64) * len(lengths) + periods.schedule)
    (owner, week), auctions = np.divmod(keys, len(lengths)), np.bincount(cell)
    # Without dates, a week that lacks most of the site's items was a part of an export, whose shares say nothing.
    coverage = np.bincount(week, np.bincount(item)[owner])
    whole = periods.dated | (coverage > PARTIAL * np.average(coverage, weights=lengths))
    weeks = np.where(whole, lengths, np.maximum(lengths, 1))[week]
    supply = np.where(weeks < 1, 1 + (auctions - 1) / weeks, np.maximum(auctions / weeks, 1))
    counted = whole[week] | (np.bincount(owner, whole[week]) == 0)[owner]
    recent = whole & ((lengths * whole).cumsum() - lengths < RECENT_WEEKS)
    cells = pd.DataFrame(
        {"auctions": auctions, "supply": supply, "log": auctions * np.log1p(supply), "recent": auctions * recent[week]}
    )[counted].groupby(owner[counted])
    sums = cells.sum()
    columns = np.expm1(sums["log"] / sums["auctions"]), sums["recent"] / lengths[recent].sum()
    table = pd.concat([*columns, cells["supply"].min(), cells["supply"].max()], axis=1, keys=SUPPLIES)
    return (whole[week] * crowding(auctions, weeks, table["usual_supply"].to_numpy()[owner]))[cell], table
