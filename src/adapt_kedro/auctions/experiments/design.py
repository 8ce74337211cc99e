"""From the names in an experiment's `protocols` to the protocols that run, and the configurations that each may use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import pandas as pd

from adapt_kedro.auctions.experiments.protocols import (
    ON,
    PROTOCOLS,
    PUBLISHED,
    SITE_PAIRS,
    SOUND_SHIFTS,
    TO,
    UNSEEN_SITE,
    Protocol,
    between_sites,
    by_mask,
    no_such_site,
    transfer_names,
)
from adapt_kedro.auctions.records import sites_of, sound
from adapt_kedro.errors import InputError
from adapt_kedro.learning.plugins import imported, is_import_path


class Design(NamedTuple):
    """The protocols to run. `own` holds the functions of those from outside the package."""

    protocols: Sequence[str]
    own: Mapping[str, Callable[..., Any]] = {}
    count_equally: str | None = None


def is_protocol(name: str) -> bool:
    return (whole := name.partition(ON)[0]) in PROTOCOLS or is_import_path(whole) or TO in name


def own_protocols(names: Sequence[str]) -> dict[str, Callable[..., Any]]:
    """The functions that `names` give the import paths of."""
    found = dict(filter(None, map(_find_own, names)))
    if wrong := [path for path, function in found.items() if not callable(function)]:
        raise InputError(f"{wrong[0]} is not a protocol: it must be a function from configurations to a mask.")
    return found


def _find_own(name: str) -> tuple[str, Any] | None:
    """A function's own name may hold `_on_` or `_to_`, and a site's a dot, so the whole name is tried first."""
    if is_import_path(name):
        with suppress(InputError):
            return name, imported(name)
    whole = name.partition(ON)[0]
    return None if whole in PROTOCOLS or TO in name else (whole, imported(whole))


def chosen_protocols(design: Design, configurations: pd.DataFrame) -> Iterator[tuple[str, Protocol, pd.DataFrame]]:
    """Each protocol to run, with its name and the configurations that it may use."""
    usable, asked = sound(configurations), design.protocols
    sites = {site or "unnamed": site for site in sites_of(usable).unique()}
    pairs = {
        f"{one}{TO}{other}": partial(between_sites, [sites[one]], sites[other]) for one, other in permutations(sites, 2)
    }
    unseen = {
        name: partial(between_sites, [other for other in sites.values() if other != site], site)
        for site, name in transfer_names(usable).items()
    }
    known = (
        PROTOCOLS | pairs | unseen | {name: partial(by_mask, name, function) for name, function in design.own.items()}
    )
    several = {UNSEEN_SITE: unseen, SITE_PAIRS: pairs}
    for name in dict.fromkeys(each for one in asked for each in several.get(one) or [one]):
        if len(usable) == len(configurations) and SOUND_SHIFTS.get(name) in asked:
            continue
        whole, _, site = (name, "", "") if name in known else name.partition(ON)
        rows = configurations if whole in PUBLISHED else usable
        if whole not in known or (site and site not in sites):
            yield name, no_such_site, rows
        else:
            yield name, known[whole], rows[sites_of(rows) == sites[site]] if site else rows
