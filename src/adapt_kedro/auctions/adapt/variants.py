"""The paper's methods, read from their names: a game, a game with a tail, or the inputs to MB-MDN."""

from adapt_kedro.auctions.theory.parameters import GAMES, Game
from adapt_kedro.errors import InputError
from adapt_kedro.learning.plugins import imported, is_import_path

EMBEDDING, TAIL = "EMB", "+TAIL"


def network_inputs(method: str) -> tuple[str, ...]:
    """The rows of a method's MB-MDN stack; none if it is not such a method."""
    *inputs, last = ("GT1+GT2+EMB+MDN" if method == "ADAPT" else method).split("+")
    return tuple(inputs) if last == "MDN" else ()


def games_of(method: str) -> list[str]:
    """The names of the games that a method solves."""
    return [name for name in network_inputs(method) or [method.removesuffix(TAIL)] if name != EMBEDDING]


def find_game(name: str) -> Game:
    """One of the paper's, or the one at an import path that the user has typed."""
    game = imported(name) if is_import_path(name) else GAMES.get(name)
    if not isinstance(game, Game):
        raise InputError(f"{name} is not a game. Choose from {', '.join(GAMES)}, or give the import path of a Game.")
    return game
