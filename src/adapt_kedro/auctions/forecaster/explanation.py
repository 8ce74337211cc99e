"""Why a listing gets its forecast: its own record, its nearest known listings, and what each kind of term adds."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.features import Features
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.kernels import KernelTerm
from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.forecaster.prediction import Prediction, for_chunks, log_hazard
from adapt_kedro.auctions.records import CONFIGURATION, RULE, theory_bids

# In the order in which they are applied.
CAUSES = ("site", "product", "rule", "covariates")
RULE_FACTORS = {"fee", "pace", "rule"}
NEAREST = 3
# Below this cosine between embeddings, two descriptions have little in common.
LIKE = 0.4
# How many of a site's listings stand for its usual one.
TYPICAL_LISTINGS = 256


def explain(posterior: Posterior, listings: pd.DataFrame, prediction: Prediction, forecast: Forecast) -> pd.DataFrame:
    """A row for each listing of the `forecast`, whose distinct `listings` the `prediction` is of."""
    rows, position = np.unique(forecast.row, return_inverse=True)
    listings, prediction, first = listings.iloc[rows], prediction.take(rows), np.ones(len(rows))
    features = prediction.errors.features.take(prediction.errors.row)
    no_bid = np.zeros(len(rows))
    no_bid[position] = forecast.supply.record["no_bid_share"]
    means = _means(listings, features, prediction, posterior)
    if posterior.ledger.covariates:
        means[:, -1] = prediction.hazards.mean(first)
    means = np.column_stack(
        [means, means[:, -1] * forecast.distinct.take(rows).mean(first) / prediction.hazards.mean(first)]
    )
    means[:, 1 + CAUSES.index("product") :] *= 1 - no_bid[:, None]
    effects = pd.DataFrame(means[:, 1:] / means[:, :-1], columns=[f"{cause}_effect" for cause in (*CAUSES, "supply")])
    effects.insert(0, "theory_mean", means[:, 0])
    parts = (
        _own_auctions(listings, posterior),
        effects.assign(duration_mean=means[:, -1]),
        _nearest(features, posterior),
    )
    similarity = prediction.similarity
    table = pd.concat(parts, axis=1).assign(product_similarity=similarity, unfamiliar_product=similarity < LIKE)
    return table.iloc[position].reset_index(drop=True).assign(extrapolation=forecast.extrapolation)


def _cause(term: KernelTerm, rules_vary: bool) -> str:
    if "covariate" in term.factors:
        return "covariates"
    if rules_vary and RULE_FACTORS & set(term.factors):
        return "rule"
    return "product" if set(term.factors) - RULE_FACTORS else "site"


def _means(listings: pd.DataFrame, features: Features, prediction: Prediction, posterior: Posterior) -> np.ndarray:
    """Theory's mean, and that after each of the CAUSES in turn, at the forecast's own uncertainty throughout."""
    rules_vary = len(posterior.ledger.configurations[RULE].drop_duplicates()) > 1
    causes = np.array([_cause(term, rules_vary) for term in posterior.kernel.terms])
    means, theory = np.empty((len(features), 1 + len(CAUSES))), theory_bids(listings)
    typical = _typical_parts(causes, posterior)[features.site.clip(max=len(posterior.drifts))]
    stretches = {"site": prediction.level, "product": prediction.item_level}

    def decompose(rows: np.ndarray) -> None:
        some, deviations, scale = features.take(rows), np.sqrt(prediction.variances[rows]), theory[rows]
        so_far = np.zeros_like(deviations)
        for step, cause in enumerate([None, *CAUSES]):
            if cause is not None:
                so_far += _part(posterior, some, causes == cause)
                so_far += typical[rows].sum(1) if cause == "site" else -typical[rows, step - 2]
            if cause in stretches:
                scale = scale * np.exp(stretches[cause][rows])
            hazards = Hazards.averaged(
                scale, log_hazard(posterior, some, so_far), deviations, posterior.basis.functions
            )
            means[rows, step] = hazards.mean(np.ones(len(rows)))

    for_chunks(posterior, features, decompose)
    return means


def _part(posterior: Posterior, features: Features, terms: np.ndarray) -> np.ndarray:
    """What the kernel's `terms` add to θ."""
    if not terms.any():
        return np.zeros((len(features), len(posterior.basis.variances)))
    return posterior.coefficients(posterior.process.means(features, posterior.kernel.only(terms)))[0]


def _typical_parts(causes: np.ndarray, posterior: Posterior) -> np.ndarray:
    """What each cause after the site adds to θ on each site's usual listing, which counts as the site's own effect.

    The shape is (sites + 1, causes, K), and the last row, for an unseen site, is 0.
    """
    known, sites = posterior.process.features, len(posterior.drifts)
    typical = np.zeros((sites + 1, len(CAUSES) - 1, len(posterior.basis.variances)))
    for site in range(sites):
        rows = np.flatnonzero(known.site == site)
        sample = known.take(rows[:: -(-len(rows) // TYPICAL_LISTINGS)])
        typical[site] = [_part(posterior, sample, causes == cause).mean(0) for cause in CAUSES[1:]]
    return typical


def _own_auctions(listings: pd.DataFrame, posterior: Posterior) -> pd.DataFrame:
    key = ["site", *CONFIGURATION]
    sums = _finished(posterior).groupby(key)[["auctions", "bids"]].sum()
    own = listings[key].join(sums, on=key).reset_index(drop=True)
    return pd.DataFrame({"own_auctions": own["auctions"].fillna(0.0), "own_mean": own["bids"] / own["auctions"]})


def _finished(posterior: Posterior) -> pd.DataFrame:
    """The known configurations, with the number of their finished auctions and the bids in those."""
    ledger = posterior.ledger
    configuration, counts = ledger.auctions["configuration"], ledger.counts * ledger.auctions["finished"].to_numpy()
    auctions, bids = (
        np.bincount(configuration, values, len(ledger.configurations))
        for values in (counts, counts * ledger.auctions["duration"])
    )
    return ledger.configurations[["site", *CONFIGURATION]].assign(auctions=auctions, bids=bids)


def _nearest(features: Features, posterior: Posterior) -> pd.DataFrame:
    """The other known configurations with which the level's kernel ties each listing most closely."""
    known, process = _finished(posterior), posterior.process
    grouped = known.groupby(["site", *CONFIGURATION], sort=False)
    configuration, totals = grouped.ngroup().to_numpy(), grouped.sum().reset_index()
    chosen = np.full((len(features), NEAREST), -1)

    def search(rows: np.ndarray) -> None:
        ours = features.take(rows)
        theirs = process.features.take(candidates := process.neighbours(ours))
        closeness = posterior.kernel(ours, theirs)[0]
        itself = ours.products.identity[ours.product, None] == theirs.products.identity[theirs.product]
        for name in ("site", "price", "fee", "increment_share", "fixed_share"):
            itself &= getattr(ours, name)[:, None] == getattr(theirs, name)
        closeness[itself] = -np.inf
        for rank in range(NEAREST if len(candidates) else 0):
            best = configuration[candidates[closeness.argmax(1)]]
            chosen[rows, rank] = np.where(np.isfinite(closeness.max(1)), best, -1)
            closeness[configuration[candidates] == best[:, None]] = -np.inf

    for_chunks(posterior, features, search)
    totals["mean"] = totals["bids"] / totals["auctions"]
    shown = totals[["product", "retail_price", "bid_fee", "bid_increment", "auctions", "mean"]]
    ranks = [shown.reindex(rows).add_prefix(f"nearest_{rank}_") for rank, rows in enumerate(chosen.T, start=1)]
    return pd.concat([table.reset_index(drop=True) for table in ranks], axis=1)
