"""Whether forecasts are fit to act on.

python benchmarks/decisions.py [plans] [switches] [promises] [totals] [bidoo] [bidoo_plan] [swoopo] [speed]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from common import cpu_seconds, load, show
from scipy.optimize import LinearConstraint, milp
from simulated_sites import DESIGNS, OPERATORS, RANDOM, Site, SuppliedSite, catalogue, two_rules

from adapt_kedro import (
    Advice,
    Forecaster,
    Rolling,
    backtest_revenue,
    forecast_revenue,
    forecast_total,
    plan,
    plan_gain,
    recommend,
)
from adapt_kedro.auctions.decisions.planning.problem import Earnings
from adapt_kedro.auctions.decisions.recommendations import EXTRAPOLATION, ONLY_RULE, RECOMMENDED
from adapt_kedro.auctions.experiments.money_backtest.scores import OURS, pinball_loss
from adapt_kedro.auctions.records import CONFIGURATION, covariates_of, sound_auctions
from adapt_kedro.auctions.revenue import per_bid, revenue_of
from adapt_kedro.auctions.sources.synthetic import Market, make_configurations, simulate

SITES, SYNTHETIC_MARKETS, PLANNED_SITES, SWITCHED_SITES = 400, 12, 60, 30
# At a cost of the whole retail price, profit is near 0 and an error has no sensible share.
COST_SHARE = 0.5


def between(site: Site, low: int, high: int) -> int:
    return int(np.exp(site.generator.uniform(np.log(low), np.log(high))))


def totals() -> None:
    embeddings, rows = catalogue()[1], []
    for seed in range(SITES):
        site = Site.drawn(seed)
        history, any_week = site.history(between(site, 30, 400)), site.next_week(between(site, 20, 1000))
        model = Forecaster().fit(history.drop(columns="date") if seed % 2 else history, embeddings)
        usual = round(len(history) / (len(site.weekly) - 1))
        # These sites have no dilution, which so short a history cannot show: a flood is forecast too low on purpose.
        flood = f"20 to 1,000 auctions, {'over' if len(any_week) > 2 * usual else 'up to'} twice the usual"
        for name, week, days in (("as busy as usual", site.next_week(usual), 7), (flood, any_week, None)):
            total = forecast_total(model, week.drop(columns=["duration", "date"]), embeddings, days=days).iloc[0]
            actual = revenue_of(week, week["duration"]).sum()
            outside = {"below": actual < total["revenue_p10"], "above": actual > total["revenue_p90"]}
            rows.append({"week": name, "covered": not any(outside.values()), **outside})
    weeks = pd.DataFrame(rows).groupby("week")
    title = f"Next week's total against its 80% range. Data: {SITES} simulated sites of 30 to 400 auctions"
    show(title, weeks.mean().assign(sites=weeks.size()))


def best_possible(site: SuppliedSite, auctions: int, most_worth: float) -> np.ndarray:
    """The best plan for one who knows the truth, within the same limits: a choice of each further auction."""
    most = np.floor(1.5 * site.counts.max(0))
    quantities = np.arange(most.max() + 1)[:, None] * np.ones(len(most))
    allowed = quantities[1:] <= most
    item, gains = np.nonzero(allowed)[1], np.diff(site.profits(quantities), axis=0)[allowed]
    uses = [np.ones(len(item)), site.candidates["retail_price"].to_numpy()[item]]
    taken = milp(-gains, bounds=(0, 1), constraints=LinearConstraint(uses, 0, [auctions, most_worth])).x
    return np.bincount(item, taken)


def plans(first_seed: int = 1000) -> None:
    embeddings, rows = catalogue()[1], []
    for hard, operator in product((False, True), OPERATORS):
        for seed in range(first_seed, first_seed + PLANNED_SITES):
            site = SuppliedSite.drawn(seed, operator, hard)
            model, auctions = Forecaster().fit(site.history, embeddings), round(site.counts[-4:].sum() / 4)
            chosen = plan(model, site.candidates, embeddings, auctions=auctions)
            promised = plan_gain(model, chosen, embeddings).iloc[0]
            usual = chosen["usual_quantity"].to_numpy()
            worth = max(usual @ chosen["retail_price"], auctions * site.history["retail_price"].mean())
            before, best = (site.profits(each).sum() for each in (usual, best_possible(site, auctions, 2 * worth)))
            got = site.profits(chosen["quantity"].to_numpy()).sum() - before
            # As shares of the usual takings, so that every site counts alike.
            size = site.takings @ usual
            amounts = {"got": got, "best": best - before, "promised": promised["gain_mean"], "usual": before}
            rows.append(
                {name: amount / size for name, amount in amounts.items()}
                | {"costs": "of true takings" if hard else "of retail", "site": operator}
                | {"covered": promised["gain_p10"] <= got <= promised["gain_p90"], "worse": got < 0}
                | {"profit": (promised["usual_profit"] + promised["gain_mean"]) / size}
            )
    mean = pd.DataFrame(rows).groupby(["costs", "site"], sort=False).mean()
    table = {
        "gain over usual takings": mean["got"],
        "share of the best gain": mean["got"] / mean["best"],
        "promised over true gain": mean["promised"] / mean["got"],
        "promised over true profit": mean["profit"] / (mean["usual"] + mean["got"]),
        "gain in its range": mean["covered"],
        "worse than usual": mean["worse"],
    }
    show(f"Next week's plan. Data: {PLANNED_SITES} simulated sites of each kind", pd.DataFrame(table))


def switches(first_seed: int = 1000) -> None:
    embeddings, rows = catalogue()[1], {}
    for design, gain in [(RANDOM, 1.2), *((design, 1.0) for design in DESIGNS)]:
        actions = []
        for seed in range(first_seed, first_seed + SWITCHED_SITES):
            history, listings = two_rules(seed, design, "bid_fee" if seed % 2 else "bid_increment", gain)
            table = recommend(Forecaster().fit(history, embeddings), listings, Advice(compare_fees=True), embeddings)
            actions.append(table.loc[table["as_listed"], "action"].value_counts(normalize=True))
        rows[f"{gain - 1:+.0%}, {design}"] = pd.DataFrame(actions).fillna(0).mean()
    title = f"Listings' actions, by a second rule's true gain and use. Data: {SWITCHED_SITES} simulated sites each"
    show(title, pd.DataFrame(rows).T.fillna(0))


def supported_rules(model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame | None) -> pd.DataFrame:
    table = recommend(
        model, listings.assign(cost=COST_SHARE * listings["retail_price"]), Advice(compare_fees=True), embeddings
    )
    return table[(table["status"] != EXTRAPOLATION) & (table["verdict"] != ONLY_RULE)].reset_index(drop=True)


def kept_promise(table: pd.DataFrame, true_bids: pd.Series) -> dict[str, float]:
    """One market's mean figures for its recommended rules, as shares of the retail price."""
    true = true_bids * per_bid(table)
    amounts = {
        "promised": table["revenue_mean"],
        "unmarked": table["revenue_mean"] / (1 - table["markdown"]),
        "true": true,
        "best": true.groupby(table["listing"]).transform("max"),
        "average": true.groupby(table["listing"]).transform("mean"),
    }
    chosen = table["status"] == RECOMMENDED
    return {name: (amount / table["retail_price"])[chosen].mean() for name, amount in amounts.items()}


def promises() -> None:
    embeddings, rows = catalogue()[1], []
    for seed in range(SITES):
        site = Site.drawn(seed, rules=2 + seed % 7, rule_effect=0 if seed % 2 else None, drift="none")
        model = Forecaster().fit(site.history(between(site, 300, 10_000)), embeddings)
        listings = site.listings.sample(frac=1, random_state=seed).drop_duplicates("product", ignore_index=True)
        table = supported_rules(model, listings.drop(columns=["popularity", "true_bids"]), embeddings)
        kept = kept_promise(table, table.merge(site.listings, how="left")["true_bids"])
        rows += [
            {"markets": name, **kept}
            for name in ("sites", f"sites whose rules {'are equal' if seed % 2 else 'differ'}")
        ]
    for seed in range(300, 300 + SYNTHETIC_MARKETS):
        configurations, counts = make_configurations(Market(seed=seed))
        history = simulate(configurations, counts, Market().noise, seed)[0].merge(configurations)
        listings = make_configurations(Market(configurations=40, seed=seed + 100))[0]
        table = supported_rules(Forecaster().fit(history), listings[CONFIGURATION], None)
        options = table[CONFIGURATION].rename_axis("configuration").reset_index()
        truth = simulate(options, np.ones(len(options), int), noise=0, seed=0)[1]
        rows.append({"markets": "synthetic, new products", **kept_promise(table, truth["mean_duration"])})
    markets = pd.DataFrame(rows).dropna().groupby("markets")
    mean = markets.mean()
    errors = markets.apply(lambda each: (each["promised"] - each["true"]).sem())
    table = {
        "count": markets.size(),
        "profit": (mean["promised"] - COST_SHARE) / (mean["true"] - COST_SHARE),
        "its standard error": errors / (mean["true"] - COST_SHARE),
        "unmarked profit": (mean["unmarked"] - COST_SHARE) / (mean["true"] - COST_SHARE),
        "revenue": mean["promised"] / mean["true"],
        "share of best": mean["true"] / mean["best"],
        "any rule's share": mean["average"] / mean["best"],
    }
    show("The recommended rule: promised over truly earned. Data: simulated markets", pd.DataFrame(table))


def bidoo() -> None:
    from boosted_quantiles import tuned

    data, rolling = load("bidoo"), Rolling(stretches=20)
    history, covariates = sound_auctions(*data.records[:2]), covariates_of(data.records.configurations)
    peers = tuned(history[: int((1 - rolling.tested_share) * len(history))], covariates)
    print(*peers.items(), sep="\n")
    result = backtest_revenue(history, peers, covariates=covariates, rolling=rolling, embeddings=data.embeddings)
    show(f"Rolling backtest. Data: {data.name}", result.summary.set_index("method").T, 4)
    forecasts = result.forecasts.assign(loss=pinball_loss(result.forecasts))
    by_price = forecasts.groupby([pd.cut(forecasts["retail_price"], [0, 3000, np.inf]), "method"])["loss"]
    show("Its pinball loss, by retail price", by_price.agg(["size", "mean"]), 2)
    show("Its stretches", result.stretches[result.stretches["method"] == OURS].set_index("stretch"), 0)


def bidoo_plan() -> None:
    """Whether what a plan favours went on to take what was forecast. Its quantities were never run."""
    data = load("bidoo")
    history, covariates = sound_auctions(*data.records[:2]), covariates_of(data.records.configurations)
    known, terms = int(0.8 * len(history)), [*CONFIGURATION, *covariates]
    model, later = Forecaster(covariates=covariates).fit(history[:known], data.embeddings), history[known:]
    candidates = history[known - 2000 : known][terms].drop_duplicates()
    chosen = plan(model, candidates, data.embeddings, auctions=1000)
    schedules = [later[terms][start : start + 1000] for start in range(0, len(later), 1000)]
    forecast = np.concatenate([model.predict(each, data.embeddings, days=7).mean() for each in schedules])
    ran = later.assign(forecast=forecast).groupby(terms, as_index=False)[["duration", "forecast"]].sum()
    earnings = Earnings.of(model.check_listings(chosen), model.predict(chosen, data.embeddings, days=7))
    checked = chosen.merge(ran, how="left")
    profits = {}
    for name, column in (("plan", "quantity"), ("usual", "usual_quantity")):
        promised = earnings.profits(chosen[column].to_numpy())
        takings = promised - earnings.rest * checked[column]
        miss = takings * (checked["duration"] / checked["forecast"] - 1)
        share = takings[miss.notna()].sum() / takings.sum()
        profits[name] = {"promised": promised.sum(), "corrected": promised.sum() + miss.sum(), "share checked": share}
    title = f"Profit of 1,000 auctions, corrected by each candidate's later actual over forecast. Data: {data.name}"
    show(title, pd.DataFrame(profits).T)


def swoopo() -> None:
    data, rows = load("swoopo"), []
    history = data.history()
    for split in data.splits("unseen_product"):
        held = history["configuration"].isin(split.test.configurations.index)
        model, test = Forecaster().fit(history[~held], data.embeddings), history[held]
        total = forecast_total(model, test[[*CONFIGURATION, "site"]], data.embeddings).iloc[0]
        rows.append(total[["revenue_mean", "revenue_p10", "revenue_p90"]] / revenue_of(test, test["duration"]).sum())
    show(
        f"Unseen products by fold: forecast over actual revenue. Data: {data.name}",
        pd.DataFrame(rows, range(len(rows))),
    )


def speed() -> None:
    site, embeddings, rows = Site.drawn(0, rules=4), catalogue()[1], {}
    model = Forecaster().fit(site.history(5000), embeddings)
    for count, distinct in ((100, False), (100_000, False), (1000, True), (100_000, True)):
        listings = site.next_week(count).drop(columns=["duration", "date"]).assign(quantity=1000 if distinct else 1)
        if distinct:
            listings["retail_price"] *= site.generator.uniform(0.8, 1.2, count)
        asked = [forecast_revenue, forecast_total, *([recommend, plan] if count <= 1000 else [])]
        rows[f"{count:,} {'distinct, 1,000 of each' if distinct else 'with repeats'}"] = {
            ask.__name__: cpu_seconds(ask, model, listings)[0] for ask in asked
        }
    show("CPU seconds, by listings. Data: a simulated site of 5,000 auctions", pd.DataFrame(rows).T, 2)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (plans, switches, promises, totals, bidoo, bidoo_plan, swoopo, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
