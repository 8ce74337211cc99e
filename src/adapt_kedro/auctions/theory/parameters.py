"""The bidders' four parameters, and which of them each game leaves free."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

import pandas as pd

from adapt_kedro.errors import InputError

# The names of the games are wanted long before torch, which takes a second to import.
if TYPE_CHECKING:
    from torch import Tensor


class Bidders(NamedTuple):
    """α, λ, δ and σ, with one value of each for every configuration."""

    risk_aversion: Tensor
    loss_aversion: Tensor
    weighting: Tensor
    sunk_cost_share: Tensor

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        import torch

        return cls(*(torch.tensor(table[name].to_numpy(float)) for name in cls._fields))

    def to_table(self) -> pd.DataFrame:
        return pd.DataFrame({name: value.detach().numpy() for name, value in self._asdict().items()})

    def take(self, index: object) -> Self:
        return type(self)(*(value[index] for value in self))  # type: ignore[index]


# Risk-neutral bidders, who see probabilities as they are and ignore what they have spent.
RATIONAL = {"risk_aversion": 0.0, "loss_aversion": 1.0, "weighting": 1.0, "sunk_cost_share": 0.0}
# Where fitting searches. The weighting function stops being increasing below δ = 0.28.
RANGES = {
    "risk_aversion": (-0.3, 0.3),
    "loss_aversion": (0.01, 18.0),
    "weighting": (0.3, 1.5),
    "sunk_cost_share": (0.0, 1.0),
}

Utility = Callable[["Tensor", Bidders], "Tensor"]


@dataclass(frozen=True)
class Game:
    """A game fits its `free` parameters and leaves the rest at their rational values.

    `utility(amount, bidders)` takes the place of the paper's f, which is CARA with losses weighted by λ. It is written
    in torch, rises with the amount, and is 0 at 0. `ranges` says where a parameter lies, if not within RANGES.
    """

    free: tuple[str, ...] = ()
    utility: Utility | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := {*self.free, *self.ranges} - set(RATIONAL):
            raise InputError(f"A game has no parameter {min(unknown)!r}. Choose from {', '.join(RATIONAL)}.")

    def bidders(self, size: int, **fitted: Tensor) -> Bidders:
        import torch

        rational = {name: torch.full((size,), value, dtype=torch.float64) for name, value in RATIONAL.items()}
        return Bidders(**rational | {name: fitted[name] for name in self.free})


GAMES = {
    "GT1": Game(()),
    "GT2": Game(Bidders._fields),
    "GT3": Game(("risk_aversion", "loss_aversion")),
}
