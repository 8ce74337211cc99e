"""The agents by name, and who plays whom. The rivals stand in for the competition's, which are not available."""

import numpy as np

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.demand_manager import DemandManager, PriceChange
from adapt_kedro.supply_chain.agents.manufacturer import Manufacturer
from adapt_kedro.supply_chain.agents.novices import DemandPricer
from adapt_kedro.supply_chain.agents.rivals import (
    RuleOfThumbSeller,
    Temperament,
    anchor_on_report,
    chase_trend,
    cost_plus,
    feedback,
    follow,
    shade_reserve,
    wage_price_war,
)
from adapt_kedro.supply_chain.agents.supply_manager import Procurement
from adapt_kedro.supply_chain.market.messages import Agent
from adapt_kedro.supply_chain.prediction.features import MarketHistory

JUST_IN_TIME = Procurement(leads=(2, 4, 6, 8, 11), buffer_days=4, most_price=1.1)
BALANCED = Procurement()
FAR_AHEAD = Procurement(leads=(4, 10, 18, 28, 40), buffer_days=6, most_price=1.0)
TACTEX_PROCUREMENT = Procurement(leads=(3, 9, 17, 27, 40))
HOARDING = Procurement(leads=(3, 7, 12, 20, 30), buffer_days=10, most_price=0.95)

RULES_OF_THUMB = {
    "follower": (Temperament(follow), BALANCED),
    "eager follower": (Temperament(follow, gain=0.08, ambition=0.22, floor=0.95), FAR_AHEAD),
    "wary follower": (Temperament(follow, gain=0.03, ambition=0.17, floor=1.05, stock_days=1), JUST_IN_TIME),
    "controller": (Temperament(feedback), BALANCED),
    "nervous controller": (Temperament(feedback, gain=0.09, cover_days=3), JUST_IN_TIME),
    "hoarding controller": (Temperament(feedback, gain=0.04, stock_days=5), HOARDING),
    "cost-plus": (Temperament(cost_plus, floor=1.05), BALANCED),
    "lean cost-plus": (Temperament(cost_plus, gain=0.07, ambition=0.18, stock_days=1), JUST_IN_TIME),
    "discounter": (Temperament(cost_plus, cover_days=2, ambition=0.23, floor=0.9), FAR_AHEAD),
    "reserve shader": (Temperament(shade_reserve), BALANCED),
    "lean reserve shader": (Temperament(shade_reserve, gain=0.03, ambition=0.16, stock_days=0), JUST_IN_TIME),
    "report reader": (Temperament(anchor_on_report), FAR_AHEAD),
    "hoarding report reader": (Temperament(anchor_on_report, gain=0.04, stock_days=4), HOARDING),
    "trend chaser": (Temperament(chase_trend), BALANCED),
    "price warrior": (Temperament(wage_price_war), BALANCED),
}
# These have TacTex's Demand Manager, but predict no change in prices, like the TacTex of 2005.
PLANNERS = {"planner": BALANCED, "far planner": FAR_AHEAD}
BUILT_IN, DEMAND_PRICER = "built-in", "demand pricer"
NEAR_FINAL, FAR_FINAL = "final", "far final"

# TacTex takes the first seat and these the other five. As in Table 3, groups 1 to 3 share no rival, and group 4 draws
# on all three. The final differs from group 4 in one seat, as the real one did. No group has a rival of any kind
# that plays in the far final.
LINEUPS = {
    "1": ("follower", "controller", "lean cost-plus", "reserve shader", "hoarding report reader"),
    "2": ("planner", "eager follower", "nervous controller", "discounter", "lean reserve shader"),
    "3": ("far planner", "wary follower", "hoarding controller", "cost-plus", "report reader"),
    "4": ("planner", "far planner", "follower", "controller", "report reader"),
    NEAR_FINAL: ("nervous controller", "far planner", "follower", "controller", "report reader"),
    FAR_FINAL: ("trend chaser", "price warrior", DEMAND_PRICER, BUILT_IN, BUILT_IN),
}
GROUPS = ("1", "2", "3", "4")
FINALS = (NEAR_FINAL, FAR_FINAL)


def no_change(history: MarketHistory) -> np.ndarray:
    return np.zeros(rules.PRODUCTS)


def tactex(price_change: PriceChange, rng: np.random.Generator, buys_on_prediction: bool = True) -> Manufacturer:
    return Manufacturer(DemandManager(price_change, rng, buys_on_prediction), TACTEX_PROCUREMENT)


def rival(name: str, rng: np.random.Generator) -> Agent:
    if name == BUILT_IN:
        return BuiltInAgent(rng)
    if name == DEMAND_PRICER:
        return DemandPricer(rng, level=1, slope=0.3, memory=0.7, by_segment=True)
    if name in PLANNERS:
        return Manufacturer(DemandManager(no_change, rng), PLANNERS[name])
    temperament, procurement = RULES_OF_THUMB[name]
    return Manufacturer(RuleOfThumbSeller(temperament, rng), procurement)
