"""The one step that compares an export with the books, and gives each of its rows an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.belief import ACCEPT, MeanBids, question_bids, question_prices
from adapt_kedro.auctions.books.by_id import repeats_within
from adapt_kedro.auctions.books.by_time import shifts_of
from adapt_kedro.auctions.books.entries import CONFLICT, CORRECTED, KNOWN, NEW, OUTCOMES, WITHDRAWN, enter
from adapt_kedro.auctions.books.identity import HOUR, respelt
from adapt_kedro.auctions.books.marks import marks_of, no_pairs
from adapt_kedro.auctions.books.matching import Matches, match
from adapt_kedro.auctions.books.sites import name_of_unnamed_site


@dataclass(frozen=True)
class Answers:
    """What the user says to the questions that an export may raise."""

    allow_repeats: bool = False
    """Rows are new unless their id is known, however much they look like known ones."""
    accept: bool = False
    """The export is right as it stands."""
    history_site: str | None = None
    """The site of the known auctions that name none."""


class Compared(NamedTuple):
    rows: pd.DataFrame
    """Each row's `outcome`, and the `reason` for it."""
    export: pd.DataFrame
    """As the books spell it."""
    as_known_before: pd.DataFrame
    """The same, but a site that has only now got its name is still unnamed."""
    books: pd.DataFrame
    """With every row entered that is not in conflict."""
    conflicts: list[str]
    """A question for each kind of conflict."""
    doubts: list[str]
    """The questions about the export as a whole."""


class _Conflict(NamedTuple):
    rows: pd.Index
    reason: str
    question: str


def reconcile(
    known: pd.DataFrame,
    export: pd.DataFrame,
    covariates: Sequence[str],
    source: str,
    answers: Answers,
    mean_bids: MeanBids | None = None,
) -> Compared:
    """Both tables have a row an auction, numbered from 0, with its `site`, `batch` and whether it is `cancelled`."""
    known, export = respelt(known, known[:0], covariates), respelt(export, known, covariates)
    as_known_before = export
    if site := name_of_unnamed_site(known, export, covariates, source, answers.history_site):
        is_new_name = site not in set(known["site"].unique())
        known, export = (side.assign(site=side["site"].replace("", site)) for side in (known, export))
        as_known_before = export.assign(site=export["site"].replace(site, "")) if is_new_name else export

    repeats, pairs, conflicts = no_pairs(), no_pairs(), []
    if len(known) or "auction_id" in export:
        ours, theirs = marks_of(known, export, covariates)
        repeats, clashes = repeats_within(theirs)
        theirs = theirs.drop([*repeats.index, *clashes.index])
        matches = match(ours, theirs, answers.allow_repeats)
        conflicts = _conflicts(matches, clashes, known, export, source, answers)
        pairs, export = matches.pairs, _on_the_books_clock(export, shifts_of(ours, theirs, matches.pairs))

    left_out = pd.Series(KNOWN, repeats.index), *(pd.Series(CONFLICT, each.rows) for each in conflicts)
    entered = export.drop(pd.concat(left_out).index.unique()) if any(map(len, left_out)) else export
    books, rows = enter(known, entered, pairs[pairs.index.isin(entered.index)], covariates, answers.accept)
    rows = rows.reindex(export.index)
    rows.loc[repeats.index] = KNOWN, "the file has it twice"
    for conflict in conflicts:
        rows.loc[conflict.rows] = CONFLICT, conflict.reason
    rows["outcome"] = pd.Categorical(rows["outcome"], OUTCOMES)

    doubts = _doubts(known, export, as_known_before, rows, source, answers, mean_bids) if len(known) else []
    return Compared(rows, export, as_known_before, books, [each.question for each in conflicts], doubts)


def _on_the_books_clock(export: pd.DataFrame, shifts: pd.Series) -> pd.DataFrame:
    """If most known rows are off by a time zone, every row is moved as the nearest of those is."""
    if 2 * np.count_nonzero(shifts) <= len(shifts):
        return export
    by_date = shifts.groupby(export["date"][shifts.index]).first()
    dated = export["date"].dropna()
    nearest = by_date.iloc[by_date.index.get_indexer(pd.Index(dated), method="nearest")].to_numpy()
    ahead = export.get("utc_offset", 0) + pd.Series(nearest / HOUR, dated.index)
    return export.assign(date=dated - pd.to_timedelta(nearest, unit="s").as_unit("us"), utc_offset=ahead)


def _conflicts(
    matches: Matches, clashes: pd.Series, known: pd.DataFrame, export: pd.DataFrame, source: str, answers: Answers
) -> list[_Conflict]:
    def example(pairs: pd.Series, others: pd.DataFrame) -> tuple[str, str]:
        return _described(export.loc[pairs.index[0]]), _described(others.loc[pairs.iloc[0]])

    found, unread = [], "leave the ids unread (reading.columns.auction_id=null)"
    if len(clashes):
        one, other = example(clashes, export)
        question = (
            f"{source} gives one auction_id to two different auctions, {len(clashes):,} times: {one}, and {other}. "
            f"Keep the right row or, if the column does not tell auctions apart, {unread}."
        )
        found.append(
            _Conflict(clashes.index.union(pd.Index(clashes)), "the file gives its id to another too", question)
        )
    if len(matches.suspected):
        question = (
            f"About {len(matches.suspected):,} of the {len(export):,} auctions in {source} repeat ones that the model "
            "has, and would count twice. With no ids or times, nothing tells which. Export only the new auctions, or "
            "train afresh on an export of all of them."
        )
        found.append(_Conflict(matches.suspected.index, "may repeat a known auction", question))
    if answers.accept:
        return found
    if len(reused := matches.reused):
        new, old = example(reused, known)
        question = (
            f"{len(reused):,} of the ids in {source} belong to other auctions in the model: it has {new}, and the "
            f"model has {old}. If the site numbers its auctions afresh, set {ACCEPT} to keep both."
        )
        found.append(_Conflict(reused.index, "its id belongs to another auction", question))
    if len(doubtful := matches.pairs[matches.doubtful]):
        new, old = example(doubtful, known)
        question = (
            f"{len(doubtful):,} of the rows in {source} share only their id and product with a known auction: it has "
            f"{new}, and the model has {old}. If they are corrections, set {ACCEPT}. If they are other auctions, "
            f"{unread}."
        )
        found.append(_Conflict(doubtful.index, "shares only its id and product with a known auction", question))
    if len(renumbered := matches.renumbered):
        new, old = example(renumbered, known)
        question = (
            f"{len(renumbered):,} of the rows in {source} repeat known auctions under other ids: it has {new}, and "
            f"the model has {old}. If the ids have changed, set {ACCEPT}, and each counts once."
        )
        found.append(_Conflict(renumbered.index, "a known auction under another id", question))
    return found


def _described(auction: pd.Series) -> str:
    when = f" on {auction['date']:%Y-%m-%d}" if pd.notna(auction.get("date")) else ""
    return f"{auction['auction_id']!r} as {auction['product']} with {auction['duration']:,} bids{when}"


def _doubts(
    known: pd.DataFrame,
    export: pd.DataFrame,
    as_known_before: pd.DataFrame,
    rows: pd.DataFrame,
    source: str,
    answers: Answers,
    mean_bids: MeanBids | None,
) -> list[str]:
    outcome = rows["outcome"]
    has_ids = "auction_id" in export and (export["auction_id"] != "").any()
    if not has_ids and (outcome == KNOWN).all() and (rows["reason"] == "").all():
        return [f"All {len(export):,} auctions in {source} repeat ones that the model has. Is it the right export?"]
    if answers.accept:
        return []
    doubts = [question_prices(known, export[~outcome.isin([KNOWN, WITHDRAWN])], source)]
    if mean_bids and not doubts[0]:
        # Those that were known as running are the long ones, and another site may be unlike the known ones.
        fresh = (outcome == NEW) | ((outcome == CORRECTED) & rows["reason"].str.contains("bids"))
        fresh &= export["site"].isin(known["site"].unique()) & ~export["cancelled"]
        doubts.append(question_bids(as_known_before[fresh], mean_bids, source))
    return [doubt for doubt in doubts if doubt]
