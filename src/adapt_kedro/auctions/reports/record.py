"""The record: each kept forecast, and what came of it. Its sentences and sections also serve the update's page."""

import pandas as pd
from matplotlib.figure import Figure

from adapt_kedro.auctions.decisions.coverage import INCOMPLETE, SCORED, UNDATED, WAITING
from adapt_kedro.auctions.decisions.record import HINDSIGHT, REPLACED, STANDS
from adapt_kedro.auctions.reports.glossary import terms
from adapt_kedro.auctions.reports.look import BLUE, GREY, RED
from adapt_kedro.auctions.reports.wording import counted, money, money_range, percent, period, ranges, signed
from adapt_kedro.pages.figures import panels
from adapt_kedro.pages.report import Headline, Section, Table, render_report

RECORD_TERMS = terms("item", "revenue", "actual", "range", "miss", "simple average")
MOST_PLOTTED, MOST_EXPLAINED = 26, 3
NOTHING_KEPT = "No forecast has been kept yet. To keep one, run: adapt-kedro forecast SCHEDULE --from DATE --days 7"
UNSCORED = {
    WAITING: "is scored once an update reaches the period's end",
    INCOMPLETE: "cannot be scored, as the history skips some of that period. Update with the missing auctions",
    UNDATED: "cannot be scored, as the history has no dates. Export each auction's closing time too",
}
NOTES = {REPLACED: "replaced by a later one", HINDSIGHT: "made with hindsight"}


def record_verdict(periods: pd.DataFrame) -> list[str]:
    """How the latest scored forecast did, how all have done, and which are still open. Empty if none is kept."""
    scored, standing = _scored(periods), periods[periods["standing"] == STANDS]
    sentences = _latest(scored.iloc[-1]) if len(scored) else []
    if len(scored) > 1:
        sentences.append(
            f"Over {len(scored)} periods the forecast missed by {scored['miss'].abs().mean():.1%} on average, and the "
            f"simple average by {scored['simple_miss'].abs().mean():.1%}. The actual revenue was inside the range "
            f"{counted(scored['in_range'].sum(), 'time')}."
        )
    for _, row in standing[standing["status"] != SCORED].tail(MOST_EXPLAINED).iterrows():
        sentences.append(f"The forecast for {_name(row)} {UNSCORED[row['status']]}.")
    if late := (periods["standing"] == HINDSIGHT).sum():
        sentences.append(f"Not counted: {counted(late, 'forecast')} made after the period's auctions were known.")
    return sentences


def record_sections(periods: pd.DataFrame, items: pd.DataFrame) -> list[Section]:
    """All periods so far, and the latest scored one by item. Empty if no forecast is kept."""
    if periods.empty:
        return []
    scored = _scored(periods)
    caption = "Each forecast as it was sent, against the auctions that closed in its period. The latest first."
    sections = [Section("Forecasts that you kept", [Table(printed(periods[::-1]), caption=caption)])]
    if len(scored):
        latest = scored.iloc[-1]
        by_item = _by_item(items[items["forecast"] == latest["forecast"]], latest)
        sections.append(Section(f"{_name(latest)}, by item", [by_item], folded=len(by_item.rows) > MOST_PLOTTED))
    return sections


def record_report(periods: pd.DataFrame, items: pd.DataFrame, data: str) -> str:
    scored, sections, headlines = _scored(periods), record_sections(periods, items), []
    if len(scored):
        in_range = f"{scored['in_range'].sum()} of {len(scored)}"
        headlines = [
            Headline("Average miss", f"{scored['miss'].abs().mean():.1%}", f"over {counted(len(scored), 'period')}"),
            Headline("Simple average", f"{scored['simple_miss'].abs().mean():.1%}", "its average miss"),
            Headline("Inside the range", in_range, "8 in 10 should be"),
        ]
    if len(scored) > 1:
        sections.insert(1, Section("Period by period", [_draw(scored.tail(MOST_PLOTTED), data)]))
    for _, earlier in scored[:-1].tail(MOST_PLOTTED)[::-1].iterrows():
        by_item = _by_item(items[items["forecast"] == earlier["forecast"]], earlier)
        sections.append(Section(f"{_name(earlier)}, by item", [by_item], folded=True))
    verdict = record_verdict(periods) or [NOTHING_KEPT]
    return render_report("How the forecasts turned out", data, sections, verdict, headlines, RECORD_TERMS)


def printed(periods: pd.DataFrame) -> pd.DataFrame:
    scored = periods["status"] == SCORED
    table = {
        "period": [_name(row) for _, row in periods.iterrows()],
        "forecast": periods["revenue_forecast"].map(money),
        "range": ranges(periods, "revenue"),
        "actual": periods["revenue_actual"].map(money).where(scored, ""),
        "miss": periods["miss"].map(percent, na_action="ignore"),
        "simple average": periods["revenue_simple"].map(money),
        "its miss": periods["simple_miss"].map(percent, na_action="ignore"),
        "note": periods["standing"].map(NOTES).fillna(periods["status"].where(~scored, "")),
    }
    shown = pd.DataFrame(table).astype(object).fillna("")
    return shown if shown["note"].any() else shown.drop(columns="note")


def _scored(periods: pd.DataFrame) -> pd.DataFrame:
    return periods[(periods["status"] == SCORED) & (periods["standing"] == STANDS) & periods["miss"].notna()]


def _name(row: pd.Series) -> str:
    return period(row["start"], row["days"]) + f" at {row['sites']}" * bool(row["sites"])


def _latest(row: pd.Series) -> list[str]:
    inside = "inside" if row["in_range"] else "outside"
    answer = (
        f"The forecast for {_name(row)} was {money(row['revenue_forecast'])}, and the auctions that closed took "
        f"{money(row['revenue_actual'])}: it was {_off(row['miss'])}. The actual is {inside} its range of "
        f"{money_range(row['revenue_p10'], row['revenue_p90'])}. The simple average was {_off(row['simple_miss'])}."
    )
    other_schedule = row["closed"] != row["auctions"] or abs(row["like_for_like_miss"] - row["miss"]) > 0.001
    details = {
        f"It was for {counted(row['auctions'], 'auction')}, and {row['closed']:,} closed. For its items, as often as "
        f"they really ran, it was {_off(row['like_for_like_miss'])}.": other_schedule
        and pd.notna(row["like_for_like_miss"]),
        f"Not counted: {counted(row['running'], 'auction')} still running, with {money(row['running_taken'])} taken so "
        f"far and an estimated {money(row['running_to_come'])} to come.": row["running"],
        f"Left out: {counted(row['too_long'], 'auction')} with impossibly many bids.": row["too_long"],
    }
    return list(filter(None, [answer, " ".join(sentence for sentence, applies in details.items() if applies)]))


def _off(miss: float) -> str:
    return f"{abs(miss):,.1%} too {'high' if miss > 0 else 'low'}"


def _by_item(items: pd.DataFrame, whole: pd.Series) -> Table:
    table = {
        "product": items["product"],
        **({"site": items["site"]} if items["site"].nunique() > 1 else {}),
        "retail": items["retail_price"],
        "auctions forecast": items["auctions"],
        "closed": items["closed"],
        "forecast": items["revenue_forecast"],
        "actual": items["revenue_actual"],
        "miss": items["revenue_forecast"] - items["revenue_actual"],
        "simple average": items["revenue_simple"],
    }
    formats = dict.fromkeys(["retail", "forecast", "actual", "simple average"], money) | {"miss": signed}
    caption = (
        f"Revenue, the largest miss first. Too high or too low, the items' misses add up to {whole['item_error']:.0%} "
        f"of the actual revenue, and the simple average's to {whole['simple_item_error']:.0%}."
    )
    return Table(pd.DataFrame(table), formats, caption, rest="the table record.items")


def _draw(scored: pd.DataFrame, data: str) -> Figure:
    figure, (panel,) = panels("Revenue of each period, forecast and actual", data, height=3.2)
    position = range(len(scored))
    panel.vlines(position, scored["revenue_p10"], scored["revenue_p90"], BLUE, lw=9, alpha=0.3, label="range")
    panel.plot(position, scored["revenue_forecast"], "_", color=BLUE, markersize=16, mew=2, label="forecast")
    panel.plot(position, scored["revenue_simple"], "x", color=GREY, label="simple average")
    panel.plot(position, scored["revenue_actual"], "o", color=RED, label="actual")
    panel.set_xticks(position, [f"{day.day} {day:%b}" for day in scored["start"]], rotation=90 * (len(scored) > 8))
    panel.set(xlabel="first day of the period", xlim=(-0.5, len(scored) - 0.5))
    panel.yaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside lower center", ncols=4, fontsize=8)
    return figure
