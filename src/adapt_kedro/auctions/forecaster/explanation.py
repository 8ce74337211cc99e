"""Why a listing gets its forecast: its own record, its nearest known listings, and what each kind of term adds."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.forecaster.kernels import KernelTerm
from adapt_kedro.auctions.forecaster.posterior import Posterior, Query
from adapt_kedro.auctions.records import CONFIGURATION, RULE

# In the order in which they are applied.
CAUSES = ("site", "product", "rule", "covariates")
RULE_FACTORS = {"fee", "pace", "rule"}
NEAREST = 3
# Below this cosine between embeddings, two descriptions have little in common.
LIKE = 0.4
PRODUCTS_TOGETHER = 2**24
# How many of a site's listings stand for its usual one.
TYPICAL_LISTINGS = 256


def explain(listings: pd.DataFrame, query: Query, posterior: Posterior) -> pd.DataFrame:
    """A row for each of `listings`, which `query` describes."""
    similarity = _product_similarity(query, posterior)
    return pd.concat(
        [
            _own_auctions(listings, posterior),
            _effects(query, posterior),
            _nearest(query, posterior),
            pd.DataFrame({"product_similarity": similarity, "unfamiliar_product": similarity < LIKE}),
        ],
        axis=1,
    )


def _cause(term: KernelTerm, rules_vary: bool) -> str:
    if "covariate" in term.factors:
        return "covariates"
    if rules_vary and RULE_FACTORS & set(term.factors):
        return "rule"
    return "product" if set(term.factors) - RULE_FACTORS else "site"


def _effects(query: Query, posterior: Posterior) -> pd.DataFrame:
    """Factors whose product with theory's mean is the forecast's, at the forecast's own uncertainty throughout."""
    rules_vary = len(posterior.ledger.configurations[RULE].drop_duplicates()) > 1
    causes = np.array([_cause(term, rules_vary) for term in posterior.kernel.terms])
    means = np.empty((len(query.scale), 1 + len(CAUSES)))
    typical = _typical_parts(causes, posterior)

    def decompose(leaf: int, rows: np.ndarray) -> None:
        features = query.features.take(rows)
        total, variances, _ = posterior.process.moments(leaf, features)
        variances[:, 0] += query.level_variance[rows]
        so_far, scale = 0 * total, query.scale[rows] * np.exp(-query.level[rows])
        for step, cause in enumerate([None, *CAUSES]):
            if cause in causes:
                so_far = so_far + posterior.process.means(leaf, features, causes == cause)
            if cause is not None:
                centres = typical[features.site.clip(max=len(typical) - 1)]
                so_far = so_far + (centres.sum(1) if cause == "site" else -centres[:, step - 2])
            log_hazard = posterior.log_hazard(features, so_far)
            hazards = Hazards.averaged(scale, log_hazard, variances**0.5, posterior.basis.functions)
            means[rows, step], scale = hazards.mean(np.ones(len(rows))), query.scale[rows]

    posterior.for_chunks(decompose, query.features)
    effects = pd.DataFrame(means[:, 1:] / means[:, :-1], columns=[f"{cause}_effect" for cause in CAUSES])
    return pd.concat([pd.Series(means[:, 0], name="theory_mean"), effects], axis=1).assign(duration_mean=means[:, -1])


def _typical_parts(causes: np.ndarray, posterior: Posterior) -> np.ndarray:
    """What each cause after the site adds to θ on each site's usual listing, which counts as the site's own effect.

    The shape is (sites + 1, causes, K), and the last row, for an unseen site, is 0.
    """
    process, sites = posterior.process, len(posterior.drifts)
    typical = np.zeros((sites + 1, len(CAUSES) - 1, len(posterior.basis.variances)))
    for site in range(sites):
        rows = np.flatnonzero(process.features.site == site)
        sample = process.features.take(rows[:: -(-len(rows) // TYPICAL_LISTINGS)])
        for leaf, part in process.chunks(sample, TYPICAL_LISTINGS):
            for position, cause in enumerate(CAUSES[1:]):
                if cause in causes:
                    typical[site, position] += process.means(leaf, sample.take(part), causes == cause).sum(0) / len(
                        sample
                    )
    return typical


def _own_auctions(listings: pd.DataFrame, posterior: Posterior) -> pd.DataFrame:
    key = ["site", *CONFIGURATION]
    sums = _finished(posterior).groupby(key)[["auctions", "bids"]].sum()
    own = listings[key].join(sums, on=key).reset_index(drop=True)
    return pd.DataFrame({"own_auctions": own["auctions"].fillna(0.0), "own_mean": own["bids"] / own["auctions"]})


def _finished(posterior: Posterior) -> pd.DataFrame:
    """The known listings, with the number of their finished auctions and the bids in those."""
    ledger = posterior.ledger
    listing, counts = (
        ledger.auctions["configuration"].to_numpy(),
        ledger.counts * ledger.auctions["finished"].to_numpy(),
    )
    auctions, bids = (
        np.bincount(listing, values, len(ledger.configurations))
        for values in (counts, counts * ledger.auctions["duration"])
    )
    return ledger.configurations[["site", *CONFIGURATION]].assign(auctions=auctions, bids=bids)


def _nearest(query: Query, posterior: Posterior) -> pd.DataFrame:
    """The other known configurations with which the level's kernel ties each listing most closely."""
    known, process = _finished(posterior), posterior.process
    grouped = known.groupby(["site", *CONFIGURATION], sort=False)
    configuration, totals = grouped.ngroup().to_numpy(), grouped.sum().reset_index()
    chosen = np.full((len(query.scale), NEAREST), -1)

    def search(leaf: int, rows: np.ndarray) -> None:
        candidates = process.regressions[0].neighbourhoods[leaf].rows
        ours, theirs = query.features.take(rows), process.features.take(candidates)
        closeness = posterior.kernel(ours, theirs)[0]
        itself = ours.products.identity[ours.product, None] == theirs.products.identity[theirs.product]
        for name in ("site", "price", "fee", "increment_share", "fixed_share"):
            itself &= getattr(ours, name)[:, None] == getattr(theirs, name)
        closeness[itself] = -np.inf
        for rank in range(NEAREST if len(candidates) else 0):
            best = configuration[candidates[closeness.argmax(1)]]
            chosen[rows, rank] = np.where(np.isfinite(closeness.max(1)), best, -1)
            closeness[configuration[candidates] == best[:, None]] = -np.inf

    posterior.for_chunks(search, query.features)
    totals["mean"] = totals["bids"] / totals["auctions"]
    shown = totals[["product", "retail_price", "bid_fee", "bid_increment", "auctions", "mean"]]
    ranks = [shown.reindex(rows).add_prefix(f"nearest_{rank}_") for rank, rows in enumerate(chosen.T, start=1)]
    return pd.concat([table.reset_index(drop=True) for table in ranks], axis=1)


def _product_similarity(query: Query, posterior: Posterior) -> np.ndarray:
    """The highest cosine between each listing's description and a known one."""
    asked, known = query.features.products, posterior.process.features.products
    best = np.isin(asked.identity, known.identity).astype(float)
    unknown = np.flatnonzero(best == 0) if len(known.identity) else np.zeros(0, int)
    for rows in np.array_split(unknown, 1 + len(unknown) * len(known.identity) // PRODUCTS_TOGETHER):
        if len(rows):
            best[rows] = (asked.embedding[rows] @ known.embedding.T).max(1)
    return best[query.features.product]
