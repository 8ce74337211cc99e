"""One action for each listing: switch to another rule, try one out, keep its own, or drop it."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adapt_kedro.auctions.decisions.alternatives import Advice, alternatives
from adapt_kedro.auctions.decisions.contest import Contest
from adapt_kedro.auctions.decisions.listings import SURE, true_profit
from adapt_kedro.auctions.decisions.markdown import MarkedDown, log_markdowns
from adapt_kedro.auctions.decisions.terms import apart, terms_and_own_columns
from adapt_kedro.auctions.decisions.variation import squared_variation
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.records import RULE
from adapt_kedro.auctions.revenue import auction_format, outlook
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside

MOST_LISTINGS = 20_000
# A rule with this chance of truly earning more than another is within the model's uncertainty of it.
CLOSE_CHANCE = 1 - SURE
# A trial is a two-sided test at this level, with this chance of detecting the gap.
SIGNIFICANCE, POWER = 0.05, 0.8
RECOMMENDED, SUPPORTED, EXTRAPOLATION = "recommended", "supported", "extrapolation"
SWITCH, TRIAL, KEEP, DROP = "switch", "trial", "keep", "drop"
# A verdict says how the rules compare. It may also be SWITCH or KEEP.
CLOSE_CALL, ONLY_RULE, NO_EVIDENCE = "close call", "only one rule", "no evidence"


def recommend(
    model: Forecaster, listings: pd.DataFrame, advice: Advice | None = None, embeddings: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each listing and rule. Within a listing, supported rules come first, by falling expected profit.

    A listing's `action` is on all of its rows, and concerns the one whose `status` is "recommended". `listing` counts
    from 1. The listings' own columns come last, with their index unless it only numbers them.
    """
    advice, (terms, own) = advice or Advice(), terms_and_own_columns(model, listings)
    if len(terms) > MOST_LISTINGS:
        raise InputError(f"There are {len(terms):,} listings, and rules are compared for at most {MOST_LISTINGS:,}.")
    options, covariates = alternatives(model, terms, advice)
    # A listing runs under one rule, so its others add nothing to its item's supply.
    asked = apart(options)[0].assign(quantity=options["quantity"] * options["as_listed"])
    contest = Contest.of(options, model.predict(pd.concat([asked, covariates], axis=1), embeddings), advice)
    table = _compare(options, contest, advice)
    table["verdict"] = _verdicts(table, contest)
    table["action"] = _actions(table, contest)

    order = {"listing": True, "extrapolation": True, "expected_profit": False}
    table = table.sort_values(list(order), ascending=list(order.values()))
    first = ["listing", "product", "action", "status", *RULE, "as_listed", "gain_over_listed", "chance_to_beat_listed"]
    table = beside(table[[*first, *table.columns.drop(first)]], covariates.loc[table.index])
    return beside(table, _with_index(own).iloc[table["listing"] - 1].reset_index(drop=True))


def _favourites(contest: Contest, advice: Advice) -> np.ndarray:
    """The position of each listing's most promising rule: the one whose true takings are highest at their 20% point.

    A rule that is proven to beat the listed one comes before any that only might. One that is unlikely to gain enough
    to be worth a trial is passed over.
    """
    log_median, margin = contest.log_takings(0.5), np.log1p(advice.smallest_gain)
    proven = contest.side_by_side & (contest.chance(log_median, contest.listed) >= SURE)
    worth_a_trial = contest.chance(log_median, contest.listed, margin) >= CLOSE_CHANCE
    contenders = np.where(contest.any(proven), proven, worth_a_trial | (contest.as_listed & contest.supported))
    return contest.best(contenders, contest.log_takings(1 - SURE))


def _compare(options: pd.DataFrame, contest: Contest, advice: Advice) -> pd.DataFrame:
    """Each rule's figures, marked down, and how it stands against the listed rule and the recommended one."""
    forecast, listed, favourite = contest.forecast, contest.listed, _favourites(contest, advice)
    cut = log_markdowns(contest, favourite)
    table = outlook(options, MarkedDown(forecast, np.exp(-cut))).drop(columns=["bids_so_far", "remaining_bids_mean"])
    profit, log_median = table["expected_profit"].to_numpy(), contest.log_takings(0.5) - cut
    recommended = np.where(profit[favourite] > profit[listed], favourite, listed)
    beats_listed, beats_recommended = (contest.chance(log_median, other) for other in (listed, recommended))
    is_recommended, close = contest.is_own(recommended), beats_recommended >= CLOSE_CHANCE

    settled = contest.side_by_side & (beats_listed >= SURE)
    undecided = ~contest.as_listed & ~settled & (is_recommended | (beats_listed >= CLOSE_CHANCE))
    trials = np.where(undecided, _trial_auctions(contest, np.log(contest.takings) - cut, advice), np.nan)
    challenger = np.where(recommended == listed, contest.best(undecided, beats_listed), recommended)

    unmarked_profit = profit + contest.takings * -np.expm1(-cut)
    return table.assign(
        status=np.select([~contest.supported, is_recommended], [EXTRAPOLATION, RECOMMENDED], SUPPORTED),
        extrapolation=~contest.supported,
        format=auction_format(table),
        markdown=-np.expm1(-cut),
        cautious_profit=true_profit(table, forecast.log_mean_error, 1 - SURE),
        gain_over_listed=profit - profit[listed],
        chance_to_beat_listed=beats_listed,
        chance_to_beat_recommended=beats_recommended,
        within_uncertainty=close | (is_recommended & contest.any(close)),
        trial_auctions=np.where(contest.as_listed, trials[challenger], trials),
        loses_under_every_rule=~contest.any((contest.supported | contest.as_listed) & (unmarked_profit >= 0)),
    )


def _trial_auctions(contest: Contest, log_takings: np.ndarray, advice: Advice) -> np.ndarray:
    """n = (z_α + z_β)² (c₁² + c₂²) / gap² under a rule and the listed one; c is the bids' coefficient of variation."""
    variation = squared_variation(contest.forecast)
    gap = np.abs(log_takings - log_takings[contest.listed]).clip(min=np.log1p(advice.smallest_gain))
    z = ndtri(1 - SIGNIFICANCE / 2) + ndtri(POWER)
    return np.ceil(z**2 * (variation + variation[contest.listed]) / gap**2)


def _verdicts(table: pd.DataFrame, contest: Contest) -> np.ndarray:
    another = (table["status"] == RECOMMENDED).to_numpy() & ~contest.as_listed
    sure = contest.side_by_side & (table["chance_to_beat_listed"] >= SURE).to_numpy()
    cases = [
        (contest.any(another & sure), SWITCH),
        (contest.any(another), CLOSE_CALL),
        (~contest.supported[contest.listed], NO_EVIDENCE),
        (~contest.any(contest.supported & ~contest.as_listed), ONLY_RULE),
        (contest.any(table["within_uncertainty"].to_numpy()), CLOSE_CALL),
    ]
    return np.select([case for case, _ in cases], [verdict for _, verdict in cases], KEEP)


def _actions(table: pd.DataFrame, contest: Contest) -> np.ndarray:
    may_earn = (contest.supported | contest.as_listed) & (true_profit(table, contest.forecast.log_mean_error, SURE) > 0)
    # As in a forecast, theory alone drops nothing.
    known = contest.any(~contest.forecast.extrapolation & (contest.supported | contest.as_listed))
    cases = [
        (table["loses_under_every_rule"] & known & ~contest.any(may_earn), DROP),
        (table["verdict"] == SWITCH, SWITCH),
        (contest.any((table["status"] == RECOMMENDED).to_numpy() & ~contest.as_listed), TRIAL),
    ]
    return np.select([case for case, _ in cases], [action for _, action in cases], KEEP)


def _with_index(own: pd.DataFrame) -> pd.DataFrame:
    if own.index.names == [None] and own.index.equals(pd.RangeIndex(len(own))):
        return own
    return beside(own, own.index.to_frame(index=False).rename(columns={0: "index"}))
