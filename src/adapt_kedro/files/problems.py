"""What is wrong with a table's rows, gathered for one message or one table of reasons."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adapt_kedro.files.cells import as_text

_ROWS_IN_FULL = 25
_RANGES_A_CAUSE = 200
_CHARACTERS_SHOWN = 40


@dataclass(frozen=True)
class _Problem:
    cause: str
    positions: np.ndarray
    values: list[object] | None

    def reasons(self, most: int | None = None) -> list[str]:
        if self.values is None:
            return [self.cause] * len(self.positions[:most])
        return [f"{self.cause}: {_show(value)}" for value in self.values[:most]]


@dataclass
class Problems:
    source: str
    rows: np.ndarray
    _found: list[_Problem] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, where: np.ndarray, cause: str, values: np.ndarray | pd.Series | None = None) -> None:
        """Notes a cause for the rows of a mask. `values`, one for every row, are quoted after it."""
        if where.any():
            positions = np.flatnonzero(where)
            self._found.append(_Problem(cause, positions, None if values is None else values.take(positions).tolist()))

    def mask(self) -> np.ndarray:
        """Which rows have a problem."""
        found = np.zeros(len(self.rows), dtype=bool)
        for problem in self._found:
            found[problem.positions] = True
        return found

    def to_frame(self) -> pd.DataFrame:
        """`file`, `row` and `reason`, a line for each row with a problem."""
        reasons: dict[int, str] = {}
        for problem in self._found:
            for position, reason in zip(problem.positions.tolist(), problem.reasons(), strict=True):
                reasons[position] = f"{reasons[position]}; {reason}" if position in reasons else reason
        positions = sorted(reasons)
        table = {"file": self.source, "row": self.rows[positions], "reason": [reasons[at] for at in positions]}
        return pd.DataFrame(table).astype({"file": "str", "reason": "str"})

    def describe(self) -> str:
        """Every row and its causes; where there are many, every cause and its rows."""
        count = int(self.mask().sum())
        if count <= _ROWS_IN_FULL:
            lines = [f"row {row}: {reason}" for _, row, reason in self.to_frame().itertuples(index=False)]
        else:
            lines = [f"{_ranges(self.rows[problem.positions])}: {_example(problem)}" for problem in self._found]
        heading = f"{self.source} has {count:,} {'row' if count == 1 else 'rows'} that cannot be used:"
        return "\n  ".join([heading, *lines])


def _show(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    text = as_text(value).strip()
    return repr(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "...")


def _example(problem: _Problem) -> str:
    return problem.reasons(1)[0] + (", ..." if problem.values and len(problem.values) > 1 else "")


def _ranges(rows: np.ndarray) -> str:
    """`rows 2-5, 9`."""
    breaks = np.flatnonzero(np.diff(rows) != 1)
    firsts, lasts = rows[np.r_[0, breaks + 1]][:_RANGES_A_CAUSE], rows[np.r_[breaks, -1]][:_RANGES_A_CAUSE]
    listed = ", ".join(
        f"{first}" if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True)
    )
    more = len(rows) - int((lasts - firsts + 1).sum())
    return f"{'row' if len(rows) == 1 else 'rows'} {listed}" + (f" and {more:,} more" if more else "")
