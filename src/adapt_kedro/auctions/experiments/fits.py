"""Which fits a stage needs, and which of them an earlier run has already made."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from adapt_kedro.auctions.experiments.splits import Split
from adapt_kedro.learning.fingerprint import fingerprint
from adapt_kedro.learning.parallel import Compute, parallel_map
from adapt_kedro.learning.states import Arrays, State, from_arrays

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class Fit(NamedTuple):
    """One fit of a method, and the splits that it serves. It takes the first one's seed."""

    method: str
    splits: list[Split]

    @property
    def split(self) -> Split:
        return self.splits[0]

    @property
    def name(self) -> str:
        return f"{self.split.protocol}/{self.split.seed}/{self.method}"


def fits_of(method: str, splits: list[Split], seeded: bool = True) -> list[Fit]:
    """Splits share a fit if they know the same auctions and, for a `seeded` method, validate on the same ones."""
    groups: dict[tuple[int, bytes], list[Split]] = {}
    for split in splits:
        groups.setdefault((id(split.past), split.held_out.tobytes() if seeded else b""), []).append(split)
    return [Fit(method, group) for group in groups.values()]


def fit_what_is_new(
    function: Callable[..., Result],
    tasks: list[tuple[Any, ...]],
    earlier: Mapping[str, Result],
    compute: Compute,
    label: str,
) -> list[tuple[str, Result]]:
    """Each task's fingerprint, of its code and arguments, and `function(*task)` unless that is among the `earlier`."""
    code = fingerprint(function) if tasks else ""
    keys = [fingerprint((code, task)) for task in tasks]
    new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in earlier}
    if reused := sum(key in earlier for key in keys):
        logger.info("%s: %d of %d fits are kept from the earlier run.", label, reused, len(keys))
    results = {**earlier, **dict(zip(new, parallel_map(function, list(new.values()), compute, label), strict=True))}
    return [(key, results[key]) for key in keys]


def train_networks(
    train: Callable[..., State],
    fits: list[Fit],
    tasks: list[tuple[Any, ...]],
    earlier: Arrays | None,
    compute: Compute,
    label: str,
) -> State:
    """Under each fit's name, its `network`, what that serves, and its `fingerprint`."""
    stored = {each["fingerprint"]: each["network"] for each in from_arrays(earlier).values()} if earlier else {}
    return {
        fit.name: {
            "network": network,
            "method": fit.method,
            "protocol": fit.split.protocol,
            "seeds": [split.seed for split in fit.splits],
            "fingerprint": key,
        }
        for fit, (key, network) in zip(fits, fit_what_is_new(train, tasks, stored, compute, label), strict=True)
    }
