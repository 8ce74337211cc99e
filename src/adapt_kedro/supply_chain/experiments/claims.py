"""The paper's claims, each tested on our games. A claim holds only if its whole 95% interval bears it out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.supply_chain.agents.roster import FAR_FINAL, GROUPS, NEAR_FINAL
from adapt_kedro.supply_chain.experiments.final_round import (
    EXPERIMENT_OF_FINAL,
    FIXED,
    LEARNED,
    MIXED,
    OLD_SHARE,
    STACKED,
)
from adapt_kedro.supply_chain.experiments.groups import OTHER_GROUPS
from adapt_kedro.supply_chain.experiments.summary import OWN_GROUP
from adapt_kedro.supply_chain.experiments.tournaments import DATA
from adapt_kedro.supply_chain.prediction.predictors import ADDITIVE, HEURISTIC, M5, NO_CHANGE

HOLDS, FAILS, UNTESTED = "holds", "fails", "not tested"
FINAL_NAMES = {NEAR_FINAL: "near final", FAR_FINAL: "far final"}
GAMES_TO_ADAPT, GAMES_TO_OVERTAKE = 6, 8
# "As good as" allows this share more error.
TOLERANCE = 0.02
MILLION = 1e6


class Finding(NamedTuple):
    verdict: str
    evidence: str


def check_claims(tests: pd.DataFrame, choices: pd.DataFrame, worth: pd.DataFrame) -> pd.DataFrame:
    """A row a claim: its `experiment`, the `claim`, its `verdict` and the `evidence`."""
    rows = [(experiment, claim, *finding) for experiment, claim, finding in _claims(tests, choices, worth)]
    return pd.DataFrame(rows, columns=["experiment", "claim", "verdict", "evidence"]).assign(data=DATA)


def _claims(tests: pd.DataFrame, choices: pd.DataFrame, worth: pd.DataFrame) -> Iterator[tuple[str, str, Finding]]:
    def pairs(experiment: str, firsts: list[str], seconds: list[str], least_games: int = 0) -> pd.DataFrame:
        is_pair = (tests["experiment"] == experiment) & tests["first"].isin(firsts) & tests["second"].isin(seconds)
        return tests[is_pair & (tests["training_games"].fillna(0) >= least_games)]

    name = "learning curve"
    most = tests.loc[tests["experiment"] == name, "training_games"].max()
    yield name, "Both learners beat the heuristic", leads(pairs(name, [ADDITIVE, M5], [HEURISTIC], most))
    yield (
        name,
        "Additive regression beats M5 from eight games on",
        leads(pairs(name, [ADDITIVE], [M5], GAMES_TO_OVERTAKE)),
    )

    name = "transfer"
    yield (
        name,
        "Each group is best predicted from its own games",
        leads(pairs(name, [OWN_GROUP], [*GROUPS, OTHER_GROUPS])),
    )
    yield (
        name,
        "Three other groups together do about as well as the best of them",
        keeps_up(pairs(name, [OTHER_GROUPS], [*GROUPS])),
    )

    for final, name in EXPERIMENT_OF_FINAL.items():
        where, early = FINAL_NAMES[final].capitalize(), pairs(name, [FIXED], [LEARNED])
        early = early[early["training_games"] <= GAMES_TO_OVERTAKE]
        yield name, f"{where}: fixed is as good as learned for eight games", keeps_up(early)
        for method, verb in ((MIXED, "mixing"), (STACKED, "stacking")):
            late = pairs(name, [method], [FIXED, LEARNED], GAMES_TO_ADAPT)
            yield name, f"{where}: from six games on, {verb} beats fixed and learned", leads(late)
        late = pairs(name, [STACKED], [MIXED], GAMES_TO_ADAPT)
        yield name, f"{where}: from six games on, stacking beats mixing", leads(late)
        its_choices = choices[(choices["tested_on"] == final) & (choices["training_games"] > 1)]
        yield name, f"{where}: less old data is mixed in as games go by", share_falls(its_choices)

    by_test = worth.set_index(["method", "measure"])
    for method, rival in ((NO_CHANGE, "predicting no change"), (HEURISTIC, "the heuristic")):
        for measure in ("profit", "revenue"):
            yield "worth", f"Learned prediction earns more {measure} than {rival}", _earns(by_test.loc[method, measure])


def leads(tests: pd.DataFrame) -> Finding:
    """Whether the first of every pair has significantly less error."""
    if tests.empty:
        return Finding(UNTESTED, "This run has too few games.")
    won = tests["high"] < 0
    return Finding(
        HOLDS if won.all() else FAILS,
        f"Significant in {won.sum()} of {len(won)} comparisons. The weakest is {_describe(tests, 'high')}.",
    )


def keeps_up(tests: pd.DataFrame) -> Finding:
    """Whether the first of every pair is shown to have at most TOLERANCE more error. Finding no gap is not enough."""
    if tests.empty:
        return leads(tests)
    tests = tests.assign(most_excess=tests["high"] / tests["second_rms"])
    shown = tests["most_excess"] < TOLERANCE
    return Finding(
        HOLDS if shown.all() else FAILS,
        f"Shown to be at most {TOLERANCE:.0%} worse in {shown.sum()} of {len(shown)} comparisons. The weakest is "
        f"{_describe(tests, 'most_excess')}.",
    )


def _describe(tests: pd.DataFrame, largest: str) -> str:
    test = tests.sort_values(largest).iloc[-1]
    games = test["training_games"]
    where = f"on group {test['tested_on']}" if pd.isna(games) else f"at {games} {'game' if games == 1 else 'games'}"
    second = f"group {test['second']}" if test["second"] in GROUPS else test["second"]
    return f"{test['first']} − {second} {where}: {test['mean']:+.4f} ({test['low']:+.4f} to {test['high']:+.4f})"


def share_falls(choices: pd.DataFrame) -> Finding:
    """Whether the slope of the share against the number of games is below 0, over the draws of completed games."""
    draws = [draw for _, draw in choices.groupby("run") if len(draw) > 1]
    if len(draws) < 2:
        return Finding(UNTESTED, "This run has too few games.")
    # Rounded, so that a share which never changes has no slope at all.
    slope = paired_interval(
        [100 * np.polyfit(draw["training_games"], draw[OLD_SHARE], 1)[0].round(9) for draw in draws]
    )
    return Finding(
        HOLDS if slope.high < 0 else FAILS,
        f"The share moves by {slope.mean:+.2f} percentage points a game ({slope.low:+.2f} to {slope.high:+.2f}), over "
        f"{len(draws)} draws of the completed games.",
    )


def _earns(loss: pd.Series) -> Finding:
    gain, least, most = (-loss[column] / MILLION for column in ("mean", "high", "low"))
    return Finding(
        HOLDS if least > 0 else FAILS,
        f"{gain:+.1f} million dollars a game ({least:+.1f} to {most:+.1f}), over {loss['games']} games.",
    )
