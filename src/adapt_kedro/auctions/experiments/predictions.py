"""From the tables that a run stores, back to distributions."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.variants import TAIL
from adapt_kedro.auctions.distributions import Distribution, DurationForecast
from adapt_kedro.auctions.experiments.tabulated import STEP_COLUMNS, Tabulated
from adapt_kedro.auctions.experiments.timing import auctions_of
from adapt_kedro.auctions.forecaster.hazards import Hazards
from adapt_kedro.auctions.records import untabulate
from adapt_kedro.auctions.theory.parameters import GAMES, Game
from adapt_kedro.auctions.theory.tail import WithTail
from adapt_kedro.errors import InputError
from adapt_kedro.learning.plugins import is_import_path

# The tables in which a run stores its methods' forecasts. Release 0.1.0 stored ADAPT+'s in the last.
PREDICTIONS = (
    "game_parameters", "annealed_parameters", "tail_parameters", "mdn_mixtures", "forecaster_hazards",
    "outside_hazards", "forecaster_mixtures",
)  # fmt: skip


class Catalog(Protocol):
    def exists(self, name: str, /) -> bool: ...
    def load(self, name: str, /) -> Any: ...


def decode(rows: pd.DataFrame, configurations: pd.DataFrame, games: Mapping[str, Game]) -> Distribution:
    """One split's `rows` of one method, indexed by configuration, as a distribution for each of `configurations`."""
    own = rows.loc[configurations.index]
    if STEP_COLUMNS[0] in own:
        return Tabulated.from_table(own)
    if "scale" in own:
        return Hazards.from_table(own)
    from adapt_kedro.auctions.adapt.weibull import WeibullMixture
    from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
    from adapt_kedro.auctions.theory.parameters import Bidders

    if "component" in own:
        return WeibullMixture.from_table(own)
    utility = games.get(own["method"].iloc[0].removesuffix(TAIL), GAMES["GT2"]).utility
    game = Equilibrium(Stakes.of(configurations), Bidders.from_table(own), utility)
    return WithTail(game, own["tail_weight"].iloc[0]) if "tail_weight" in own else game


def load_predictions(
    catalog: Catalog, pipeline: str, *, method: str, protocol: str, seed: int = 0, game: Game | None = None
) -> tuple[pd.DataFrame, DurationForecast]:
    """The test auctions of one split of a stored run, and a method's forecast of each.

    The method's NLL is the mean of `-forecast.log_pmf(rows["duration"])` under `rows["weight"]`. A game from outside
    the package must be given as `game`, since nothing is imported on the word of a stored table.
    """
    scored = chosen(catalog.load(f"{pipeline}.configuration_scores"), protocol=protocol, seed=seed, method=method)
    roles = chosen(catalog.load(f"{pipeline}.splits"), protocol=protocol, seed=seed, role="test")
    configurations, auctions = (catalog.load(f"{pipeline}.{name}") for name in ("configurations", "auctions"))
    auctions = auctions_of(roles, auctions[auctions["duration"] > 0], later=True)
    row, numbers = pd.factorize(auctions["configuration"], sort=True)
    stored = _stored(catalog, pipeline, method, protocol, seed)
    if "risk_aversion" in stored and game is None and is_import_path(name := method.removesuffix(TAIL)):
        raise InputError(f"{name} is a game from outside the package. Import it, and pass it as game={name}.")
    games = {} if game is None else {method.removesuffix(TAIL): game}
    distribution = decode(stored, configurations.set_index("configuration").loc[numbers], games)
    # In release 0.1.0 every configuration had a weight of 1.
    weight = (scored.get("weight", 1) / scored["auctions"]).set_axis(scored["configuration"])
    rows = untabulate(configurations, auctions).dropna(axis=1, how="all")
    rows.insert(0, "configuration", numbers[row])
    rows = rows.assign(weight=rows["configuration"].map(weight), data=roles["data"].iloc[0])
    return rows, DurationForecast(distribution, len(numbers), row, np.zeros(len(row), np.int64))


def chosen(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    for column, value in wanted.items():
        if not (table[column] == value).any():
            held = ", ".join(map(str, table[column].unique())) or "none"
            raise InputError(f"The run has no {column} {value!r} here. It has: {held}.")
        table = table[table[column] == value]
    return table


def _stored(catalog: Catalog, pipeline: str, method: str, protocol: str, seed: int) -> pd.DataFrame:
    for name in filter(catalog.exists, (f"{pipeline}.{table}" for table in PREDICTIONS)):
        table = catalog.load(name)
        rows = table[(table["method"] == method) & (table["protocol"] == protocol) & (table["seed"] == seed)]
        if len(rows):
            return rows.set_index("configuration")
    raise InputError(f"{pipeline} stores the scores of {method}, but not its forecasts.")
