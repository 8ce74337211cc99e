"""The verdict and the tables that every comparison of methods shows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from adapt_kedro.auctions.experiments.claims import WAYS
from adapt_kedro.auctions.experiments.methods import FORECASTER, TRUTH
from adapt_kedro.auctions.records import sound
from adapt_kedro.auctions.sources.swoopo import MISLABELLED_NOTE
from adapt_kedro.pages.report import Headline, Table

MOST_HEADLINES, MOST_MARGINS = 4, 6
FORMATS = {"bids ratio": "{:,.2f}", "CRPS": "{:,.0f}", "ruled out": "{:.2%}", "item error": "{:.1%}"}
CLAIM_HEADINGS = (("as published", "lead", "95% interval"), ("with tails", "lead then", "its interval"))
BOTH_WAYS = (
    "Theory rules out an auction that outlasts its last round, and the paper charges a game 69 nats for each. So a "
    "claim is judged twice: as published, and with a tail on every game. It is “not shown” if its interval includes 0."
)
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


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def verdict(summary: pd.DataFrame, tests: str = "tests") -> list[str]:
    """Where ADAPT+, or else the usual leader, wins and loses, and by how much. `tests` names the protocols."""
    best, trusted = leaders(summary), sound_rows(summary)
    if (best["rival"] == best["method"]).all():
        return ["Only GT1 was run, so there is nothing to compare it with."]
    ours = FORECASTER if FORECASTER in summary["method"].unique() else best["method"].mode().iloc[0]
    doubtful = summary.drop(trusted.index).query("method == @ours")
    paragraphs = _standing(trusted, ours, f"sound {tests}" if len(doubtful) else tests) if len(trusted) else []
    if len(doubtful):
        aside = f"Leave aside the paper's {listed(doubtful['protocol'])}, whose scores rest on mislabelled rows."
        paragraphs.append(" ".join([aside, *_margins(doubtful[doubtful["lead"] < 0])]))
    return paragraphs + [SYNTHETIC] * ({TRUTH, "GT2"} <= set(summary["method"]))


def _standing(summary: pd.DataFrame, ours: str, tests: str) -> list[str]:
    rows = summary[summary["method"] == ours]
    won, lost = rows[rows["lead"] >= 0], rows[rows["lead"] < 0]
    every, none = ("both", "neither") if len(rows) == 2 else (f"all {len(rows)}", "none")
    opening = f"{ours} forecasts best on {every if lost.empty else f'{len(won) or none} of the {len(rows)}'} {tests}."
    if len(rows) == 1:
        opening = f"{leaders(summary)['method'].iloc[0]} forecasts best on the test “{rows['protocol'].iloc[0]}”."
    return [" ".join(sentences) for sentences in ([opening, *_margins(won)], _margins(lost)) if sentences]


def _margins(rows: pd.DataFrame) -> list[str]:
    """For one method: a sentence for the differences that are beyond chance, and one for the rest."""
    sentences, is_clear = [], (rows["lead_low"] > 0) | (rows["lead_high"] < 0)
    for part, chance in ((rows[is_clear], "Beyond chance"), (rows[~is_clear], "Perhaps by chance")):
        if len(part):
            largest = part.loc[part["lead"].abs().nlargest(MOST_MARGINS).index]
            margins = [f"{row.rival} by {abs(row.lead):.3f} nats on {row.protocol}" for row in largest.itertuples()]
            more = [f"others on {len(part) - len(largest)} more"] if len(part) > len(largest) else []
            verb = "beats" if part["lead"].iloc[0] >= 0 else "loses to"
            sentences.append(f"{chance}, {part['method'].iloc[0]} {verb} {listed([*margins, *more])}.")
    return sentences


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
            "CRPS": rows["crps"],
            "ruled out": rows["floor_share"],
            "gain": rows["gain"],
            "95% interval": list(map(interval, rows["gain_low"], rows["gain_high"])),
            "bids ratio": rows["bids_ratio"],
            "KL": rows["kl"],
        }
        if rows["item_error"].notna().any():
            columns["item error"] = rows["item_error"]
        tables.append(Table(pd.DataFrame(columns), FORMATS, titled(str(protocol), rows), rows.index.isin(best)))
    return tables


def claim_table(claims: pd.DataFrame, **labels: pd.Series) -> Table:
    """`labels` are the columns that tell the rows of `judge_claims` apart."""
    columns = dict(labels)
    for way, (verdict, lead, ends) in zip(WAYS, CLAIM_HEADINGS, strict=True):
        if claims[f"{way}verdict"].any():
            intervals = list(map(interval, claims[f"{way}low"], claims[f"{way}high"]))
            columns |= {verdict: claims[f"{way}verdict"], lead: claims[f"{way}lead"], ends: intervals}
    return Table(pd.DataFrame(columns))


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
