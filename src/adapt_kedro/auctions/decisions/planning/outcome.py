"""What a plan is expected to earn, candidate by candidate and in all, and what held it back."""

from typing import Any

import numpy as np
import pandas as pd

from adapt_kedro.auctions.decisions.batch import Batch
from adapt_kedro.auctions.decisions.planning.plan import USUAL, Plan, gain_of
from adapt_kedro.auctions.decisions.planning.problem import Earnings
from adapt_kedro.auctions.decisions.terms import apart
from adapt_kedro.auctions.decisions.totals import batch_total
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.files import beside

AT_LEAST, AT_MOST, AT_RECORD = "your least", "your most", "its record"
# A limit on a sum holds the plan back once this share of it is used.
USED_UP = 0.98


def outcome_of(model: Forecaster, plan: Plan) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each candidate; and the totals, which are those that `forecast_total` gives for the plan."""
    problem, quantity = plan
    terms = problem.terms.assign(quantity=quantity)
    batch = Batch.of(model, terms, days=problem.limits.days)
    forecast = batch.forecast.take(batch.row)
    earnings, (ours, covariates) = Earnings.of(terms, forecast), apart(terms)
    answers = {
        "listing": np.arange(len(terms)) + 1,
        "product": terms["product"],
        "quantity": quantity,
        USUAL: problem.usual,
        "total_profit": earnings.profits(quantity),
        "usual_profit": earnings.profits(problem.usual),
        "expected_profit": earnings.takings + earnings.rest,
        "total_cost": quantity * terms["cost"],
        "held_by": _held_by(plan),
        "extrapolation": forecast.extrapolation,
    }
    table = pd.DataFrame(answers).join(ours.drop(columns=["product", "quantity", "bids_so_far"]))
    worth = terms["retail_price"].to_numpy()
    total = {
        **batch_total(batch),
        **gain_of(terms, earnings, quantity, problem.usual),
        "cost": float(table["total_cost"].sum()),
        "worth": float(worth @ quantity),
        "usual_worth": float(worth @ problem.usual),
        "candidates": len(terms),
        "days": problem.limits.days,
        "dated": not problem.by_share,
        "most_auctions": problem.auctions,
        "usual_number": problem.limits.auctions is None,
        "budget": problem.limits.budget,
        "loss_chance": problem.limits.loss_chance,
        "spent_up": bool(problem.spending @ quantity >= USED_UP * problem.most_spent > 0),
        "dilution_learned": bool(forecast.supply.learned.all()),
        "dilution": float(np.average(1 - 2**forecast.supply.elasticity, weights=quantity + 1e-9)),
    }
    return beside(beside(table, covariates), problem.own.reset_index(drop=True)), total


def _held_by(plan: Plan) -> np.ndarray:
    problem, quantity = plan
    item = problem.supply.item
    at_record = (np.bincount(item, quantity)[item] >= problem.ceiling) | (quantity >= problem.most_by_share)
    cases = [quantity == problem.most, (quantity == problem.least) & (quantity > 0), at_record & (quantity > 0)]
    return np.select(cases, [AT_MOST, AT_LEAST, AT_RECORD], "")
