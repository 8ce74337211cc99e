"""The methods that an experiment can compare, and what each needs."""

from pydantic import field_validator

from adapt_kedro.auctions.experiments.protocols import PROTOCOLS, is_protocol
from adapt_kedro.auctions.theory.parameters import GAMES
from adapt_kedro.learning.options import Options

EMBEDDING = "EMB"
FORECASTER = "ADAPT+"
# The distributions that synthetic durations were drawn from: the best possible score.
TRUTH = "Truth"
# GT2 with its parameters annealed. Plain GT2 and GT3 get theirs from InferNet.
SA_AVERAGE, SA_UNIFIED = ANNEALED = ("SA-Avg", "SA-Unified")
# Nothing in their fits is random, so seeds that give the same rows give the same results.
UNSEEDED = ("GT1", FORECASTER)


def network_inputs(method: str) -> tuple[str, ...]:
    """The rows of a method's MB-MDN stack, read from its name; none if it is not such a method."""
    *inputs, last = ("GT1+GT2+EMB+MDN" if method == "ADAPT" else method).split("+")
    return tuple(inputs) if last == "MDN" and set(inputs) <= {EMBEDDING, *GAMES} else ()


class Experiment(Options):
    protocols: tuple[str, ...]
    methods: tuple[str, ...]
    theory_time: bool = True
    """Whether a network that reads a game gives its Weibulls' scales as multiples of v / (b + d)."""

    @field_validator("protocols")
    @classmethod
    def _know_protocols(cls, protocols: tuple[str, ...]) -> tuple[str, ...]:
        if not protocols or not all(map(is_protocol, protocols)):
            raise ValueError(f"choose from {', '.join(PROTOCOLS)}, or a pair of sites such as swoopo_to_bidoo")
        return tuple(dict.fromkeys(protocols))

    @field_validator("methods")
    @classmethod
    def _know_methods(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        named = [*GAMES, *ANNEALED, "ADAPT", FORECASTER]
        if not all(method in named or network_inputs(method) for method in methods):
            raise ValueError(f"choose from {', '.join(named)}, or inputs to MB-MDN such as GT1+EMB+MDN")
        # Every gain is measured from GT1.
        return tuple(dict.fromkeys(("GT1", *methods)))

    @property
    def networks(self) -> list[str]:
        return [method for method in self.methods if network_inputs(method)]

    @property
    def games(self) -> list[str]:
        """Those that are scored, and those that only feed a network."""
        needed = {*self.methods, *(name for method in self.methods for name in network_inputs(method))}
        return [game for game in GAMES if game in needed]
