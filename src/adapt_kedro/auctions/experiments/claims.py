"""The paper's claims, judged both ways: as it scores the games, and once each game has a tail."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.adapt.variants import TAIL
from adapt_kedro.auctions.experiments.comparison import Lead, Resampled
from adapt_kedro.auctions.experiments.methods import ANNEALED
from adapt_kedro.auctions.theory.parameters import GAMES

BEATS_GAMES = "ADAPT beats every game"
# Each claim, as methods that should score better than others.
CLAIMS = {
    "InferNet beats both annealing methods": (["GT2"], list(ANNEALED)),
    BEATS_GAMES: (["ADAPT"], list(GAMES)),
    "ADAPT beats machine learning alone": (["ADAPT"], ["EMB+MDN"]),
    "ADAPT beats every network with two inputs": (["ADAPT"], ["GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN"]),
    "Two inputs beat one, on average": (
        ["GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN"],
        ["GT1+MDN", "GT2+MDN", "EMB+MDN"],
    ),
}
HOLDS, FAILS, NOT_SHOWN = "holds", "fails", "not shown"
WAYS = ("", "tail_")


def judge_claims(blocks: pd.DataFrame) -> pd.DataFrame:
    """A row for each protocol of `block_scores` and each claim whose methods ran.

    `verdict`, `lead`, `low` and `high` are by the paper's scoring, and `tail_…` the same with tails, if those ran.
    """
    rows = []
    for protocol, own in blocks.groupby("protocol", sort=False):
        resampled = Resampled.of(own)
        for claim, sides in CLAIMS.items():
            tailed = ([name + TAIL if name in (*GAMES, *ANNEALED) else name for name in side] for side in sides)
            if (plain := _judge(resampled, *sides))[0]:
                rows.append((protocol, claim, *plain, *_judge(resampled, *tailed)))
    columns = [way + part for way in WAYS for part in ("verdict", "lead", "low", "high")]
    return pd.DataFrame(rows, columns=["protocol", "claim", *columns])


def _judge(resampled: Resampled, better: list[str], worse: list[str]) -> tuple[str, float, float, float]:
    if not {*better, *worse} <= set(resampled.nll.index):
        return "", *Lead(np.nan, np.nan, np.nan)
    lead = resampled.lead(better, worse if len(better) > 1 else [str(resampled.nll[worse].idxmin())])
    return HOLDS if lead.low > 0 else FAILS if lead.high < 0 else NOT_SHOWN, *lead
