"""A user's games: a folder with a table of prices and a table of requests, or the same as DataFrames."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from adapt_kedro.errors import InputError
from adapt_kedro.files import Column, FileOptions, Layout, Table, read_frame, read_table
from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.market.logs import QUOTES
from adapt_kedro.supply_chain.prediction.features import HORIZON, LAST_FORECAST_DAY

MOST_GAMES = 250
# No customer pays over 1.25 times the base price, so a price beyond this is in other units.
HIGHEST_PRICE = 1.5
# By the rules: the least mean number of requests for a product on a day, and the spread of reserve over base price.
LEAST_REQUESTS = (rules.LEAST_DEMAND / rules.SEGMENT_SIZE).min()
RESERVE_SD = np.ptp(rules.RESERVE_PERCENT) / 100 / 12**0.5
# Standard errors beyond which a gap is not chance.
SURE = 5
DOLLARS = ("usd", "dollars")
ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")

_KEYS = (
    Column("game", "text", ("game_id",)),
    Column("day", "whole"),
    Column("product", "whole", ("product_id", "computer_type")),
)
PRICES = Layout(
    (
        *_KEYS,
        Column("base_price", "number", units=DOLLARS),
        Column("requests", "whole", ("rfqs",)),
        Column("units_requested", "whole"),
        Column("low", "number", ("low_price", "lowest_price"), may_be_empty=True, units=DOLLARS),
        Column("high", "number", ("high_price", "highest_price"), may_be_empty=True, units=DOLLARS),
        Column("mean_price", "number", ("average_price",), required=False, may_be_empty=True, units=DOLLARS),
        *(Column(name, "number", required=False, may_be_empty=True, units=DOLLARS) for name in QUOTES),
    )
)
REQUESTS = Layout(
    (
        *_KEYS,
        Column("quantity", "whole"),
        Column("due_day", "whole", ("due", "due_date")),
        Column("reserve_price", "number", ("reserve",), units=DOLLARS),
        Column("own_bid", "number", ("bid",), required=False, may_be_empty=True, units=DOLLARS),
        Column("own_won", "flag", ("won",), required=False, may_be_empty=True),
    )
)


class GameReading(FileOptions):
    parameter: ClassVar[str] = "price_forecast.reading"


def read_games(games_dir: str | Path | None, options: FileOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two tables, checked, each with a `data` column that names the folder."""
    if games_dir is None:
        raise InputError(
            "Say where the games are: --params games_dir=FOLDER, a folder with prices.csv and requests.csv."
        )
    folder = Path(str(games_dir)).expanduser()
    if not folder.is_dir():
        raise InputError(f"games_dir {folder} is not a folder. Give the folder that holds prices.csv and requests.csv.")
    names = dict.fromkeys(column.name for column in (*PRICES.columns, *REQUESTS.columns))
    if unknown := [name for name in options.columns if name not in names]:
        raise InputError(f"There is no {GameReading.parameter}.columns.{unknown[0]}. Choose from: {', '.join(names)}.")
    price_path, request_path = _find(folder, "prices"), _find(folder, "requests")
    # One mapping of headers serves both files.
    shared = [column.name for column in _KEYS]
    prices, requests = _checked_games(
        read_table(price_path, PRICES, options, shared), lambda: read_table(request_path, REQUESTS, options, shared)
    )
    if (prices["day"] > LAST_FORECAST_DAY).all():
        raise InputError(f"{price_path} has no day up to {LAST_FORECAST_DAY}, the last with a price ten days ahead.")
    data = f"the games in {folder}"
    return prices.assign(data=data), requests.assign(data=pd.Categorical([data]).repeat(len(requests)))


def check_games(prices: pd.DataFrame, requests: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two DataFrames, held to the same rules as files. Rows keep their order, and are numbered from 0."""
    return _checked_games(read_frame(prices, PRICES, "prices"), lambda: read_frame(requests, REQUESTS, "requests"))


def _checked_games(price_table: Table, read_requests: Callable[[], Table]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Requests are ten times as many, so they are read only once the prices are sound."""
    prices = _checked_prices(price_table)
    request_table = read_requests()
    requests = _checked_requests(request_table, prices)
    is_alone = ~prices["game"].isin(requests["game"].unique()).to_numpy()
    price_table.problems.add(is_alone, f"game has no row in {Path(request_table.source).name}", prices["game"])
    price_table.checked()
    _check_demand(prices, requests, price_table.source)
    return prices, requests


def _check_demand(prices: pd.DataFrame, requests: pd.DataFrame, source: str) -> None:
    """An agent may bid on every request, but then they are as many, and their reserves as low, as the rules say."""
    bids = requests[requests["own_bid"].notna()].merge(prices[["game", "day", "product", "base_price"]])
    premium = (bids["reserve_price"] / bids["base_price"] - 1).groupby(bids["game"])
    counted = prices.groupby("game")["requests"]
    # In standard errors.
    too_dear = premium.sum() / (RESERVE_SD * premium.size() ** 0.5)
    too_few = (LEAST_REQUESTS - counted.mean()) / (LEAST_REQUESTS / counted.size()) ** 0.5
    is_selection = too_dear.gt(SURE) | too_few.gt(SURE)
    is_suspect = is_selection & counted.sum().eq(premium.size()) & (prices.groupby("game")["day"].max() > HORIZON)
    if is_suspect.any():
        raise InputError(
            f"In {source}, the column requests of game {', '.join(is_suspect.index[is_suspect])} counts only the "
            "requests that you bid on. The forecast rests on all the customers' demand, so count every request in "
            "requests and units_requested. The table of requests may still list only your bids."
        )


def _find(folder: Path, name: str) -> Path:
    wanted = {name + ending + packed for ending in ENDINGS for packed in ("", ".gz")}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in wanted)
    if not found:
        raise InputError(f"{folder} has no table of {name}. Add {name}.csv (or .csv.gz, .tsv, .xlsx, .parquet).")
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one table of {name}.")
    return found[0]


def _games(table: Table) -> pd.Series:
    """A program that saved one table's game 7 as 7.0 means the same game."""
    codes, names = pd.factorize(table["game"], use_na_sentinel=False)
    return pd.Series(pd.Index(names, dtype="str").str.replace(r"^(\d+)\.0+$", r"\1", regex=True)[codes])


def _check_keys(table: Table) -> None:
    if not len(table):
        raise InputError(f"{table.source} has a header but no rows.")
    for name, least, most in (("day", 0, rules.LAST_DAY), ("product", 1, rules.PRODUCTS)):
        values = table[name]
        table.problems.add((values < least) | (values > most), f"{name} is not from {least} to {most}", values)


def _checked_prices(table: Table) -> pd.DataFrame:
    _check_keys(table)
    keys = pd.DataFrame({"game": _games(table), "day": table["day"], "product": table["product"]})
    if (games := keys["game"].nunique()) > MOST_GAMES:
        raise InputError(f"{table.source} has {games:,} games, and the limit is {MOST_GAMES}. Use a part of it.")
    add, base, low, high = table.problems.add, *(table[name] for name in ("base_price", "low", "high"))
    mean = table.filled("mean_price", np.nan)
    add((keys.duplicated() & keys.notna().all(axis=1)).to_numpy(), "repeats an earlier row's game, day and product")
    add(base <= 0, "base_price is not positive", base)
    usual = keys.assign(base=base).groupby(["game", "product"])["base"].transform("median").to_numpy()
    add(np.abs(base - usual) > 0, "base_price differs from this product's in the rest of the game", base)
    for name in ("requests", "units_requested"):
        add(table[name] < 0, f"{name} is negative", table[name])
    for name, values in (("low", low), ("high", high), ("mean_price", mean)):
        add(values <= 0, f"{name} is not positive (leave it empty on a day without a sale)", values)
        add((values > HIGHEST_PRICE * base) & (base > 0), f"{name} is over {HIGHEST_PRICE} times base_price", values)
    add(table.parsed["low"].empty != table.parsed["high"].empty, "has only one of low and high")
    for name in (name for name in QUOTES if name in table):
        add(table[name] <= 0, f"{name} is not positive (leave it empty on a day without a quote)", table[name])
    add(low > high, "low is above high", low)
    # A dollar of slack allows for rounding.
    add((low <= high) & ((mean < low - 1) | (mean > high + 1)), "mean_price is not between low and high", mean)
    prices = table.checked().assign(game=keys["game"], mean_price=mean)
    _check_reports(prices, table.source)
    return prices


def _check_reports(prices: pd.DataFrame, source: str) -> None:
    """Only a game that has just begun may be without any price."""
    by_game = prices.groupby("game", sort=False).agg(reports=("low", "count"), last_day=("day", "max"))
    if blind := list(by_game.index[(by_game["reports"] == 0) & (by_game["last_day"] > HORIZON)]):
        raise InputError(
            f"{source} has no low and high in game {', '.join(blind)}. The forecast rests on each day's lowest and "
            "highest winning price, which the server reports to every agent. Fill them in, or leave the game out."
        )


def _checked_requests(table: Table, prices: pd.DataFrame) -> pd.DataFrame:
    _check_keys(table)
    add, game = table.problems.add, _games(table)
    last_day = game.map(prices.groupby("game")["day"].max()).to_numpy(float)
    add(np.isnan(last_day) & (game != "").to_numpy(), "game is not in the table of prices", game)
    add(table["due_day"] <= table["day"], "due_day is not after day", table["due_day"])
    add(table["quantity"] <= 0, "quantity is not positive", table["quantity"])

    cells = [game, table["day"], table["product"]]
    counted = prices.set_index(["game", "day", "product"])["requests"].reindex(pd.MultiIndex.from_arrays(cells))
    add(
        game.groupby(cells).cumcount().to_numpy() >= counted.to_numpy(float),
        "is one request more than the table of prices counts for its game, day and product",
    )

    bid, won = table.filled("own_bid", np.nan), table.filled("own_won", np.nan)
    by_product = prices.groupby(["game", "product"])["base_price"].first()
    base = by_product.reindex(pd.MultiIndex.from_arrays([game, table["product"]])).to_numpy()
    for name, values in (("reserve_price", table["reserve_price"]), ("own_bid", bid)):
        add(values <= 0, f"{name} is not positive", values)
    add(
        table["reserve_price"] > HIGHEST_PRICE * base,
        f"reserve_price is over {HIGHEST_PRICE} times base_price",
        table["reserve_price"],
    )
    add((won == 1) & (table.filled("own_bid", 0) == 0), "own_won is true, but there is no own_bid")
    add((won == 1) & (bid > table["reserve_price"]), "own_won is true, but own_bid is above reserve_price", bid)
    # The result of a bid on a day that the prices do not reach yet is rightly unknown.
    add((bid > 0) & (table.filled("own_won", -1) == -1) & (table["day"] <= last_day), "has an own_bid but no own_won")
    return table.checked().assign(game=game, own_bid=bid, own_won=np.where(bid > 0, won, np.nan))
