"""What the experiments on simulated games found, in plain words."""

import pandas as pd

from adapt_kedro.supply_chain.experiments.claims import FAILS, FINAL_NAMES, GAMES_TO_ADAPT, HOLDS, MILLION
from adapt_kedro.supply_chain.experiments.final_round import EXPERIMENT_OF_FINAL, FIXED, LEARNED, MIXED, STACKED
from adapt_kedro.supply_chain.experiments.tournaments import BIDS_ONLY
from adapt_kedro.supply_chain.prediction.predictors import NO_CHANGE


def claims_verdict(claims: pd.DataFrame) -> str:
    holding, failing = ((claims["verdict"] == verdict).sum() for verdict in (HOLDS, FAILS))
    return (
        f"Of {holding + failing} checks of the paper's claims on our simulated games, {holding} hold and {failing} "
        "fail. The rivals are our own, not the competition's, and a claim holds only if a test bears it out."
    )


def adaptation_verdict(tests: pd.DataFrame, final: str) -> str:
    late = tests[(tests["experiment"] == EXPERIMENT_OF_FINAL[final]) & (tests["training_games"] >= GAMES_TO_ADAPT)]
    if late.empty:
        return (
            f"This run stops short of six games of the {FINAL_NAMES[final]}, where the paper finds that adapting pays."
        )

    def record(method: str, plain: str) -> tuple[bool, str]:
        pairs = late[(late["first"] == method) & (late["second"] == plain)]
        counts = pairs.loc[pairs["high"] < 0, "training_games"].astype(str)
        if len(counts) == len(pairs):
            return True, f"beats {plain} throughout"
        return False, f"beats {plain} only at {', '.join(counts)} games" if len(
            counts
        ) else f"never significantly beats {plain}"

    records = {method: [record(method, plain) for plain in (FIXED, LEARNED)] for method in (STACKED, MIXED)}
    pays = any(all(always for always, _ in both) for both in records.values())
    details = ". ".join(f"{method.capitalize()} {both[0][1]}, and {both[1][1]}" for method, both in records.items())
    return (
        f"On the {FINAL_NAMES[final]}, from six games on, adapting {'beats' if pays else 'does not beat'} both "
        f"the fixed and the learned predictor significantly. {details}."
    )


def worth_verdict(worth: pd.DataFrame) -> str:
    """Table 6, and where its revenue effect comes from."""
    loss = worth.set_index(["method", "measure"])

    def effect(method: str, measure: str) -> str:
        row = loss.loc[method, measure]
        verb = "raises" if row["high"] < 0 else "lowers" if row["low"] > 0 else None
        size = f"{abs(row['mean']) / MILLION:.1f} million dollars"
        return f"{verb} {measure} by {size}" if verb else f"makes no significant difference to {measure}"

    text = f"In a game, price prediction {effect(NO_CHANGE, 'profit')} and {effect(NO_CHANGE, 'revenue')}."
    if loss.loc[(NO_CHANGE, "revenue"), "low"] > 0:
        text += " The paper's revenue effect has the opposite sign."
        if loss.loc[(BIDS_ONLY, "revenue"), "low"] > 0 and loss.loc[(BIDS_ONLY, "parts_bought"), "low"] > 0:
            text += (
                " The cause is purchasing: our TacTex also buys fewer parts when it expects prices to fall, and so "
                f"sells fewer computers. That use of the prediction alone {effect(BIDS_ONLY, 'revenue')}."
            )
    return text
