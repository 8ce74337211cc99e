"""Time and memory of every command, pipeline and public Python call.

    python benchmarks/speed.py [WORD ...]

runs the cases whose names have all the words, as in `verb small`, `python large fit` or `pipeline swoopo reproduce`;
`--list` names them. Inputs are made here, from a market that no setting was chosen on. Products are new to the cache
of embeddings only where a name says so.
"""

import io
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

import adapt_kedro
from adapt_kedro.auctions.embeddings import embed
from adapt_kedro.auctions.sources.products import make_products
from adapt_kedro.runs.catalog import open_models
from adapt_kedro.runs.session import run_pipelines

ROOT, BIN = Path(__file__).resolve().parents[1], Path(sys.executable).parent
COMMAND, KEDRO = (sys.executable, "-m", "adapt_kedro"), (BIN / "kedro", "run")
# Products, auctions, listings and supply chain games.
SIZES = {"small": (12, 300, 10, 2), "large": (4_000, 1_000_000, 10_000, 16)}
LOCAL_COPIES = [f"{name.lower()}={os.environ[name]}" for name in ("SWOOPO_DIR", "BIDOO_DIR") if name in os.environ]

Measures = dict[str, float]
Cases = Iterator[tuple[str, Callable[[], Measures]]]


def process(*command: Any, status: int = 0, **variables: str) -> Measures:
    """Memory is the peak of the process and its workers together."""
    start, before, peak = time.perf_counter(), os.times(), 0
    with tempfile.TemporaryFile() as log:
        child = psutil.Popen(list(map(str, command)), cwd=ROOT, stdout=log, stderr=log, env=os.environ | variables)
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in [child, *child.children(recursive=True)]))
            time.sleep(min(0.5, 0.02 + (time.perf_counter() - start) / 100))
        if child.returncode != status:
            log.seek(0)
            raise RuntimeError(log.read().decode()[-2000:])
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"seconds": time.perf_counter() - start, "CPU seconds": cpu, "GB": peak / 1e9}


def call(function: Callable[..., Any], *arguments: Any) -> Measures:
    start, cpu = time.perf_counter(), time.process_time()
    function(*arguments)
    return {"seconds": time.perf_counter() - start, "CPU seconds": time.process_time() - cpu}


class Site:
    """A made-up site's files, each made when a case first needs it."""

    def __init__(self, size: str, folder: Path) -> None:
        self.folder = folder / size
        self.folder.mkdir()
        self.products, self.auctions, self.listing_count, self.game_count = SIZES[size]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A year of auctions and one more week. A few products have most of them."""
        rng, count = np.random.default_rng(20), self.auctions + self.auctions // 10
        products = make_products(self.products, rng).assign(appeal=rng.lognormal(0, 0.4, self.products))
        shares = 1 / np.arange(3, self.products + 3)
        rows = products.iloc[rng.choice(self.products, count, p=shares / shares.sum())].reset_index(drop=True)
        rows = rows.assign(bid_fee=rng.choice([0.45, 0.8], count), bid_increment=rng.choice([0.03, 0.1], count))
        mean = rows.pop("appeal") * rows["retail_price"] / (rows["bid_fee"] + 2 * rows["bid_increment"])
        dates = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.linspace(0, 372, count), "D").round("s")
        embed(rows["product"])
        return rows.assign(duration=1 + rng.gamma(1.3, mean / 1.3).astype(int), date=dates, auction_id=rows.index)

    @cached_property
    def frames(self) -> dict[str, pd.DataFrame]:
        history, week = self.rows[: self.auctions], self.rows[self.auctions :]
        listings = history.iloc[:, :4].sample(self.listing_count, random_state=0)
        # At prices of their own, so that no two are the same question.
        listings["retail_price"] = (listings["retail_price"] * np.linspace(0.9, 1.1, len(listings))).round(2)
        faulty = {"no_fee": history.drop(columns="bid_fee"), "no_price": listings.drop(columns="retail_price")}
        return {"history": history, "week": week, "listings": listings, **faulty}

    def file(self, name: str) -> Path:
        if not (path := self.folder / f"{name}.csv").exists():
            self.frames[name].to_csv(path, index=False)
        return path

    @cached_property
    def model(self) -> Any:
        return adapt_kedro.Forecaster().fit(self.frames["history"])

    @cached_property
    def saved(self) -> Path:
        self.model.save(self.folder / "model")
        return self.folder / "model"

    def empty(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def trained(self, versions: int = 1) -> Path:
        """A data_dir of its own, with the history's model in it."""
        models = open_models(data_dir=(folder := self.empty()))
        for _ in range(versions):
            models.save(self.model)
        return folder

    def forecast(self) -> Path:
        with redirect_stdout(io.StringIO()):
            run_pipelines("forecast", {"data_dir": (folder := self.trained()), "listings": self.file("listings")})
        return folder

    @cached_property
    def games(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.play("timed")

    def play(self, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        from adapt_kedro.supply_chain.experiments.tournaments import Fixture, play
        from adapt_kedro.supply_chain.market.logs import price_table, request_table

        games = {
            f"{name}-{each}": play(Fixture(f"{name}-{each}", "1", seed=20), None) for each in range(self.game_count)
        }
        prices, requests = (
            pd.concat((table(game).assign(game=label) for label, game in games.items()), ignore_index=True)
            for table in (price_table, request_table)
        )
        return prices, requests

    @cached_property
    def games_dir(self) -> Path:
        for name, table in zip(("prices", "requests"), self.games, strict=True):
            table.to_csv(self.folder / f"{name}.csv", index=False)
        return self.folder


def commands(site: Site) -> Cases:
    def verb(name: str, file: str | None, folder: Callable[[], Path], **options: Any) -> Measures:
        return process(*COMMAND, name, *[site.file(file)] if file else [], "--data-dir", folder(), **options)

    def kedro(name: str, parameter: str, file: str, folder: Callable[[], Path], *more: str) -> Measures:
        given = ",".join([f"{parameter}={site.file(file)}", f"data_dir={folder()}", *more])
        return process(*KEDRO, f"--pipelines={name}", "--params", given)

    yield "verb train", partial(verb, "train", "history", site.empty)
    yield "verb train, new products", lambda: verb("train", "history", site.empty, ADAPT_KEDRO_CACHE=str(site.empty()))
    yield "verb update", partial(verb, "update", "week", site.trained)
    yield "verb forecast", partial(verb, "forecast", "listings", site.trained)
    yield "verb plan", partial(verb, "plan", "listings", site.trained)
    yield "verb recommend", partial(verb, "recommend", "listings", site.trained)
    yield "verb backtest", partial(verb, "backtest", "history", site.empty)
    for name in ("models", "rollback"):
        yield f"verb {name}", partial(verb, name, None, partial(site.trained, 2))
    for name, file in (("train", "no_fee"), ("backtest", "no_fee"), ("forecast", "no_price")):
        yield f"verb {name}, a missing column", partial(verb, name, file, site.trained, status=1)
    yield "kedro train", partial(kedro, "train", "auctions", "history", site.empty)
    for name in ("forecast", "plan", "recommend"):
        yield f"kedro {name}", partial(kedro, name, "listings", "listings", site.trained)
    for name in ("domain_shift", "rule_change"):
        yield f"kedro {name}, one seed", partial(kedro, name, "auctions", "history", site.empty, "seeds=1")
    given = "--pipelines=price_forecast", "--params"
    yield "kedro price_forecast", lambda: process(*KEDRO, *given, f"games_dir={site.games_dir},data_dir={site.empty()}")


def python(site: Site) -> Cases:
    def summaries(listings: pd.DataFrame) -> None:
        forecast = site.model.predict(listings)
        forecast.mean()
        forecast.quantile([[0.1], [0.5], [0.9]])

    def equilibrium(history: pd.DataFrame) -> None:
        terms = history[["duration", "retail_price", "bid_fee", "bid_increment"]]
        adapt_kedro.equilibrium_log_pmf(*terms.to_numpy().T)

    def with_model(name: str, rows: str) -> Measures:
        return call(getattr(adapt_kedro, name), site.model, site.frames[rows])

    @cache
    def predictor() -> Any:
        return adapt_kedro.PriceForecaster().fit(*site.games)

    yield "read_auctions", lambda: call(adapt_kedro.read_auctions, site.file("history"))
    yield "read_listings", lambda: call(adapt_kedro.read_listings, site.file("listings"))
    yield "Forecaster.fit", lambda: call(adapt_kedro.Forecaster().fit, site.frames["history"])
    for name, rows in (("update", "week"), ("score", "week"), ("explain", "listings")):
        yield f"Forecaster.{name}", lambda name=name, rows=rows: call(getattr(site.model, name), site.frames[rows])
    yield "Forecaster.predict, a mean and 3 quantiles", lambda: site.model and call(summaries, site.frames["listings"])
    yield "Forecast.sample, 1,000 draws", lambda: call(site.model.predict(site.frames["listings"]).sample, 1000, 0)
    yield "Forecaster.save", lambda: call(site.model.save, site.empty())
    yield "Forecaster.load", lambda: call(adapt_kedro.Forecaster.load, site.saved)
    for name in ("forecast_revenue", "forecast_total", "plan", "recommend"):
        yield name, partial(with_model, name, "listings")
    yield "backtest_revenue", lambda: call(adapt_kedro.backtest_revenue, site.frames["history"])
    yield "equilibrium_log_pmf", lambda: adapt_kedro.equilibrium_log_pmf and call(equilibrium, site.frames["history"])
    yield "open_catalog", lambda: call(lambda at: adapt_kedro.open_catalog(None, at).load("forecasts"), site.forecast())
    yield "PriceForecaster.fit", lambda: call(adapt_kedro.PriceForecaster().fit, *site.games)
    yield "PriceForecaster.update", lambda: call(predictor().update, *site.play("later"))
    yield "PriceForecaster.predict", lambda: call(predictor().predict, *site.games)
    yield "PriceForecaster.save", lambda: call(predictor().save, site.folder / "predictor")
    yield (
        "PriceForecaster.load",
        lambda: predictor().save(at := site.empty()) or call(adapt_kedro.PriceForecaster.load, at),
    )


def pipelines(folder: Path) -> Cases:
    """At their defaults, on the built-in data."""

    def run(name: str, env: str | None) -> Measures:
        given = ",".join([f"data_dir={folder}", *LOCAL_COPIES * bool(env)])
        return process(*KEDRO, f"--pipelines={name}", *[f"--env={env}"] * bool(env), "--params", given)

    yield "synthetic domain_shift (make run)", partial(run, "domain_shift", None)
    for name in ("domain_shift", "reproduce", "backtest", "rule_change", "train"):
        yield f"swoopo {name}", partial(run, name, "swoopo")
    yield "bidoo backtest", partial(run, "backtest", "bidoo")
    yield "real domain_shift", partial(run, "domain_shift", "real")
    yield "simulated supply_chain", partial(run, "supply_chain", None)


def cases(folder: Path) -> Cases:
    imports = "import pandas, scipy.linalg, kedro.framework.session, matplotlib"
    yield (
        "imports of pandas, scipy.linalg, Kedro's session, matplotlib",
        partial(process, sys.executable, "-c", imports),
    )
    for size in SIZES:
        site = Site(size, folder)
        yield from ((f"{size} {name}", case) for name, case in commands(site))
        yield from ((f"{size} python {name}", case) for name, case in python(site))
    yield from ((f"pipeline {name}", case) for name, case in pipelines(folder))


def best_of(case: Callable[[], Measures]) -> Measures:
    """A short case is the fastest of three."""
    first = case()
    others = [case() for _ in range(2)] if first["seconds"] < 5 else []
    return min([first, *others], key=lambda measures: measures["seconds"])


def main() -> None:
    logging.disable(logging.INFO)
    words = [word.lower() for word in sys.argv[1:] if word != "--list"]
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'':62}{'seconds':>10}{'CPU':>10}{'GB':>7}")
        for name, case in cases(Path(folder)):
            if all(word in name.lower() for word in words):
                measures = {} if "--list" in sys.argv else best_of(case)
                figures = zip(measures.values(), ("10.2f", "10.2f", "7.2f"), strict=False)
                print(f"{name:62}", *(format(*figure) for figure in figures), sep="", flush=True)


if __name__ == "__main__":
    main()
