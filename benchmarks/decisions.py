"""Whether forecasts are fit to act on: revenue, the choice of rule, and updates. `python benchmarks/decisions.py`"""

import numpy as np
import pandas as pd
from common import load, show

from adapt_kedro import Forecaster
from adapt_kedro.auctions.decisions.recommendations import EXTRAPOLATION, RECOMMENDED, forecast_revenue, recommend
from adapt_kedro.auctions.embeddings import embed
from adapt_kedro.auctions.records import CONFIGURATION
from adapt_kedro.auctions.sources.synthetic import Market, make_configurations, simulate


def unseen_products() -> None:
    data, rows = load("swoopo"), []
    history = data.history().sample(frac=1, random_state=0)
    for split in data.splits("unseen_product"):
        held = history["configuration"].isin(split.test.configurations.index)
        model, test = Forecaster().fit(history[~held], data.embeddings), history[held]
        forecast = forecast_revenue(model, test, data.embeddings)
        first = test.groupby("configuration").cumcount() < 5
        rest, row = test[~first], {"actual": (test["duration"] * (test["bid_fee"] + test["bid_increment"])).sum()}
        for name, asked in {"before": model, "after": model.update(test[first], data.embeddings)}.items():
            losses = -asked.predict(rest, data.embeddings).log_pmf(rest["duration"])
            row[name] = rest.assign(loss=losses).groupby("configuration")["loss"].mean().sum()
        rows.append(row | {"forecast": forecast["revenue_mean"].sum(), "configurations": len(split.test)})
    folds = pd.DataFrame(rows)
    folds.loc["all"] = folds.sum()
    table = folds[["before", "after"]].div(folds["configurations"], axis=0).add_prefix("NLL ")
    table["forecast / actual revenue"] = folds["forecast"] / folds["actual"]
    show(
        f"Unseen products by fold: NLL before and after five own auctions, and total revenue. Data: {data.name}", table
    )


def chosen_rules() -> None:
    data = load("synthetic")
    model = Forecaster().fit(data.history(), data.embeddings)
    listings, _ = make_configurations(Market(configurations=100, seed=99))
    table = recommend(model, listings, embeddings=embed(listings["product"]))
    table = table[table["status"] != EXTRAPOLATION].reset_index(drop=True)
    options = table[CONFIGURATION].rename_axis("configuration").reset_index()
    truth = simulate(options, np.ones(len(options), int), noise=0, seed=0)[1]
    revenue = truth["mean_duration"] * (table["bid_fee"] + table["bid_increment"])
    share = revenue / revenue.groupby(table["listing"]).transform("max")
    rows = {"recommended": share[table["status"] == RECOMMENDED], "any supported": share}
    summary = pd.DataFrame({name: values.agg(["mean", "min"]) for name, values in rows.items()}).T
    show(
        f"True expected revenue as a share of the best supported rule's, on 100 new listings. Data: {data.name}",
        summary,
    )


def main() -> None:
    unseen_products()
    chosen_rules()


if __name__ == "__main__":
    main()
