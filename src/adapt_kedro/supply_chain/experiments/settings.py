"""The size of the experiments."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from adapt_kedro.learning.options import Options

Games = Annotated[int, Field(ge=2, le=100)]
Repeats = Annotated[int, Field(ge=1, le=100)]


class Size(Options):
    warm_up_games: Games
    group_games: Games
    final_games: Games
    profit_games: Games
    folds: Games
    runs: Repeats
    training_games: list[Repeats]
    completed_games: list[Repeats] = Field(min_length=1)
    draws: Repeats

    @model_validator(mode="after")
    def _leave_games_to_test(self) -> Self:
        if self.folds > self.group_games:
            raise ValueError(f"{self.folds} folds need at least as many group_games, not {self.group_games}")
        if min(self.completed_games) >= self.final_games:
            raise ValueError("final_games must exceed at least one of completed_games, to leave a game to test on")
        return self


class Experiments(Options):
    seed: NonNegativeInt
    size: Literal["small", "full"]
    small: Size
    full: Size

    @property
    def chosen(self) -> Size:
        return self.full if self.size == "full" else self.small
