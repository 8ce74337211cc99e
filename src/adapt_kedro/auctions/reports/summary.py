"""Scores gathered over seeds and folds."""

import pandas as pd

from adapt_kedro.auctions.experiments.scores import METRICS, pool
from adapt_kedro.auctions.experiments.splits import PUBLISHED
from adapt_kedro.auctions.sources.swoopo import MISLABELLED_NOTE
from adapt_kedro.learning.intervals import paired_interval

READING = (
    "NLL is the negative log-likelihood of a test auction in nats, averaged within each configuration and then over "
    "configurations. KL is NLL less the entropy of the observed durations. CRPS is in bids. floor_share is the share "
    "of auctions given a probability below 1e-30, which counts as 1e-30. Lower is better for all four."
)


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's pooled scores, and its gain in NLL over GT1 with a 95% interval, paired by seed or fold."""
    keys = ["data", "protocol", "method"]
    baseline = scores[scores["method"] == "GT1"].set_index(["protocol", "seed"])["nll"].rename("baseline")
    paired = scores.join(baseline, on=["protocol", "seed"]).eval("gain = baseline - nll")
    table, groups = pool(paired, keys, [*METRICS, "gain"]), paired.groupby(keys, sort=False)
    table["floor_share"] = pool(paired, keys, ["floor_share"], by="auctions")["floor_share"]
    # Folds differ in size, so the interval's width is set about the pooled gain.
    margin = groups["gain"].apply(lambda gains: (interval := paired_interval(gains)).high - interval.mean).to_numpy()
    table.insert(4, "nll_sd", groups["nll"].std().to_numpy())
    return table.assign(gain_low=table["gain"] - margin, gain_high=table["gain"] + margin)


def caveats(configurations: pd.DataFrame, skipped: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    """What a reader must know before trusting the scores."""
    notes = [f"{row.protocol} was skipped: {row.reason}." for row in skipped.itertuples()]
    if configurations["mislabelled"].any():
        published = scores["protocol"].isin(PUBLISHED).any()
        notes.append(MISLABELLED_NOTE if published else "The 80 mislabelled configurations (fee 0.01) are left out.")
    return notes
