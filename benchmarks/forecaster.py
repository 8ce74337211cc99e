"""ADAPT+ beyond its NLL: well-known items, coverage, live auctions, and large histories."""

import resource
import sys

import numpy as np
import pandas as pd
from common import cpu_seconds, load, show

from adapt_kedro import Forecaster
from adapt_kedro.auctions.records import CONFIGURATION, covariates_of, theory_bids

KNOWN_SHARE = 0.8
WELL_KNOWN = 100


def held_out(source: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Bidoo's last fifth, or a random fifth of Swoopo's auctions."""
    history = load(source).history()
    if source == "swoopo":
        history = history.sample(frac=1, random_state=0)
    # Every forecast here is at its item's usual supply.
    history, known = history.assign(quantity=0), int(KNOWN_SHARE * len(history))
    return history[:known], history[known:]


def calibration(source: str) -> dict[str, float]:
    (known, test), embeddings = held_out(source), load(source).embeddings
    covariates = covariates_of(load(source).records.configurations)
    model = Forecaster(covariates=covariates).fit(known, embeddings)
    items = known.assign(forecast=model.predict(known, embeddings).mean()).groupby(CONFIGURATION)
    errors = ((items["forecast"].mean() - items["duration"].mean()) / items["duration"].sem())[
        items.size() > WELL_KNOWN
    ]
    forecast, bids = model.predict(test, embeddings), test["duration"]
    rank = forecast.cdf(bids - 1) + np.random.default_rng(0).random(len(test)) * forecast.pmf(bids)
    live = test.assign(bids_so_far=forecast.quantile(0.99)).query("duration >= bids_so_far")
    rest, scale = model.predict(live, embeddings), theory_bids(live)
    to_come = [((total - live["bids_so_far"]) / scale).sum() for total in (rest.mean(), live["duration"])]
    return {
        f"items with over {WELL_KNOWN} known auctions": len(errors),
        "of those, means off by 3 standard errors": (errors.abs() > 3).sum(),
        **{f"coverage of {level}%": 100 * (abs(rank - 0.5) < level / 200).mean() for level in (50, 80, 95)},
        "% of auctions that reach their 0.99 quantile": 100 * len(live) / len(test),
        "their bids to come in theory's time, forecast over actual": to_come[0] / to_come[1],
        "their % below the live median": 100 * (live["duration"] < rest.quantile(0.5)).mean(),
        "CPU seconds to fit the whole site": cpu_seconds(model.fit, load(source).history(), embeddings)[0],
    }


def split_by_cents() -> dict[str, float]:
    """A fifth of Swoopo's products are held out, and the other auctions' prices move by up to 23 cents."""
    data, random = load("swoopo"), np.random.default_rng(0)
    history = data.history()
    tested = history["product"].isin(history["product"].drop_duplicates().sample(frac=0.2, random_state=0))
    known, test = history[~tested], history[tested]
    split = known.assign(retail_price=known["retail_price"] + random.integers(24, size=len(known)) / 100)

    def nll(model: Forecaster) -> float:
        losses = test.assign(loss=-model.predict(test.assign(quantity=0), data.embeddings).log_pmf(test["duration"]))
        return losses.groupby(CONFIGURATION)["loss"].mean().mean()

    seconds, model = cpu_seconds(Forecaster().fit, split, data.embeddings)
    rise = nll(model) - nll(Forecaster().fit(known, data.embeddings))
    return {"configurations": len(model.configurations), "rise in NLL": rise, "CPU seconds": seconds}


def ten_million() -> dict[str, float]:
    """Made-up, dated auctions of Swoopo's configurations, each at ten prices."""
    data, random, size = load("swoopo"), np.random.default_rng(0), 10_000_000
    listings = data.history()[CONFIGURATION].drop_duplicates()
    listings = pd.concat([listings.assign(retail_price=listings["retail_price"] + more) for more in range(10)])
    history = listings.iloc[random.integers(len(listings), size=size)].reset_index(drop=True)
    history["duration"] = np.ceil(random.exponential(1.7, size) * theory_bids(history)).astype(int)
    history["date"] = np.datetime64("2020-01-01") + random.integers(1000, size=size).astype("timedelta64[D]")
    seconds, model = cpu_seconds(Forecaster().fit, history, data.embeddings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"configurations": len(model.configurations), "CPU seconds": seconds, "GB, with the input": peak / 1e9}


def main() -> None:
    sites = pd.DataFrame({source.title(): calibration(source) for source in ("swoopo", "bidoo")})
    show("Real auctions, a fifth of them held out", sites, 2)
    show("Swoopo, split by a few cents", pd.Series(split_by_cents()), 4)
    show("Ten million synthetic auctions", pd.Series(ten_million()), 2)


if __name__ == "__main__":
    main()
