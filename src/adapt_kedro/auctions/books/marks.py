"""Auctions reduced to the marks by which they are recognised, and the pairing of rows whose marks agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.identity import TO_THE_DAY, TO_THE_MINUTE, distinct_rows, precision, seconds
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.files.cells import TEXT


def marks_of(known: pd.DataFrame, export: pd.DataFrame, covariates: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both tables, spelt alike, with numbers for their `site`, `product` and `terms`. Rows keep their index."""
    given = [name for name in covariates if export[name].notna().any() and known[name].notna().any()]
    described = ["site", *CONFIGURATION, *given]
    terms, distinct = distinct_rows(pd.concat([known[described], export[described]]))
    site, product = pd.factorize(distinct["site"])[0], distinct_rows(distinct[["site", "product"]])[0]

    def marks(auctions: pd.DataFrame, terms: np.ndarray) -> pd.DataFrame:
        time, cancelled = seconds(auctions), auctions["cancelled"].to_numpy()
        columns = {
            "site": site[terms],
            "product": product[terms],
            "terms": terms,
            "price": auctions["retail_price"],
            "id": auctions["auction_id"].fillna("")
            if "auction_id" in auctions
            else pd.Series("", auctions.index, TEXT),
            "bids": auctions["duration"].astype(np.int64),
            "running": ~auctions["finished"] & ~cancelled,
            "cancelled": cancelled,
            "time": time,
            "precision": _precision(time, auctions["batch"].to_numpy()),
            "batch": auctions["batch"],
            "sequence": auctions.get("sequence", np.nan),
        }
        return pd.DataFrame(columns, auctions.index)

    return marks(known, terms[: len(known)]), marks(export, terms[len(known) :])


def _precision(time: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Midnight is a time like any other in an export in which most rows have a time of day."""
    own = precision(time)
    is_timed = np.bincount(batch, own > TO_THE_DAY) > np.bincount(batch, own == TO_THE_DAY)
    return np.where((own == TO_THE_DAY) & is_timed[batch], TO_THE_MINUTE, own)


def no_pairs() -> pd.Series:
    """Pairs are a Series: its index has the export's rows, and its values the known ones."""
    return pd.Series([], pd.Index([], np.int64), np.int64)


def keys_of(known: pd.DataFrame, export: pd.DataFrame, marks: list[str]) -> tuple[pd.Series, pd.Series]:
    """A number for each row, which is the same where these `marks` are."""
    key = distinct_rows(pd.concat([known[marks], export[marks]]))[0]
    return pd.Series(key[: len(known)], known.index), pd.Series(key[len(known) :], export.index)


def pair(known: pd.DataFrame, export: pd.DataFrame, marks: list[str]) -> pd.Series:
    """Among rows with the same `marks`, the export's k-th is the k-th known one."""
    ours, theirs = (
        pd.Index(key.to_numpy(np.int64) * 2**32 + key.groupby(key).cumcount().to_numpy())
        for key in keys_of(known, export, marks)
    )
    found = ours.get_indexer(theirs)
    return pd.Series(known.index[found[found >= 0]], export.index[found >= 0], np.int64)


def unpaired(known: pd.DataFrame, export: pd.DataFrame, pairs: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    return known[~known.index.isin(pairs)], export[~export.index.isin(pairs.index)]
