"""How many of each candidate to run, and what that gains over the usual schedule."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError

from adapt_kedro.auctions.decisions.planning.limits import Limits
from adapt_kedro.auctions.decisions.planning.problem import Earnings, Problem
from adapt_kedro.auctions.decisions.planning.search import best_plan, safe_plan
from adapt_kedro.auctions.decisions.terms import terms_and_own_columns
from adapt_kedro.auctions.decisions.totals import forecast_total
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.revenue import LEVELS, per_bid
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import describe_faults

USUAL = "usual_quantity"
GAIN_DRAWS = 1000


class Plan(NamedTuple):
    problem: Problem
    quantity: np.ndarray


def plan(
    model: Forecaster,
    candidates: pd.DataFrame,
    embeddings: pd.DataFrame | None = None,
    *,
    auctions: int | None = None,
    budget: float | None = None,
    days: float = 7,
    loss_chance: float | None = None,
    reach: float = 1.5,
) -> pd.DataFrame:
    """The `candidates`, in order, with the `quantity` of each that earns most in `days`, and its `usual_quantity`.

    The plan has at most `auctions` (the site's usual number), whose prizes cost at most `budget`, and at most a
    `loss_chance` of a loss in all. A candidate may have a `least` and a `most`. An item stays within a factor of
    `reach` of the quantities that it has had.
    """
    try:
        limits = Limits(auctions=auctions, budget=budget, days=days, loss_chance=loss_chance, reach=reach)
    except ValidationError as error:
        raise InputError("\n".join(describe_faults(error))) from None
    if model.check_listings(candidates, "candidates").empty:
        return candidates.assign(quantity=np.zeros(0, np.int64), **{USUAL: np.zeros(0)})
    problem, quantity = make_plan(model, candidates, embeddings, limits, "the table")
    return candidates.assign(quantity=quantity, **{USUAL: problem.usual})


def make_plan(
    model: Forecaster, candidates: pd.DataFrame, embeddings: pd.DataFrame | None, limits: Limits, source: str
) -> Plan:
    problem = Problem.of(model, candidates, embeddings, limits, source)

    def loss_chance(quantity: np.ndarray) -> float:
        schedule = problem.terms.assign(quantity=quantity)
        return forecast_total(model, schedule, embeddings, days=limits.days)["loss_probability"].iloc[0]

    quantity = best_plan(problem) if limits.loss_chance is None else safe_plan(problem, loss_chance, limits.loss_chance)
    return Plan(problem, quantity.astype(np.int64))


def plan_gain(
    model: Forecaster, schedule: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, days: float = 7, seed: int = 0
) -> pd.DataFrame:
    """One row: the gain in expected profit from a `schedule`'s `usual_quantity` to its `quantity`, with a range."""
    terms, own = terms_and_own_columns(model, schedule)
    usual = pd.to_numeric(own.get(USUAL, pd.Series([np.nan])), errors="coerce").to_numpy(float)
    if not (np.isfinite(usual) & (usual >= 0)).all():
        raise InputError(f"The schedule needs a {USUAL} of at least 0 in every row, as `plan` gives it.")
    earnings = Earnings.of(terms, model.predict(terms, embeddings, days=days))
    return pd.DataFrame([gain_of(terms, earnings, terms["quantity"].to_numpy(), usual, seed)])


def gain_of(
    terms: pd.DataFrame, earnings: Earnings, quantity: np.ndarray, usual: np.ndarray, seed: int = 0
) -> dict[str, float]:
    """Both schedules meet the same draws of the market. The range is of the average gain, without a week's luck."""
    forecast = earnings.forecast.with_quantity(quantity)
    bids, elasticities = forecast.sample_market(GAIN_DRAWS, seed)
    crowding = forecast.supply.with_quantity(usual).crowding() - forecast.supply.crowding()
    drawn = (bids * (quantity - usual * np.exp(elasticities * crowding))) @ per_bid(terms)
    planned, before = earnings.profits(quantity).sum(), earnings.profits(usual).sum()
    gains = planned - before + drawn - drawn.mean()
    return {
        "usual_auctions": float(usual.sum()),
        "usual_profit": float(before),
        "gain_mean": float(planned - before),
        **{f"gain_{name}": float(np.quantile(gains, LEVELS[name])) for name in ("p10", "p90")},
        "gain_probability": float((gains.round(6) > 0).mean()),
    }
