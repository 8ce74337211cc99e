"""Forecasts on another site or under another rule, with the paper's Figures 6 and 7."""

import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.experiments.claims import BEATS_GAMES, HOLDS, WAYS, judge_claims
from adapt_kedro.auctions.experiments.comparison import block_scores
from adapt_kedro.auctions.experiments.protocols import ROLES, TO
from adapt_kedro.auctions.experiments.timing import auctions_of
from adapt_kedro.auctions.records import sites_of
from adapt_kedro.auctions.reports.drawing import MOST_PANELS, nll_by_method
from adapt_kedro.auctions.reports.experiment_terms import glossary
from adapt_kedro.auctions.reports.summary import (
    BOTH_WAYS,
    caveats,
    claim_table,
    headlines,
    leader_table,
    leaders,
    score_tables,
    sound_rows,
    titled,
    verdict,
)
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Section, Table, render_report

DESIGN = (
    "Each test hides something from every method, such as a whole site, kind of product, bid increment or bid fee, and "
    "then asks it to forecast there."
)


def domain_shift_report(
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    roles: pd.DataFrame,
    skipped: pd.DataFrame,
    by_configuration: pd.DataFrame,
    by_period: pd.DataFrame,
    summary: pd.DataFrame,
    descriptions: dict[str, str],
) -> tuple[str, Figure, Figure]:
    data, names = summary["data"].iloc[0], summary["protocol"].unique()
    titles = {protocol: titled(protocol, summary) for protocol in names[:MOST_PANELS]}
    durations, errors = _durations(auctions, roles, titles, data), _errors(summary, titles, data)
    claims = judge_claims(block_scores(configurations, by_configuration, by_period))
    claims = claims[claims["claim"] == BEATS_GAMES]
    claimed = [BOTH_WAYS, claim_table(claims, test=claims["protocol"].map(lambda name: titled(name, summary)))]
    sections = [
        Section(
            "The best method on each shift", [DESIGN, leader_table(summary), *caveats(configurations, skipped, summary)]
        ),
        *_site_matrix(configurations, summary),
        *[Section(f"The paper's claim that {BEATS_GAMES}", claimed)] * bool(len(claims)),
        Section("Every method", [errors, *score_tables(summary)]),
        Section("How large the shifts are", [durations]),
    ]
    page = render_report(
        "Forecasts on new sites and products, and under new rules",
        data,
        sections,
        [*verdict(summary, "shifts"), *_both_ways(claims[claims["protocol"].isin(sound_rows(summary)["protocol"])])],
        headlines(sound_rows(summary)),
        glossary(names, summary["method"].unique(), descriptions),
    )
    return page, durations, errors


def _both_ways(claims: pd.DataFrame) -> list[str]:
    if not claims["tail_verdict"].any():
        return []
    published, tailed = (claims[f"{way}verdict"].eq(HOLDS).sum() or "none" for way in WAYS)
    return [
        f"The paper's ADAPT clearly beats every game on {published} of {len(claims)} sound shifts as the paper scores "
        f"them, and on {tailed} once the games allow for auctions that outlast theory."
    ]


def _site_matrix(configurations: pd.DataFrame, summary: pd.DataFrame) -> list[Section]:
    """With more than two sites: the best method from each site to each other."""
    best = {row.protocol: f"{row.nll:.3f} ({row.method})" for row in leaders(summary).itertuples()}
    sites = [site or "unnamed" for site in sites_of(configurations).unique()]
    cells = {f"to {target}": [best.get(f"{source}{TO}{target}", "") for source in sites] for target in sites}
    if sum(bool(cell) for column in cells.values() for cell in column) <= 2:
        return []
    reading = "The best NLL, and whose it is. A column is one set of test auctions, so compare down it."
    return [Section("From each site to each other", [reading, Table(pd.DataFrame({"from": sites, **cells}))])]


def _durations(auctions: pd.DataFrame, roles: pd.DataFrame, titles: dict[str, str], data: str) -> Figure:
    title = "Figure 6. Durations on each side of the shift (first seed or fold, outliers hidden)"
    figure, axes = panels(title, data, len(titles), 2, 2.6)
    for panel, (protocol, name) in zip(axes, titles.items(), strict=True):
        rows = roles[roles["protocol"] == protocol].query("seed == seed.min()")
        sides = [auctions_of(rows[rows["role"] == role], auctions, role == "test")["duration"] for role in ROLES]
        panel.boxplot(sides, tick_labels=ROLES, showfliers=False)
        panel.set(title=name, ylabel="duration, bids")
    return figure


def _errors(summary: pd.DataFrame, titles: dict[str, str], data: str) -> Figure:
    figure, axes = panels(
        "Figure 7. NLL under large domain shifts", data, len(titles), 2, 1 + 0.3 * summary["method"].nunique()
    )
    for panel, (protocol, name) in zip(axes, titles.items(), strict=True):
        nll_by_method(panel, summary[summary["protocol"] == protocol])
        panel.set_title(name)
    return figure
