"""The paper's Tables 1 and 2 and Figures 4 and 5, beside its own numbers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.adapt.variants import TAIL
from adapt_kedro.auctions.experiments.claims import FAILS, HOLDS, NOT_SHOWN, judge_claims
from adapt_kedro.auctions.experiments.comparison import block_scores
from adapt_kedro.auctions.experiments.methods import ANNEALED, FORECASTER, TRUTH
from adapt_kedro.auctions.experiments.score_stage import distributions
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.twins import NOISE_FREE_TWIN, SYNTHETIC_TWIN
from adapt_kedro.auctions.records import History, sound
from adapt_kedro.auctions.reports import paper
from adapt_kedro.auctions.reports.drawing import colour, nll_by_method
from adapt_kedro.auctions.reports.experiment_terms import glossary
from adapt_kedro.auctions.reports.look import GREY, title_with
from adapt_kedro.auctions.reports.summary import BOTH_WAYS, FORMATS, caveats, claim_table, interval, leaders
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table, render_report

TERMS = {
    "paper's NLL": "What Wang and Yu report: on Swoopo, or on their own synthetic data.",
    "paper's gain": "The gain over GT1 that Wang and Yu report on Swoopo.",
    "s.d.": "The standard deviation of NLL over seeds.",
    "lead": "How much lower the NLL is than that of the closest of the methods that should be worse.",
}
VERBS = {HOLDS: "holds", FAILS: "fails", NOT_SHOWN: "is not shown"}
HEADINGS = {
    "method": "method", "durations": "durations", "nll": "NLL", "paper_nll": "paper's NLL", "crps": "CRPS",
    "floor_share": "ruled out", "gain": "gain", "interval": "95% interval", "paper_gain": "paper's gain",
    "nll_sd": "s.d.", "kl": "KL",
}  # fmt: skip


def split_tables(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows behind Table 2 and Figure 5, and those behind Table 1."""
    annealed = scores["method"].str.removesuffix(TAIL).isin(ANNEALED)
    inferred = {"GT2": "InferNet", "GT2" + TAIL: "InferNet" + TAIL}
    inference = scores[annealed | scores["method"].isin(["GT1", *inferred, TRUTH])].replace({"method": inferred})
    return scores[~annealed & ~scores["protocol"].str.endswith(NOISE_FREE_TWIN)], inference


def reproduce_report(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    by_period: pd.DataFrame,
    summary: pd.DataFrame,
    inference: pd.DataFrame,
    descriptions: dict[str, str],
    *fitted: pd.DataFrame,
) -> tuple[str, Figure, Figure]:
    data, protocol = roles.iloc[0][["data", "protocol"]]
    kinds = {protocol: "observed", protocol + SYNTHETIC_TWIN: "synthetic", protocol + NOISE_FREE_TWIN: "noise-free"}
    table_1 = inference.assign(durations=inference["protocol"].map(kinds)).dropna(subset="durations")
    table_1 = table_1.merge(paper.TABLE_1, how="left")
    table_2 = summary[summary["protocol"] == protocol].merge(paper.TABLE_2, how="left")
    examples, synthetic = _examples(configurations, auctions, roles, fitted), protocol + SYNTHETIC_TWIN
    drawn = summary[summary["protocol"] == synthetic]
    figure_5, (panel,) = panels("Figure 5. NLL on synthetic test data", drawn["data"].iloc[0], 1, height=5.4)
    nll_by_method(panel, drawn)
    blocks = block_scores(configurations, by_configuration, by_period)
    claims = judge_claims(blocks[blocks["protocol"].isin([protocol, synthetic])])
    claims["durations"] = claims["protocol"].map(kinds)
    claimed = claim_table(claims, claim=claims["claim"], durations=claims["durations"])
    comparing = "The paper's splits are unknown, so compare gains over GT1 rather than scores."
    sections = [
        Section("The paper's claims", [BOTH_WAYS, claimed, *caveats(configurations, skipped, table_2)]),
        Section("Table 2: all methods, on the observed durations", [comparing, _gains(table_2, data), _shown(table_2)]),
        Section("Table 1: inferring GT2's parameters", [_shown(table_1)]),
        Section("Figure 4: two forecasts", [examples]),
        Section("Figure 5: all methods, on synthetic durations", [figure_5]),
    ]
    ours = table_2[table_2["method"].isin(["ADAPT", FORECASTER])]
    gains = [Headline(f"{row.method}'s gain over GT1", f"{row.gain:.3f}", "nats, here") for row in ours.itertuples()]
    page = render_report(
        "The ADAPT paper, reproduced",
        f"{data}; and, where marked, synthetic durations for the same configurations",
        sections,
        _verdict(claims, table_2),
        [*gains, Headline("ADAPT's, in the paper", f"{paper.TABLE_2['paper_gain'].iloc[-1]:.3f}", "nats, on Swoopo")],
        glossary([], dict.fromkeys([*summary["method"], *inference["method"]]), descriptions) | TERMS,
    )
    return page, examples, figure_5


def _verdict(claims: pd.DataFrame, table_2: pd.DataFrame) -> list[str]:
    paragraphs = []
    for durations, rows in claims.groupby("durations", sort=False):
        held = rows["verdict"] == HOLDS
        paragraphs.append(f"The {durations} durations bear out {held.sum()} of the paper's {len(rows)} claims.")
        sentences = [f"“{row.claim}” {VERBS[row.verdict]}." for row in rows[~held].itertuples()]
        for row in rows[rows["tail_verdict"].astype(bool) & (rows["tail_lead"] != rows["lead"])].itertuples():
            still = "still " if row.tail_verdict == row.verdict == HOLDS else ""
            sentences.append(
                f"With tails on the games, “{row.claim}” {still}{VERBS[row.tail_verdict]}: its lead goes from "
                f"{row.lead:.3f} to {row.tail_lead:.3f} nats."
            )
        paragraphs += [" ".join(sentences)] if sentences else []
    best = leaders(table_2).iloc[0]
    margin = f", by {best['lead']:.3f} nats over {best['rival']}" if best["rival"] != best["method"] else ""
    return [*paragraphs, f"{best['method']} has the best score on the observed durations{margin}."]


def _shown(table: pd.DataFrame) -> Table:
    described = table.assign(interval=list(map(interval, table["gain_low"], table["gain_high"])))
    return Table(described.filter(list(HEADINGS)).rename(columns=HEADINGS), FORMATS)


def _gains(table: pd.DataFrame, data: str) -> Figure:
    figure, (panel,) = panels("Gain in NLL over GT1: ours beside the paper's", data, 1, height=5)
    position = np.arange(len(table))
    panel.barh(
        position,
        table["gain"],
        0.6,
        xerr=(table["gain_high"] - table["gain"]).fillna(0),
        color=table["method"].map(colour),
        alpha=0.8,
    )
    panel.plot(table["paper_gain"], position, "kD", label="the paper, on Swoopo")
    panel.set_yticks(position, table["method"])
    panel.set(ylim=(len(table) - 0.5, -0.5), xlabel="nats (higher is better; lines: 95% intervals)")
    panel.legend()
    return figure


def _examples(
    configurations: pd.DataFrame, auctions: pd.DataFrame, roles: pd.DataFrame, fitted: tuple[pd.DataFrame, ...]
) -> Figure:
    """The first split's two test configurations with the most auctions, so that they are not chosen for their fit."""
    first = roles.iloc[0]
    tested, *tables = (
        rows[(rows["protocol"] == first["protocol"]) & (rows["seed"] == first["seed"])] for rows in (roles, *fitted)
    )
    usable = sound(configurations)["configuration"]
    numbers = tested.loc[(tested["role"] == "test") & tested["configuration"].isin(usable), "configuration"]
    finished = auctions[auctions["configuration"].isin(numbers) & auctions["finished"]]
    chosen = finished["configuration"].value_counts().index[:2]
    figure, axes = panels(
        "Figure 4. Forecasts over the durations of test configurations", first["data"], max(1, len(chosen))
    )
    for panel, number in zip(axes, chosen, strict=False):
        own = finished[finished["configuration"] == number]
        history = History.from_tables(configurations, own)
        edges = np.arange(31) * np.ceil(own["duration"].quantile(0.995) / 30)
        shares = np.histogram(own["duration"], edges + 0.5)[0] / len(own)
        panel.stairs(shares / edges[1], edges, fill=True, color=GREY, alpha=0.35, label=f"{len(own):,} auctions")
        for method, distribution in distributions(
            history.configurations, ("GT1", "GT2", "ADAPT", FORECASTER), {}, *tables
        ):
            density = -np.diff(distribution.survival_on(edges[1:])[0], prepend=1) / edges[1]
            label = f"{method} (NLL {nll(distribution, history)[0]:.3f})"
            panel.plot(
                edges[1:] - edges[1] / 2,
                density,
                "--" if method == "GT2" else "-",
                color=colour(method),
                label=label,
            )
        listing = history.configurations.iloc[0]
        title_with(
            panel,
            listing["product"],
            f"retail {listing['retail_price']:g}, fee {listing['bid_fee']:g}, increment {listing['bid_increment']:g}",
        )
        panel.set(xlabel="duration, bids", ylabel="probability of each duration")
        panel.legend(fontsize=8)
    return figure
