"""Time and memory of the auction models and commands: `python benchmarks/speed.py [part ...]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import SWOOPO_DIR, cpu_seconds, load, show

from adapt_kedro import Forecaster
from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.infernet import InferNetSettings
from adapt_kedro.auctions.adapt.mdn import MdnSettings
from adapt_kedro.auctions.experiments.game_stage import infer_split, solve_games
from adapt_kedro.auctions.experiments.network_stage import fit_split_networks
from adapt_kedro.auctions.experiments.score_stage import measure_split
from adapt_kedro.auctions.experiments.scores import score_configurations
from adapt_kedro.auctions.experiments.splits import Split
from adapt_kedro.auctions.records import CONFIGURATION, History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium
from adapt_kedro.auctions.theory.parameters import Bidders
from adapt_kedro.learning.threads import one_thread

ROOT, BIN = Path(__file__).resolve().parents[1], Path(sys.executable).parent


def one_seed_of_adapt(split: Split, embeddings: pd.DataFrame) -> pd.DataFrame:
    parameters = infer_split(split, ["GT1", "GT2"], embeddings, InferNetSettings())
    distributions = solve_games(split.configurations.reset_index(), parameters)
    mixtures = fit_split_networks(split, ["ADAPT"], embeddings, distributions, MdnSettings())
    measure_split(score_configurations, split, ("GT1", "GT2", "ADAPT"), parameters, mixtures)
    return parameters


def summaries(model: Forecaster, listings: pd.DataFrame, embeddings: pd.DataFrame) -> None:
    forecast = model.predict(listings, embeddings)
    forecast.mean()
    forecast.quantile([[0.1], [0.5], [0.9]])


def python() -> None:
    data, rows = load("swoopo"), {}
    history, split = data.history(), data.splits("random", 1)[0]
    with one_thread():
        rows["one seed of ADAPT, embeddings to scores"], parameters = cpu_seconds(
            one_seed_of_adapt, split, data.embeddings
        )
        everything = History.from_tables(*data.records[:2])
        bidders = Bidders.from_table(parameters[parameters["method"] == "GT2"].sort_values("configuration"))
        likelihood = GameLikelihood.of(everything)
        rows["one GT2 likelihood, as in fitting"] = np.median(
            [cpu_seconds(likelihood.nll, bidders)[0] for _ in range(20)]
        )
        rows["one GT2 likelihood, exact"], exact = cpu_seconds(
            Equilibrium(likelihood.terms, bidders).log_likelihood, everything
        )
        rows["Forecaster.fit"], model = cpu_seconds(Forecaster().fit, history, data.embeddings)
        new = history.sample(100, random_state=0).assign(bid_fee=0.5)
        rows["Forecaster.update, 100 auctions"] = cpu_seconds(model.update, new, data.embeddings)[0]
    show(f"CPU seconds on one thread, given embeddings. Data: {data.name}", pd.Series(rows), 4)
    error = np.abs(likelihood.nll(bidders).numpy() + everything.average(np.where(np.isfinite(exact), exact, 0)))
    print(f"The fitting likelihood's error, nats a configuration: mean {error.mean():.5f}, largest {error.max():.4f}")

    rng, rows = np.random.default_rng(0), {}
    listings = history[CONFIGURATION].drop_duplicates().sample(100_000, replace=True, random_state=0)
    listings["retail_price"] *= rng.uniform(0.8, 1.25, len(listings))
    vectors = data.embeddings.loc[listings["product"]].to_numpy() + rng.normal(0, 0.01, (len(listings), 384))
    renamed = listings.assign(product=listings["product"] + [f" {number}" for number in range(len(listings))])
    cases = {
        "100 listings": (listings[:100], data.embeddings),
        "100,000 listings of 1,000 products": (listings, data.embeddings),
        "100,000 listings of as many products": (renamed, pd.DataFrame(vectors.astype(np.float32), renamed["product"])),
    }
    for name, case in cases.items():
        start = time.perf_counter()
        summaries(model, *case)
        rows[name] = time.perf_counter() - start
    show("Seconds for the mean and three quantiles, given embeddings", pd.Series(rows))


def measure(*command: str | Path) -> dict[str, float]:
    """Wall time, and the peak of the memory of the process and all its workers together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([str(part) for part in command], cwd=ROOT, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            try:
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.2)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read().decode()[-2000:])
    return {"seconds": time.perf_counter() - start, "GB": peak / 1e9}


def kedro(pipeline: str, folder: str | Path, *parameters: str, swoopo: bool = False) -> dict[str, float]:
    given = [f"data_dir={folder}", *parameters, *[f"swoopo_dir={SWOOPO_DIR}"] * bool(swoopo and SWOOPO_DIR)]
    return measure(
        BIN / "kedro", "run", f"--pipelines={pipeline}", *["--env=swoopo"] * swoopo, "--params", ",".join(given)
    )


def commands() -> None:
    folder = ROOT / "data" / "benchmarks"
    folder.mkdir(exist_ok=True)
    listings = load("synthetic").records.configurations[CONFIGURATION[:4]].head(100)
    listings.to_csv(path := Path(folder, "listings.csv"), index=False)
    rows = {"domain_shift, synthetic (make run)": kedro("domain_shift", folder)}
    for pipeline in ("domain_shift", "reproduce", "backtest", "rule_change", "train"):
        rows[f"{pipeline}, Swoopo"] = kedro(pipeline, folder, swoopo=True)
    for pipeline in ("forecast", "recommend"):
        rows[f"{pipeline}, 100 listings"] = kedro(pipeline, folder, f"listings={path}", swoopo=True)
    installed = ["--pipelines=forecast", "--env=swoopo", "--params", f"data_dir={folder},listings={path}"]
    rows["forecast, 100 listings, by adapt-kedro"] = measure(BIN / "adapt-kedro", *installed)
    opening = f"import adapt_kedro; adapt_kedro.open_catalog('swoopo', {str(folder)!r}).load('domain_shift.scores')"
    rows["open_catalog and load"] = measure(sys.executable, "-c", opening)
    show(f"Whole processes, whose results are in {folder}", pd.DataFrame(rows).T, 2)


def scaling() -> None:
    data, rows = load("swoopo"), {}
    history, rng = data.history(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            # Each copy has products and prices of its own.
            copies = [
                history.assign(
                    product=history["product"] + f" series {copy}", retail_price=history["retail_price"] + copy
                )
                for copy in range(times)
            ]
            larger = pd.concat(copies).drop(columns="configuration")
            larger.to_parquet(path := Path(folder, "history.parquet"), index=False)
            vectors = pd.concat(data.embeddings.add_suffix(f" series {copy}", axis=0) for copy in range(times))
            vectors += rng.normal(0, 0.01, vectors.shape)
            with one_thread():
                fit = min(cpu_seconds(Forecaster().fit, larger, vectors)[0] for _ in range(2))
            rows["Forecaster.fit, CPU", times] = {"seconds": fit}
            rows["train", times] = kedro("train", folder, f"auctions={path}")
            rows["domain_shift, 1 seed", times] = kedro("domain_shift", folder, f"auctions={path}", "seeds=1")
    show(f"Once and ten times the history. Data: copies of {data.name}", pd.DataFrame(rows).T.sort_index(), 2)


def supply() -> None:
    with tempfile.TemporaryDirectory() as folder:
        show("supply_chain at its default size", pd.Series(kedro("supply_chain", folder)), 2)


def main() -> None:
    for part in (python, commands, scaling, supply):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()


if __name__ == "__main__":
    main()
