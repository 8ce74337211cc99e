"""The methods that an experiment can compare, and each stage's share of them."""

import inspect
from typing import Literal, NamedTuple

from pydantic import field_validator

from adapt_kedro.auctions.adapt.variants import TAIL, find_game, games_of, network_inputs
from adapt_kedro.auctions.experiments.design import Design, is_protocol, own_protocols
from adapt_kedro.auctions.experiments.protocols import PROTOCOLS
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.theory.parameters import GAMES, Game
from adapt_kedro.errors import InputError
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.plugins import first_line, imported, is_import_path

FORECASTER = "ADAPT+"
# The distributions that synthetic durations were drawn from: the best possible score.
TRUTH = "Truth"
# GT2 with its parameters annealed. Plain GT2 and GT3 get theirs from InferNet.
SA_AVERAGE, SA_UNIFIED = ANNEALED = ("SA-Avg", "SA-Unified")
# Nothing in their fits is random, so seeds that give the same rows give the same results.
UNSEEDED = ("GT1", "GT1" + TAIL, FORECASTER)
# Other people's models. Each joins as a user's own method does, under a short name.
PEERS = {
    "lifelines": "adapt_kedro.auctions.peers.weibull_regression.WeibullRegression",
    "NGBoost": "adapt_kedro.auctions.peers.ngboost.NGBoost",
    "LightGBMLSS": "adapt_kedro.auctions.peers.lightgbmlss.LightGBMLSS",
    "mixture_network": "adapt_kedro.auctions.peers.mixture_network.MixtureNetwork",
    "boosted_hazard": "adapt_kedro.auctions.peers.boosted_hazard.BoostedHazard",
}


def is_peer(method: str) -> bool:
    """Whether it is neither the paper's nor ADAPT+."""
    return method in PEERS or method.endswith(TAIL) or "." in method


def is_method(name: str) -> bool:
    if name in (FORECASTER, *PEERS) or name.removesuffix(TAIL) in ANNEALED:
        return True
    return bool(games_of(name) or network_inputs(name)) and all(
        game in GAMES or is_import_path(game) for game in games_of(name)
    )


class Experiment(Options):
    protocols: tuple[str, ...]
    methods: tuple[str, ...]
    theory_time: bool = True
    """Whether a network that reads a game gives its Weibulls' scales as multiples of v / (b + d)."""
    count_equally: Literal["auctions", "configurations"] | None = None
    """What counts equally in a loss and a score. None is the auctions where they have an order."""
    forecaster: ForecasterSettings = ForecasterSettings()

    @field_validator("protocols")
    @classmethod
    def _know_protocols(cls, protocols: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in protocols if not is_protocol(name)]:
            raise ValueError(
                f"{unknown[0]} is unknown; choose from {', '.join(PROTOCOLS)}, a pair of sites such as "
                "swoopo_to_bidoo, or the import path of a function"
            )
        return tuple(dict.fromkeys(protocols))

    @field_validator("methods")
    @classmethod
    def _know_methods(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in methods if not is_method(name)]:
            raise ValueError(
                f"{unknown[0]} is unknown; choose from {', '.join([*GAMES, *ANNEALED, 'ADAPT', FORECASTER, *PEERS])}, "
                f"a game with a tail such as GT1{TAIL}, inputs to MB-MDN such as GT1+EMB+MDN, or an import path"
            )
        # Every gain is measured from GT1.
        return tuple(dict.fromkeys(("GT1", *methods)))


class Networks(NamedTuple):
    methods: tuple[str, ...]
    theory_time: bool


class Shares(NamedTuple):
    """What each stage needs of an experiment, so that a stage is not run again for another's part."""

    design: Design
    games: dict[str, Game]
    """Those that are scored, and those that only feed a network or a tail."""
    annealed: tuple[str, ...]
    tails: tuple[str, ...]
    networks: Networks
    forecasters: dict[str, ForecasterSettings]
    outside: dict[str, type]
    methods: tuple[str, ...]
    descriptions: dict[str, str]
    """Of the methods, games and protocols from outside the package."""


def share_out(experiment: Experiment) -> Shares:
    """Imports what the experiment names by its path."""
    methods, protocols = experiment.methods, own_protocols(experiment.protocols)
    found = {name: _find_outside(name) for name in methods if name in PEERS or is_import_path(name)}
    outside = {name: each for name, each in found.items() if not isinstance(each, Game)}
    needed = {game: None for name in methods if name not in (FORECASTER, *outside) for game in games_of(name)}
    games = {name: find_game(name) for name in [*GAMES, *needed] if name in needed and name not in ANNEALED}
    utilities = {name: game.utility for name, game in games.items() if game.utility}
    return Shares(
        Design(experiment.protocols, protocols, experiment.count_equally),
        games,
        tuple(name for name in ANNEALED if name in needed),
        tuple(name for name in methods if name.endswith(TAIL)),
        Networks(tuple(filter(network_inputs, methods)), experiment.theory_time),
        {FORECASTER: experiment.forecaster} if FORECASTER in methods else {},
        outside,
        methods,
        {name: first_line(each) for name, each in {**outside, **utilities, **protocols}.items()},
    )


def _find_outside(name: str) -> type | Game:
    try:
        found = imported(PEERS.get(name, name))
    except InputError as error:
        if name not in PEERS:
            raise
        raise InputError(f'{name} needs the extra for peers: pip install ".[peers]" ({error.__cause__}).') from error
    if isinstance(found, Game) or (inspect.isclass(found) and hasattr(found, "fit") and hasattr(found, "predict")):
        return found
    raise InputError(f"{name} is not a method: it must be a class with fit(history) and predict(listings), or a Game.")
