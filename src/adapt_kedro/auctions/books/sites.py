"""A site that gets its name later than its auctions came in."""

from collections.abc import Sequence

import pandas as pd

from adapt_kedro.auctions.books.identity import name_keys
from adapt_kedro.auctions.books.marks import marks_of
from adapt_kedro.auctions.books.matching import match
from adapt_kedro.errors import InputError

MOST_NAMED = 10
# Where no time confirms them, fewer rows than this can agree by chance.
FEWEST_SHARED = 3


def name_of_unnamed_site(
    known: pd.DataFrame, export: pd.DataFrame, covariates: Sequence[str], source: str, answer: str | None
) -> str:
    """The site of the auctions that name none, going by those that the export shares or by the user's `answer`.

    It is "" if they can stay as they are.
    """
    named, unnamed = [site for site in export["site"].unique() if site], known[known["site"] == ""]
    if unnamed.empty:
        if named and (blank := (export["site"] == "").sum()):
            raise InputError(
                f"{source} names no site in {blank:,} of its rows, and {_listed(named)} in the others. Fill the "
                "column `site` in or, if all are one market, leave it unread (reading.columns.site=null)."
            )
        return ""
    shared = [site for site in named if _overlap(unnamed, export[export["site"] == site].assign(site=""), covariates)]
    if len(shared) > 1:
        raise InputError(
            f"The model's auctions name no site, and {source} shows that they are of {_listed(shared)}. Train on the "
            "whole history with its sites or, to keep one market, leave the column unread (reading.columns.site=null)."
        )
    if shared:
        return shared[0]
    if answer:
        sites = pd.Series([*known["site"].unique(), *named, answer.strip()])
        return sites.groupby(name_keys(sites)).transform("first").iloc[-1]
    if new := [site for site in named if site not in set(known["site"].unique())]:
        raise InputError(
            f"{source} names the site {_listed(new)}, and the model's auctions name none. Which site are they of? Set "
            f"train.history_site (history_site= in Python) to {new[0]!r} if it is the same, or else to another name."
        )
    return ""


def _overlap(known: pd.DataFrame, export: pd.DataFrame, covariates: Sequence[str]) -> bool:
    """Two sites may number their auctions alike, so ids alone show nothing."""
    ours, theirs = marks_of(known, export, covariates)
    matches = match(ours, theirs)
    pairs = pd.concat([matches.pairs, matches.reused, matches.suspected])
    left, right = (side.reset_index(drop=True) for side in (ours.loc[pairs], theirs.loc[pairs.index]))
    over = ~(left["running"] | right["running"])
    same = over & (left["product"] == right["product"]) & (left["bids"] == right["bids"])
    confirmed = same.sum() >= FEWEST_SHARED or (same & (left["time"] == right["time"])).any()
    return bool(confirmed and 2 * same.sum() > over.sum())


def _listed(sites: list[str]) -> str:
    return " and ".join(map(repr, sites[:MOST_NAMED]))
