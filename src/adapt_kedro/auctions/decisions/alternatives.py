"""The other ways to run a listing, and how many of the history's auctions vouch for each."""

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat

from adapt_kedro.auctions.decisions.side_by_side import shared_auctions
from adapt_kedro.auctions.decisions.terms import apart, covariates_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import CONFIGURATION, RULE, prize
from adapt_kedro.auctions.revenue import with_fee
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options

# How many of a site's rules are compared, how many of its fees and increments are crossed, and how many values of a
# covariate are tried with the listed fee and increment; commonest first.
MOST_RULES, MOST_CROSSED, MOST_VALUES = 60, 6, 20
# Listings that may be run in the same ways.
KIND = ["site", "is_fixed"]


class Advice(Options):
    """A rule is supported where it has `fewest_auctions` on prizes within a factor of `price_band` of the listing's."""

    fewest_auctions: PositiveFloat = 30
    price_band: float = Field(default=2.0, ge=1)
    compare_fees: bool = False
    """Bids are bought in advance, at one price for the whole site, so a listing keeps its fee unless this is set."""
    fees: tuple[PositiveFloat, ...] = Field(default=(), max_length=20)
    """Further fees to compare. Naming one sets `compare_fees`."""
    increments: tuple[NonNegativeFloat, ...] = Field(default=(), max_length=20)
    covariate: str | None = None
    """One of the model's covariates, which then counts as a part of the rule."""
    values: tuple[float | str, ...] = Field(default=(), max_length=20)
    """Further values of it to compare."""
    smallest_gain: float = Field(default=0.05, ge=0.001, le=1)
    """A trial is sized to detect the forecast gap between two rules' takings, or this share if that is more."""


def alternatives(model: Forecaster, terms: pd.DataFrame, advice: Advice) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each listing and rule, and their covariates. The listed rules come first, in order.

    The rows gain `listing`, `as_listed`, `similar_auctions` and `side_by_side`. While they are built, the compared
    covariate is the column `value`.
    """
    _check_covariate(model, advice)
    (ours, covariates), name = apart(terms), advice.covariate
    history, auctions = _on_record(model.configurations, name), _on_record(model.auctions, name)
    listed, rule = _on_site_of(history, ours).assign(listing=np.arange(len(terms)) + 1, bids_so_far=0), RULE
    others = []
    if name:
        rule = [*RULE, "value"]
        given = _plain(terms[name]) if name in terms else pd.Series(index=terms.index, dtype=history["value"].dtype)
        listed["value"] = _or_usual(given, listed, history)
        values = _choices(listed, history, "value", MOST_VALUES, _further_values(model, ours, advice))
        others.append(listed.drop(columns="value").merge(values))
    increments = _choices(listed, history, "bid_increment", MOST_CROSSED, advice.increments)
    if advice.compare_fees or advice.fees:
        fees = _choices(listed, history, "bid_fee", MOST_CROSSED, advice.fees)
        others.append(listed.drop(columns=rule).merge(_commonest(history, KIND, rule, MOST_RULES)))
        others.append(listed.drop(columns=RULE).merge(fees.merge(increments)))
    else:
        free = [column for column in rule if column != "bid_fee"]
        others.append(listed.drop(columns=free).merge(_commonest(history, [*KIND, "bid_fee"], free, MOST_RULES)))
        others.append(listed.drop(columns="bid_increment").merge(increments))
    other = pd.concat(others).assign(as_listed=False)
    # A fixed price stays fixed, and no bid can cost as much as the prize.
    possible = (~other["is_fixed"] | (other["bid_increment"] == 0)) & (other["bid_fee"] < prize(other))
    options = pd.concat([listed.assign(as_listed=True), other[possible]])
    options = options.drop_duplicates(["listing", *rule], ignore_index=True)
    if "income_per_bid" in ours:
        repriced = with_fee(ours.iloc[options["listing"] - 1], options["bid_fee"])
        options["income_per_bid"] = repriced["income_per_bid"].to_numpy()
    options["similar_auctions"] = _similar(options, history, rule, advice.price_band)
    rules = options[[*KIND, *rule]]
    shared = shared_auctions(auctions, rules, rules.iloc[options["listing"] - 1])
    options["side_by_side"] = shared >= advice.fewest_auctions
    covariates = covariates.iloc[options["listing"] - 1].reset_index(drop=True)
    if name:
        covariates[name] = options.pop("value")
    return options.drop(columns=["is_fixed", *([] if "site" in terms else ["site"])]), covariates


def similar_auctions(model: Forecaster, terms: pd.DataFrame, covariates: list[str], band: float = 2.0) -> np.ndarray:
    """The history's auctions under each listing's rule and `covariates`, on prizes within a factor of `band`."""
    known = model.configurations
    history = _with_kind(known, "").assign(**{name: _plain(known[name]) for name in covariates})
    asked = _on_site_of(history, terms).assign(**{name: _plain(terms[name]) for name in covariates})
    return _similar(asked, history, [*RULE, *covariates], band)


def _check_covariate(model: Forecaster, advice: Advice) -> None:
    known = covariates_of(model)
    if advice.covariate and advice.covariate not in known:
        has = f"Its covariates are {', '.join(known)}" if known else "It has no covariates"
        raise InputError(
            f"The model cannot compare values of {advice.covariate!r}. {has}: train it with that column as one."
        )
    if advice.values and not advice.covariate:
        raise InputError("There are values to compare, but no covariate is named for them.")


def _on_record(known: pd.DataFrame, covariate: str | None) -> pd.DataFrame:
    """A model's configurations or auctions, with the compared covariate as `value`, and no other."""
    table = _with_kind(known.filter([*CONFIGURATION, "site", "auctions", "batch", "date", "sequence"]), "")
    return table.assign(value=_plain(known[covariate])) if covariate else table


def _on_site_of(history: pd.DataFrame, listings: pd.DataFrame) -> pd.DataFrame:
    sites = history["site"].unique()
    return _with_kind(listings, sites[0] if len(sites) == 1 else "")


def _with_kind(table: pd.DataFrame, unnamed_site: str) -> pd.DataFrame:
    site = table["site"].astype(str).replace("", unnamed_site) if "site" in table else unnamed_site
    return table.assign(site=site, is_fixed=table["fixed_price"] > 0).astype({"site": str})


def _commonest(history: pd.DataFrame, within: list[str], columns: list[str], count: int) -> pd.DataFrame:
    auctions = history.groupby([*within, *columns])["auctions"].sum().sort_values(ascending=False, kind="stable")
    return auctions.groupby(within).head(count).reset_index()[[*within, *columns]]


def _choices(
    listed: pd.DataFrame, history: pd.DataFrame, name: str, count: int, further: pd.Series | tuple[float, ...]
) -> pd.DataFrame:
    """For each kind of listing, the history's commonest values in one column and the `further` ones."""
    commonest = _commonest(history, KIND, [name], count)
    if not len(further):
        return commonest
    return pd.concat([commonest, listed[KIND].drop_duplicates().merge(pd.DataFrame({name: further}), how="cross")])


def _further_values(model: Forecaster, ours: pd.DataFrame, advice: Advice) -> pd.Series:
    """`advice.values`, read as the history's column was."""
    asked = ours.head(1).merge(pd.DataFrame({advice.covariate: pd.Series(advice.values, dtype=object)}), how="cross")
    return _plain(model.check_listings(asked, "The list of values to compare")[advice.covariate])


def _plain(values: pd.Series) -> pd.Series:
    return values if values.dtype.kind == "f" else values.astype("string[pyarrow]")


def _or_usual(values: pd.Series, listed: pd.DataFrame, history: pd.DataFrame) -> pd.Series:
    """A listing that leaves the covariate out is taken to have its item's usual value, or else its site's."""
    for keys in (["site", "product", "retail_price"], ["site"]):
        auctions = history.groupby([*keys, "value"])["auctions"].sum().sort_values(kind="stable").reset_index()
        usual = auctions.drop_duplicates(keys, keep="last")
        values = values.fillna(listed[keys].merge(usual, how="left")["value"])
    return values


def _similar(options: pd.DataFrame, history: pd.DataFrame, rule: list[str], band: float) -> np.ndarray:
    """The history's auctions on each option's site, in its format and under its rule, on prizes of about its worth."""
    counts, worth, keys = np.zeros(len(options)), prize(options), [*KIND, *rule]
    asked = options.groupby(keys).indices
    known = history.assign(worth=prize(history)).merge(options[keys].drop_duplicates())
    for key, seen in known.sort_values("worth").groupby(keys):
        rows = asked[key]
        running = np.append(0, seen["auctions"].cumsum())
        low = seen["worth"].searchsorted(worth[rows] / band, "left")
        counts[rows] = running[seen["worth"].searchsorted(worth[rows] * band, "right")] - running[low]
    return counts
