"""What makes two names, categories, ids or times the same. Nothing else in the project decides that."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from adapt_kedro.files.cells import TEXT
from adapt_kedro.files.words import FLAGS, is_yes_or_no

MINUTE, HOUR, DAY = 60, 3600, 86_400
# Two clocks differ by whole quarters of an hour, and by no more than this from UTC.
ZONE_STEP, FARTHEST_ZONE = 15 * MINUTE, 14 * HOUR
UNDATED, TO_THE_DAY, TO_THE_MINUTE, TO_THE_SECOND = range(4)

# The apostrophe by which a CSV, ours too, keeps a spreadsheet from running "+50 bids" as a formula.
_GUARD = re.compile(r"(?:^|(?<=;))'(?=\s*[-=+@])")

Keys = Callable[[pd.Series], pd.Series]


def name_keys(names: pd.Series) -> pd.Series:
    """Products and sites are the same whatever their letter case and spacing."""
    codes, distinct = pd.factorize(names)
    keys = pd.array([_name_key(name) for name in distinct], dtype=TEXT)
    return pd.Series(keys.take(codes, allow_fill=True), names.index)


def _name_key(name: str) -> str:
    # By way of capitals, so that the Turkish ı and İ come back as they went.
    folded = unicodedata.normalize("NFKC", name).upper().casefold().replace("i\u0307", "i")
    return " ".join(_GUARD.sub("", folded).split())


def id_keys(ids: pd.Series) -> pd.Series:
    """`1141`, `1141.0`, `1,141` and `001141` are one id. They stay text, so that 19 digits stay exact."""
    keys = ids.str.lower()
    dressed = keys.str.fullmatch(r"0\d+|[\d,]+[.,]0{1,2}|\d{1,3}(,\d{3})+")
    if not dressed.any():
        return keys
    digits = keys[dressed].str.replace(r"[.,]0{1,2}$", "", regex=True).str.replace(",", "").str.lstrip("0")
    return keys.mask(dressed, digits.replace("", "0"))


def category_keys(values: pd.Series) -> pd.Series:
    """As names and numbers are; and in a column of nothing but yes and no, `TRUE`, `1` and `yes` are one value."""
    keys = name_keys(values)
    return keys.map(FLAGS) if is_yes_or_no(keys.dropna().unique()) else id_keys(keys)


def respelt(table: pd.DataFrame, books: pd.DataFrame, covariates: Iterable[str]) -> pd.DataFrame:
    """`table`, with each product, site and category as the `books` spell it, or else as `table` first does."""
    kinds: dict[str, Keys] = {"product": name_keys, "site": name_keys} | dict.fromkeys(covariates, category_keys)
    texts = [name for name in kinds if name in table and table[name].dtype.kind != "f"]
    return table.assign(**{name: _respelt(table[name], books[name], kinds[name]) for name in texts})


def _respelt(values: pd.Series, known: pd.Series, keys: Keys) -> pd.Series:
    codes, distinct = pd.factorize(values)
    in_books = known.dropna().unique()
    if pd.Index(distinct, dtype=TEXT).isin(in_books).all():
        return values
    spellings = pd.Series([*in_books, *distinct], dtype=TEXT)
    first = spellings.groupby(keys(spellings)).transform("first").array[len(spellings) - len(distinct) :]
    if (first == pd.array(distinct, dtype=TEXT)).all():
        return values
    column = pd.Series(first.take(codes, allow_fill=True), values.index)
    # As plain text, categories such as 10 and 20 would be numbers when next checked.
    return column.astype("category") if isinstance(values.dtype, pd.CategoricalDtype) else column


def seconds(auctions: pd.DataFrame) -> np.ndarray:
    """Each auction's time since 1970, or NaN."""
    if "date" not in auctions:
        return np.full(len(auctions), np.nan)
    return (auctions["date"].dt.round("s") - pd.Timestamp(0)).dt.total_seconds().to_numpy()


def precision(times: np.ndarray) -> np.ndarray:
    """How finely each time is written."""
    coarse = [np.isnan(times), times % DAY == 0, times % MINUTE == 0]
    return np.select(coarse, [UNDATED, TO_THE_DAY, TO_THE_MINUTE], TO_THE_SECOND)


def at_the_same_time(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Whether they agree as far as the coarser of the two is written. False where either is missing."""
    coarser = np.minimum(precision(left), precision(right))
    # A day may be the site's own, where the time is in UTC.
    slack = np.select([coarser == TO_THE_DAY, coarser == TO_THE_MINUTE], [DAY + FARTHEST_ZONE, MINUTE], 1)
    both_days = np.maximum(precision(left), precision(right)) == TO_THE_DAY
    return np.abs(left - right) < np.where(both_days, 1, slack)


def zone_shift(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By how much the clock of `right` is ahead, where a time zone explains the gap; otherwise NaN."""
    shift = np.round((right - left) / ZONE_STEP) * ZONE_STEP
    slack = np.where((left % MINUTE == 0) | (right % MINUTE == 0), MINUTE, 1)
    return np.where((np.abs(shift) <= FARTHEST_ZONE) & (np.abs(right - shift - left) < slack), shift, np.nan)


def distinct_rows(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's position among the distinct rows, and those, in order of appearance."""
    row = np.zeros(len(table), np.int64)
    for _, column in table.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) > 1:
            row = pd.factorize(row * len(values) + codes)[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(row), prepend=-1))
    distinct = table.iloc[first].reset_index(drop=True)
    return row.astype(np.int32), distinct.astype(dict.fromkeys(distinct.select_dtypes("category"), TEXT))
