"""Who plays in the simulated games behind `PriceForecaster`. The first seat keeps the log."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.novices import random_novice
from adapt_kedro.supply_chain.agents.roster import GROUPS, LINEUPS, no_change, rival, tactex
from adapt_kedro.supply_chain.agents.strangers import Habit, StrangeNovice, strange_contender
from adapt_kedro.supply_chain.market.messages import Agent

CONTENDERS = sorted({name for group in GROUPS for name in LINEUPS[group]})
# The markets, in turn: a novice or a contender alone with built-in agents, a mix of all three, and only contenders.
FAMILIAR = ("novice",) * 12 + ("contender",) * 2 + ("mixed",) * 2 + ("tournament",) * 4
# A stranger alone with built-in agents, a familiar agent that meets both, and a tournament mostly of strangers.
STRANGE = ("alone", "mixed", "tournament")


def familiar_agents(market: str, rng: np.random.Generator) -> list[Agent]:
    if market == "tournament":
        agents = [tactex(no_change, rng) if rng.random() < 0.5 else _agent("contender", rng)]
        return agents + [_agent("contender", rng) for _ in range(rules.MAKERS - 1)]
    if market == "mixed":
        agents = [_agent(rng.choice(["novice", "contender"]), rng)]
        kinds = rng.choice(["novice", "contender", "built-in"], rules.MAKERS - 1, p=[0.2, 0.4, 0.4])
        return agents + [_agent(kind, rng) for kind in kinds]
    return _with_built_ins([_agent(market, rng)], rng)


def strange_agents(market: str, habit: Habit, rng: np.random.Generator) -> list[Agent]:
    """Each stranger has the habit, with settings of its own."""
    if market == "tournament":
        strangers = [strange_contender(habit, rng) for _ in range(rng.integers(3, 6))]
        return [*(_agent("contender", rng) for _ in range(rules.MAKERS - len(strangers))), *strangers]
    if market == "mixed":
        novices = [StrangeNovice(habit, rng) for _ in range(rng.integers(1, 5))]
        return _with_built_ins([_agent(rng.choice(["novice", "contender"]), rng), *novices], rng)
    return _with_built_ins([StrangeNovice(habit, rng)], rng)


def _agent(kind: str, rng: np.random.Generator) -> Agent:
    if kind == "novice":
        return random_novice(rng)
    if kind == "contender":
        return tactex(no_change, rng) if rng.random() < 0.15 else rival(rng.choice(CONTENDERS), rng)
    return BuiltInAgent(rng)


def _with_built_ins(agents: list[Agent], rng: np.random.Generator) -> list[Agent]:
    return agents + [BuiltInAgent(rng) for _ in range(rules.MAKERS - len(agents))]
