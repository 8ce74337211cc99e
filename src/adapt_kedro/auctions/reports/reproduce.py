"""The paper's Tables 1 and 2 and Figures 4 and 5, beside its own numbers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.methods import ANNEALED, FORECASTER, TRUTH
from adapt_kedro.auctions.experiments.score_stage import distributions
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.twins import NOISE_FREE_TWIN, SYNTHETIC_TWIN
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.reports import paper
from adapt_kedro.auctions.reports.drawing import GREY, colour, nll_by_method, title_with
from adapt_kedro.auctions.reports.summary import READING, caveats, summarise
from adapt_kedro.learning.intervals import paired_interval
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, render_report

# Each of the paper's claims, as methods that should score better than others.
CLAIMS = {
    "InferNet beats both annealing methods": (["GT2"], list(ANNEALED)),
    "ADAPT beats every game": (["ADAPT"], ["GT1", "GT2", "GT3"]),
    "ADAPT beats machine learning alone": (["ADAPT"], ["EMB+MDN"]),
    "ADAPT beats every network with two inputs": (["ADAPT"], ["GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN"]),
    "Two inputs beat one, on average": (
        ["GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN"],
        ["GT1+MDN", "GT2+MDN", "EMB+MDN"],
    ),
}


def split_tables(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows behind Table 2 and Figure 5, and those behind Table 1."""
    annealed, noise_free = scores["method"].isin(ANNEALED), scores["protocol"].str.endswith(NOISE_FREE_TWIN)
    inference = scores[annealed | scores["method"].isin(["GT1", "GT2", TRUTH])].replace({"method": {"GT2": "InferNet"}})
    return scores[~annealed & ~noise_free], inference


def reproduce_report(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    skipped: pd.DataFrame,
    scores: pd.DataFrame,
    inference_scores: pd.DataFrame,
    *fitted: pd.DataFrame,
) -> tuple[str, Figure, Figure]:
    data, protocol = roles.iloc[0][["data", "protocol"]]
    observed, synthetic = (scores[scores["protocol"] == protocol + twin] for twin in ("", SYNTHETIC_TWIN))
    kinds = {
        protocol: "observed",
        protocol + SYNTHETIC_TWIN: "synthetic",
        protocol + NOISE_FREE_TWIN: "noise-free synthetic",
    }
    gains = ["gain", "gain_low", "gain_high"]
    table_1 = (
        summarise(inference_scores)
        .assign(durations=lambda table: table["protocol"].map(kinds))
        .dropna(subset="durations")
    )
    table_1 = table_1[["durations", "method", "nll", "nll_sd", *gains]].merge(paper.TABLE_1, how="left")
    table_2 = summarise(observed)[["method", "nll", "nll_sd", "kl", *gains]].merge(paper.TABLE_2, how="left")
    examples = _examples(configurations, auctions, roles, fitted)
    figure_5, (panel,) = panels("Figure 5. NLL on synthetic test data", synthetic["data"].iloc[0], 1, height=4.6)
    nll_by_method(panel, synthetic)
    comparing = (
        "The paper's splits are unknown, so compare gains over GT1 rather than scores. Ours come with 95% intervals, "
        "paired by seed. Columns named paper_ are the paper's, on the Swoopo data or on its own synthetic data."
    )
    both = pd.concat([scores, inference_scores[inference_scores["method"].isin(ANNEALED)]])
    claims = pd.concat(
        [_claims(both[both["protocol"] == name], kinds[name]) for name in (protocol, protocol + SYNTHETIC_TWIN)]
    )
    sections = [
        Section("How to read this", [comparing, READING, *caveats(configurations, skipped, scores)]),
        Section(
            "Table 1: inferring GT2's parameters",
            [table_1, "Truth is the distribution that synthetic durations were drawn from."],
        ),
        Section("Table 2: all methods, on the observed durations", [table_2, _gains(table_2, data)]),
        Section("Figure 4: two forecasts", [examples]),
        Section("Figure 5: all methods, on synthetic durations", [figure_5]),
        Section(
            "The paper's claims",
            ["lead is how much lower the NLL is than the closest rival's, with a 95% interval.", claims],
        ),
    ]
    sources = f"{data}; and, where marked, synthetic durations for the same configurations"
    return render_report("The ADAPT paper, reproduced", sources, sections), examples, figure_5


def _claims(scores: pd.DataFrame, durations: str) -> pd.DataFrame:
    by_seed, rows = scores.pivot(index="seed", columns="method", values="nll"), []
    for claim, (better, worse) in CLAIMS.items():
        if {*better, *worse} <= set(by_seed):
            rival = by_seed[worse].mean(axis=1) if len(better) > 1 else by_seed[by_seed[worse].mean().idxmin()]
            lead = paired_interval(rival - by_seed[better].mean(axis=1))
            verdict = "holds" if lead.low > 0 else "fails" if lead.high < 0 else "not shown"
            rows.append((claim, durations, lead.mean, lead.low, lead.high, verdict))
    return pd.DataFrame(rows, columns=["claim", "durations", "lead", "low", "high", "verdict"])


def _gains(table: pd.DataFrame, data: str) -> Figure:
    figure, (panel,) = panels("Gain in NLL over GT1: ours beside the paper's", data, 1, height=4.4)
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
    usable = configurations.loc[~configurations["mislabelled"], "configuration"]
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
        for method, distribution in distributions(history.configurations, *tables):
            if method in ("GT1", "GT2", "ADAPT", FORECASTER):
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
