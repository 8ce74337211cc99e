"""The paper's synthetic data (its section 5.1): durations drawn from known games, with noise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adapt_kedro.auctions.distributions import HORIZON
from adapt_kedro.auctions.records import CONFIGURATION, prize
from adapt_kedro.auctions.sources.options import Market
from adapt_kedro.auctions.sources.products import make_products
from adapt_kedro.auctions.theory.bins import BIN_NAMES, EDGES, bin_masses
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import RATIONAL, Bidders
from adapt_kedro.learning.threads import one_thread

# Each value with the share of listings that have it.
FEES = {0.30: 0.12, 0.50: 0.2, 0.60: 0.24, 0.75: 0.28, 1.00: 0.16}
INCREMENTS = {0.0: 0.02, 0.01: 0.14, 0.02: 0.1, 0.06: 0.14, 0.12: 0.22, 0.15: 0.24, 0.24: 0.14}
# Products whose description matches draw GT2 bidders with this α·v, λ, δ and σ. All others draw GT1's.
CROWDS = {
    r"(?i)\b(?:games?|console|wii|xbox|ps3|psp|playstation|nintendo)\b": (-0.8, 1.0, 0.9, 0.2),
    r"(?i)\b(?:laptop|notebook|hdtv|tv|camera|dslr|phone)\b": (-0.3, 1.6, 0.85, 0.1),
}
# A distribution is followed until this little mass is left.
TAIL = 1e-9


def make_configurations(market: Market) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbered configurations, of which many share a product, and how many auctions each is to have."""
    rng, size = np.random.default_rng(market.seed), market.configurations
    products = make_products(size, rng)
    # A quarter of the listings repeat a product; spare draws make up for the few that repeat its rule too.
    chosen = rng.integers(size, size=2 * size)
    listings = products.iloc[chosen].assign(
        bid_fee=rng.choice(list(FEES), len(chosen), p=list(FEES.values())),
        bid_increment=rng.choice(list(INCREMENTS), len(chosen), p=list(INCREMENTS.values())),
        fixed_price=0.0,
    )
    configurations = listings.drop_duplicates(CONFIGURATION).head(size).reset_index(drop=True)
    auctions = 16 + rng.lognormal(3.6, 1.2, len(configurations)).astype(np.int64)
    return configurations.rename_axis("configuration").reset_index(), auctions


def true_parameters(configurations: pd.DataFrame) -> pd.DataFrame:
    """The fixed mapping from a configuration to its game and its bidders' parameters."""
    table = pd.DataFrame({"game": "GT1", **RATIONAL}, configurations.index)
    for pattern, parameters in CROWDS.items():
        matches = configurations["product"].str.contains(pattern) & (table["game"] == "GT1")
        table.loc[matches, ["game", *RATIONAL]] = ("GT2", *parameters)
    return table.assign(risk_aversion=table["risk_aversion"] / prize(configurations))


def true_distributions(configurations: pd.DataFrame, noise: float, seed: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each configuration's position and its p_1, p_2, ..., perturbed and then scaled to sum to 1."""
    game = Equilibrium(Stakes.of(configurations), Bidders.from_table(true_parameters(configurations)))
    ends = np.append(EDGES, HORIZON)[(game.survival_on(EDGES) > TAIL).sum(1)]
    lengths = np.minimum(ends, game.terms.last_round.numpy().astype(np.int64))
    for rows, _, log_pmf in game.tables(lengths):
        for row, exact in zip(rows, log_pmf.exp().numpy(), strict=True):
            factor = np.random.default_rng([seed, row]).normal(1, noise, lengths[row]).clip(min=0.01)
            perturbed = exact[: lengths[row]] * factor
            yield int(row), perturbed / perturbed.sum()


@one_thread()
def simulate(
    configurations: pd.DataFrame, auctions: np.ndarray, noise: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The auctions; and each configuration's true game and distribution, with the scores that it earns on them."""
    durations, summaries = {}, np.empty((len(configurations), 3 + len(BIN_NAMES)))
    for row, pmf in true_distributions(configurations, noise, seed):
        drawn = np.random.default_rng([seed, row, 1]).choice(len(pmf), auctions[row], p=pmf)
        cdf = pmf.cumsum().clip(max=1)
        # CRPS at n is Σ_{k<n} F(k)² + Σ_{k≥n} (1 − F(k))².
        crps = np.append(0, np.cumsum(cdf**2))[drawn] + np.cumsum((1 - cdf[::-1]) ** 2)[::-1][drawn]
        masses = bin_masses(1 - cdf[np.minimum(EDGES, len(cdf)) - 1])
        summaries[row] = pmf @ np.arange(1, len(pmf) + 1), -np.log(pmf[drawn]).mean(), crps.mean(), *masses
        durations[row] = drawn + 1
    numbers = configurations["configuration"]
    drawn = np.concatenate([durations[row] for row in range(len(configurations))])
    summary = pd.DataFrame(summaries, configurations.index, ["mean_duration", "nll", "crps", *BIN_NAMES])
    return (
        pd.DataFrame({"configuration": np.repeat(numbers.to_numpy(), auctions), "duration": drawn, "finished": True}),
        pd.concat([numbers, true_parameters(configurations), summary], axis=1),
    )
