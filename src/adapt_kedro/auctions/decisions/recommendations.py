"""Which of the rules that the history can vouch for would earn most, and what would settle a close call."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from adapt_kedro.auctions.decisions.alternatives import Advice, alternatives
from adapt_kedro.auctions.decisions.listings import SURE, log_share_reached, true_profit
from adapt_kedro.auctions.decisions.markdown import MarkedDown, pooled
from adapt_kedro.auctions.decisions.terms import apart, terms_and_own_columns
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.revenue import auction_format, outlook, per_bid
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside

MOST_LISTINGS = 20_000
# A rule with this chance of truly earning more than the recommended one is within the model's uncertainty of it.
CLOSE_CHANCE = 0.2
# A trial is a two-sided test at this level, with this chance of detecting the gap.
SIGNIFICANCE, POWER = 0.05, 0.8
# The quantiles over which an auction's variance is summed.
VARIANCE_POINTS = 48
RECOMMENDED, SUPPORTED, EXTRAPOLATION = "recommended", "supported", "extrapolation"
KEEP, SWITCH, CLOSE_CALL, ONLY_RULE, NO_EVIDENCE = "keep", "switch", "close call", "only one rule", "no evidence"


def recommend(
    model: Forecaster, listings: pd.DataFrame, advice: Advice | None = None, embeddings: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each listing and rule. Within a listing, supported rules come first, by falling expected profit.

    `listing` counts from 1. The listings' own columns come last, with their index unless it only numbers them.
    """
    advice, (terms, own) = advice or Advice(), terms_and_own_columns(model, listings)
    if len(terms) > MOST_LISTINGS:
        raise InputError(f"There are {len(terms):,} listings, and rules are compared for at most {MOST_LISTINGS:,}.")
    options, covariates = alternatives(model, terms, advice)
    asked = pd.concat([apart(options)[0], covariates], axis=1)
    forecast = model.predict(asked, embeddings)
    bids, error, as_listed = forecast.mean(), forecast.log_mean_error, options["as_listed"].to_numpy()
    supported = ~forecast.extrapolation & (options["similar_auctions"] >= advice.fewest_auctions).to_numpy()

    def gap_errors(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return model.log_ratio_error(asked.loc[rows], asked.loc[others], embeddings).clip(min=1e-9)

    # Until the end, a row's label is its position in `options`, `asked` and `forecast`.
    log_mean = np.log(bids * per_bid(options))
    log_median, merit = (log_mean + log_share_reached(error, level) for level in (0.5, 1 - SURE))
    favourite, gap_error = _leaders(options, supported, merit), np.ones(len(options))
    others = np.flatnonzero(supported & (favourite != options.index))
    gap_error[others] = gap_errors(others, favourite[others])
    score = np.where(supported, (log_median - log_median[favourite]) / gap_error, np.inf)
    promised = np.where(as_listed[favourite], log_mean[favourite], pooled(log_mean, log_median, score, favourite))
    # No rival is promised more than the favourite. The hair's breadth keeps those at that ceiling in order of merit.
    ceiling = promised - 1e-6 * (merit[favourite] - merit)
    cut = np.where(supported & ~as_listed, (log_mean - ceiling).clip(min=0), 0)
    factor = np.exp(-cut)

    table = outlook(options, MarkedDown(forecast, bids, factor)).drop(columns=["bids_so_far", "remaining_bids_mean"])
    listed = table[as_listed].set_index("listing")["expected_profit"]
    leader = _leaders(options, supported, table["expected_profit"].to_numpy())
    table = table.assign(
        status=np.select([~supported, table.index == leader], [EXTRAPOLATION, RECOMMENDED], SUPPORTED),
        extrapolation=~supported,
        format=auction_format(table),
        markdown=1 - factor,
        cautious_profit=true_profit(table, error, 1 - SURE),
        gain_over_listed=table["expected_profit"] - table["listing"].map(listed),
    )
    rivals = np.flatnonzero(table["status"] == SUPPORTED)
    best, overtaken = leader[rivals], rivals[leader[rivals] != favourite[rivals]]
    gap_error[overtaken] = gap_errors(overtaken, leader[overtaken])
    gap = (log_median - cut)[rivals] - (log_median - cut)[best]
    chance = ndtr(gap / gap_error[rivals])
    close = chance >= CLOSE_CHANCE
    table["chance_to_beat_recommended"] = pd.Series(chance, rivals)
    table["within_uncertainty"] = table.index.isin(np.append(rivals[close], best[close]))
    trials = _trial_auctions(forecast, rivals[close], best[close], np.abs(gap[close]), advice)
    strongest = pd.Series(trials, best[close]).iloc[np.argsort(-chance[close], kind="stable")].groupby(level=0).first()
    table["trial_auctions"] = pd.concat([pd.Series(trials, rivals[close]), strongest])
    table["verdict"] = _verdicts(table)

    order = {"listing": True, "extrapolation": True, "expected_profit": False}
    table = table.sort_values(list(order), ascending=list(order.values()))
    first = ["listing", "product", "status", *RULE, "as_listed", "within_uncertainty", "expected_profit"]
    table = beside(table[[*first, *table.columns.drop(first)]], covariates.loc[table.index])
    return beside(table, _with_index(own).iloc[table["listing"] - 1].reset_index(drop=True))


def _leaders(options: pd.DataFrame, supported: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """For each row, its listing's supported row of most merit; or its first row, if none is supported."""
    ranked = pd.Series(np.where(supported, merit, -np.inf))
    return ranked.groupby(options["listing"]).idxmax().loc[options["listing"]].to_numpy()


def _trial_auctions(
    forecast: Forecast, rivals: np.ndarray, best: np.ndarray, gap: np.ndarray, advice: Advice
) -> np.ndarray:
    """n = (z_α + z_β)² (c₁² + c₂²) / gap² under each rule, where c is an auction's coefficient of variation."""
    rows = forecast.row[np.append(rivals, best)]
    # Even steps in the square root of the cumulative hazard reach into the tail, where the variance lies.
    edges = np.linspace(0, 7**0.5, VARIANCE_POINTS + 1) ** 2
    weights = -np.diff(np.append(np.exp(-edges[:-1]), 0))
    bids = forecast.distinct.inverse(rows[:, None], (edges[1:] + edges[:-1]) / 2)
    variation = (bids**2 @ weights / (bids @ weights) ** 2 - 1).reshape(2, -1).sum(0)
    detected = gap.clip(min=np.log1p(advice.smallest_gain))
    return np.ceil((ndtri(1 - SIGNIFICANCE / 2) + ndtri(POWER)) ** 2 * variation / detected**2)


def _verdicts(table: pd.DataFrame) -> np.ndarray:
    def in_listing(rows: pd.Series) -> pd.Series:
        return rows.groupby(table["listing"]).transform("sum")

    listed, recommended = table["as_listed"], table["status"] == RECOMMENDED
    supported, untried = in_listing(~table["extrapolation"]), in_listing(listed & table["extrapolation"]) > 0
    cases = [
        (supported == 0, NO_EVIDENCE),
        (supported == 1, ONLY_RULE),
        (untried & (in_listing(recommended & (table["gain_over_listed"] > 0)) > 0), SWITCH),
        (untried, NO_EVIDENCE),
        # A rule that is sure to beat the listed one is worth a switch, even if a third may be as good.
        (in_listing(listed & (table["chance_to_beat_recommended"] < CLOSE_CHANCE)) > 0, SWITCH),
        (in_listing(table["within_uncertainty"]) > 0, CLOSE_CALL),
    ]
    return np.select([case for case, _ in cases], [verdict for _, verdict in cases], KEEP)


def _with_index(own: pd.DataFrame) -> pd.DataFrame:
    if own.index.names == [None] and own.index.equals(pd.RangeIndex(len(own))):
        return own
    return beside(own, own.index.to_frame(index=False).rename(columns={0: "index"}))
