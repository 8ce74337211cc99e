"""The verdict and the tables that every comparison of methods shows."""

import numpy as np
import pandas as pd

from adapt_kedro.auctions.experiments.methods import FORECASTER, TRUTH
from adapt_kedro.auctions.records import sound
from adapt_kedro.auctions.sources.swoopo import MISLABELLED_NOTE
from adapt_kedro.pages.report import Headline, Table

MOST_HEADLINES = 4
SYNTHETIC = (
    "These auctions are simulated, from the very games that GT2 assumes, which favours it. For real "
    "auctions, add --env real."
)


def leaders(summary: pd.DataFrame) -> pd.DataFrame:
    """Each protocol's row for its best method."""
    methods = summary[summary["method"] != TRUTH]
    return methods.loc[methods.groupby("protocol", sort=False)["nll"].idxmin()]


def sound_rows(summary: pd.DataFrame) -> pd.DataFrame:
    """Those of the protocols that test on no mislabelled row."""
    return summary[summary["mislabelled_share"] == 0]


def interval(low: float, high: float) -> str:
    return "" if np.isnan(low) or low == high else f"{low:.3f} to {high:.3f}"


def listed(names: pd.Series) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def verdict(summary: pd.DataFrame, tests: str = "tests") -> list[str]:
    """Where ADAPT+, or else the usual leader, is best, and where it is not. `tests` names the protocols as a plural."""
    trusted = sound_rows(summary)
    doubtful = summary.drop(trusted.index)["protocol"].drop_duplicates()
    paragraphs = _standing(trusted, f"sound {tests}" if len(doubtful) else tests) if len(trusted) else []
    if len(doubtful):
        paragraphs.append(f"Leave aside the paper's {listed(doubtful)}, whose scores rest on mislabelled rows.")
    return paragraphs + [SYNTHETIC] * ({TRUTH, "GT2"} <= set(summary["method"]))


def _standing(summary: pd.DataFrame, tests: str) -> list[str]:
    best = leaders(summary)
    if (best["rival"] == best["method"]).all():
        return ["Only GT1 was run, so there is nothing to compare it with."]
    ours = FORECASTER if FORECASTER in summary["method"].unique() else best["method"].mode().iloc[0]
    won, lost = best[best["method"] == ours], best[best["method"] != ours]
    every, none = ("both", "neither") if len(best) == 2 else (f"all {len(best)}", "none")
    where = every if lost.empty else f"{len(won) or none} of the {len(best)}"
    opening = f"{ours} forecasts best on {where} {tests}."
    if len(best) == 1:
        opening = f"{best['method'].iloc[0]} forecasts best on the test “{best['protocol'].iloc[0]}”."
    clear = won["lead_low"] > 0
    if clear.any():
        which = "" if clear.all() else f" on {listed(won.loc[clear, 'protocol'])}"
        opening += f" Its lead over the runner-up is beyond chance{which}."
    if not clear.all():
        opening += f" On {listed(won.loc[~clear, 'protocol'])} its lead could be chance."
    behind = summary[(summary["method"] == ours) & summary["protocol"].isin(lost["protocol"])]
    losses = [
        f"On {row.protocol}, {row.rival} beats {ours} by {-row.lead:.3f} nats, which "
        f"{'is beyond' if row.lead_high < 0 else 'could be'} chance."
        for row in behind.itertuples()
    ]
    return [opening, *([" ".join(losses)] if losses else [])]


def headlines(summary: pd.DataFrame) -> list[Headline]:
    return [
        Headline(
            f"Best on {row.protocol}", row.method, f"NLL {row.nll:.3f}; next, {row.rival} with {row.nll + row.lead:.3f}"
        )
        for row in leaders(summary).head(MOST_HEADLINES).itertuples()
        if row.rival != row.method
    ]


def leader_table(summary: pd.DataFrame) -> Table:
    best = leaders(summary)
    columns = {
        "test": best["protocol"].str.replace("_", " "),
        "best": best["method"],
        "lead": best["lead"],
        "95% interval": list(map(interval, best["lead_low"], best["lead_high"])),
        "runner-up": best["rival"],
        "resampled": best["resampled"],
    }
    if best["mislabelled_share"].any():
        columns["mislabelled"] = best["mislabelled_share"]
    return Table(pd.DataFrame(columns), {"mislabelled": "{:.0%}"})


def score_tables(summary: pd.DataFrame) -> list[Table]:
    """One for each protocol, with its best method marked."""
    best, tables = leaders(summary).index, []
    for protocol, rows in summary.groupby("protocol", sort=False):
        columns = {
            "method": rows["method"],
            "NLL": rows["nll"],
            "gain": rows["gain"],
            "95% interval": list(map(interval, rows["gain_low"], rows["gain_high"])),
            "bids ratio": rows["bids_ratio"],
            "CRPS": rows["crps"],
            "KL": rows["kl"],
            "ruled out": rows["floor_share"],
        }
        formats = {"bids ratio": "{:,.2f}", "CRPS": "{:,.0f}", "ruled out": "{:.1%}"}
        tables.append(Table(pd.DataFrame(columns), formats, titled(str(protocol), rows), rows.index.isin(best)))
    return tables


def titled(protocol: str, summary: pd.DataFrame) -> str:
    """The protocol's name, with its share of mislabelled test configurations if it has any."""
    share = summary.loc[summary["protocol"] == protocol, "mislabelled_share"].iloc[0]
    return f"{protocol} ({share:.0%} mislabelled)" if share else protocol


def caveats(configurations: pd.DataFrame, skipped: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    """What a reader must know before trusting the scores."""
    notes = [f"{row.protocol} was skipped: {row.reason}." for row in skipped.itertuples()]
    if summary["mislabelled_share"].any():
        notes.append(MISLABELLED_NOTE)
    elif left_out := len(configurations) - len(sound(configurations)):
        notes.append(f"The {left_out} mislabelled configurations are left out of the tests.")
    return notes
