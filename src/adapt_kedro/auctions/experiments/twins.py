"""Synthetic durations for a history's own configurations, as in the paper's synthetic experiments."""

import pandas as pd

from adapt_kedro.auctions.experiments.design import Design
from adapt_kedro.auctions.experiments.splits import assign_roles
from adapt_kedro.auctions.records import LABELS, with_soundness
from adapt_kedro.auctions.sources.ingest import from_data
from adapt_kedro.auctions.sources.options import Market

# A twin's protocols carry its name as a suffix.
SYNTHETIC_TWIN, NOISE_FREE_TWIN = "_synthetic", "_noise_free"


def add_twins(
    configurations: pd.DataFrame, auctions: pd.DataFrame, truth: pd.DataFrame, market: Market
) -> tuple[pd.DataFrame, ...]:
    """The three tables, followed by two copies of the configurations: with noisy and with noise-free durations."""
    from adapt_kedro.auctions.sources.synthetic import simulate

    counts = auctions.groupby("configuration").size().loc[configurations["configuration"]].to_numpy()
    parts = [(configurations.assign(twin=""), auctions, truth)]
    twins = [(SYNTHETIC_TWIN, "synthetic", market.noise), (NOISE_FREE_TWIN, "noise-free synthetic", 0.0)]
    for number, (twin, kind, noise) in enumerate(twins, start=1):
        data = f"{kind} durations for the configurations of: {configurations['data'].iloc[0]}"
        numbers = configurations["configuration"] + number * len(configurations)
        copy = with_soundness(
            configurations.drop(columns=LABELS, errors="ignore").assign(configuration=numbers, twin=twin)
        )
        drawn, true = simulate(copy, counts, noise, market.seed + number)
        parts.append((from_data(copy, data), from_data(drawn, data), from_data(true, data)))
    joined = [
        pd.concat([table for table in tables if len(table)], ignore_index=True) for tables in zip(*parts, strict=True)
    ]
    return tuple(table[[*table.columns.drop("data"), "data"]] for table in joined)


def assign_twin_roles(
    design: Design, configurations: pd.DataFrame, auctions: pd.DataFrame, seeds: int, embeddings: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`assign_roles` for the observed durations and for any twins, which are therefore split alike."""
    parts = []
    for twin, rows in configurations.groupby(configurations.get("twin", lambda _: ""), sort=False):
        tables = assign_roles(design, rows, auctions, seeds, embeddings)
        parts.append([table.assign(protocol=table["protocol"] + twin) for table in tables])
    roles, skipped = (pd.concat(tables, ignore_index=True) for tables in zip(*parts, strict=True))
    return roles, skipped


def without_noise_free(roles: pd.DataFrame) -> pd.DataFrame:
    """Noise-free durations are there only to test whether the games' parameters can be recovered."""
    return roles[~roles["protocol"].str.endswith(NOISE_FREE_TWIN)]
