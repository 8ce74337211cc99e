"""Times reading a large history in several forms, and reconciling it: `python benchmarks/reader.py [--rows N]`."""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.reader import check_auctions, read_auctions
from adapt_kedro.auctions.records import local_times
from adapt_kedro.errors import InputError
from adapt_kedro.files import write_xlsx

TARGET_SECONDS = 5.0


def make_history(rows: int) -> pd.DataFrame:
    """50,000 products, and a different time for nearly every auction."""
    generator = np.random.default_rng(0)
    product = generator.integers(50_000, size=rows)
    return pd.DataFrame(
        {
            "product": [f"Café machine {number} with milk frother" for number in product],
            "retail_price": np.round(generator.uniform(50, 3000, 50_000), 2)[product],
            "bid_fee": generator.choice([0.6, 0.75], rows),
            "bid_increment": generator.choice([0.01, 0.12, 0.15], rows),
            "duration": generator.integers(1, 1400, size=rows),
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(2_000_000, size=rows), unit="min"),
        }
    )


def write_german(history: pd.DataFrame, path: Path) -> None:
    marks = str.maketrans(",.", ".,")
    amounts = {
        name: [f"{amount:,.2f} €".translate(marks) for amount in history[name]]
        for name in ("retail_price", "bid_fee", "bid_increment")
    }
    history.assign(**amounts).to_csv(path, sep=";", index=False, encoding="cp1252", date_format="%d.%m.%Y %H:%M")


def write_raw(history: pd.DataFrame, path: Path) -> None:
    price = (history["duration"] * history["bid_increment"]).round(2)
    columns = {
        "auction_id": history.index,
        "product_id": 10_000_000,
        "item": history["product"].str.lower().str.replace(" ", "-"),
        "desc": history["product"],
        "retail": history["retail_price"],
        "price": price,
        "finalprice": price,
        "bidincrement": (100 * history["bid_increment"]).round().astype(int),
        "bidfee": (100 * history["bid_fee"]).round().astype(int),
        "winner": "bidder",
        "placedbids": 1,
        "freebids": 0,
        "endtime_str": history["date"].dt.strftime("%H:%M PDT %m-%d-%Y"),
        **dict.fromkeys(["flg_click_only", "flg_beginnerauction", "flg_fixedprice", "flg_endprice"], 0),
    }
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "clean.csv": lambda history, path: history.to_csv(path, index=False),
    "german.csv": write_german,
    "raw_export.tsv": write_raw,
    "clean.parquet": lambda history, path: history.to_parquet(path),
}


def measure(name: str, read: Callable[[], pd.DataFrame], history: pd.DataFrame) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    auctions = read()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    pd.testing.assert_frame_equal(
        auctions.assign(date=local_times(auctions))[history.columns], history, check_dtype=False
    )
    print(f"{name:<28}{len(history):>12,} rows{cpu:9.3f} s CPU{wall:9.3f} s wall")
    return cpu


def measure_refusal(path: Path) -> None:
    cpu = time.process_time()
    with suppress(InputError):
        read_auctions(path, covariates=["timer"])
    print(f"{'  with a column missing':<45}{time.process_time() - cpu:9.3f} s CPU")


def measure_reconciling(history: pd.DataFrame) -> None:
    """A week's export, half of which the books have."""
    week = len(history) // 100
    numbered = check_auctions(history.sort_values("date").assign(auction_id=np.arange(len(history))))
    for name, auctions in (("by id", numbered), ("by time", numbered.drop(columns="auction_id"))):
        ledger, cpu = Ledger.empty([]).extended(auctions[:-week], "history"), time.process_time()
        assert len(ledger.extended(auctions[-2 * week :], "week").auctions) == len(history)
        print(f"{f'reconciling {name}':<28}{2 * week:>12,} rows{time.process_time() - cpu:9.3f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    history = make_history(parser.parse_args().rows)
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            path = Path(folder) / name
            write(history, path)
            label = f"{name} ({path.stat().st_size / 1e6:.0f} MB)"
            seconds.append(measure(label, partial(read_auctions, path), history))
            measure_refusal(path)
        write_xlsx(part := history.head(100_000), path := Path(folder) / "clean.xlsx")
        measure(path.name, partial(read_auctions, path), part)
        measure_refusal(path)
    for frame in (history, history.head(100)):
        measure("DataFrame", partial(check_auctions, frame), frame)
    measure_reconciling(history)
    print(f"Slowest file: {max(seconds):.2f} s. The target for a million rows is {TARGET_SECONDS:g} s.")


if __name__ == "__main__":
    main()
