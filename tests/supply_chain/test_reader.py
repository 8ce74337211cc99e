import pandas as pd
import pytest

from adapt_kedro.errors import InputError
from adapt_kedro.files import FileOptions
from adapt_kedro.supply_chain.reader import MOST_GAMES, read_games

PRICES = """game,day,product,base_price,requests,units_requested,low,high,units_ordered,mean_price
a,1,1,1650,2,15,1500,1600,15,1550
a,2,1,1650,1,5,,,0,
a,3,1,1650,1,5,1400,1400,5,1400
"""
REQUESTS = """game,day,product,quantity,due_day,reserve_price,penalty,own_bid,own_won
a,1,1,10,5,1700,900,1500,1
a,2,1,5,9,1300,400,,
"""


def read(folder, prices=PRICES, requests=REQUESTS, **options):
    (folder / "prices.csv").write_text(prices)
    (folder / "requests.csv").write_text(requests)
    return read_games(str(folder), FileOptions(**options))


def test_a_spreadsheets_export_reads_the_same(tmp_path):
    plain = read(tmp_path)
    saved = read(
        tmp_path,
        "Round 1\n\n" + PRICES.replace(",", ";").title().replace("A;", "a;"),
        REQUESTS.replace(",1\n", ",TRUE\n"),
    )
    for table, expected in zip(saved, plain, strict=True):
        pd.testing.assert_frame_equal(table, expected)
    assert plain[0]["low"].fillna(0).tolist() == [1500, 0, 1400]


def test_own_bids_are_optional_and_headers_can_be_mapped(tmp_path):
    requests = "game,day,product,units,due_day,reserve_price\na,1,1,10,5,1700\n"
    _, table = read(tmp_path, requests=requests, columns={"quantity": "units"})
    assert table["quantity"].tolist() == [10]
    assert table[["own_bid", "own_won"]].isna().all(axis=None)


def test_a_bid_may_await_its_result_after_the_last_report(tmp_path):
    assert len(read(tmp_path, requests=REQUESTS + "a,4,1,5,9,1300,400,1250,\n")[1]) == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,220,1,1650,1,5,,,0,", "day is not from 0 to 219"),
        ("a,4,17,1650,1,5,,,0,", "product is not from 1 to 16"),
        ("a,3,1,1650,1,5,,,0,", "repeats an earlier row"),
        ("a,4,1,1750,1,5,,,0,", "base_price differs"),
        ("a,4,2,0,1,5,,,0,", "base_price is not positive"),
        ("a,4,1,1650,-1,5,,,0,", "requests is negative"),
        ("a,4,1,1650,1,5,0,0,0,0", "low is not positive"),
        ("a,4,1,1650,1,5,1500,,0,", "has only one of low and high"),
        ("a,4,1,1650,1,5,1600,1500,5,1550", "low is above high"),
        ("a,4,1,1650,1,5,1500,1600,5,1700", "mean_price is not between"),
        ("a,4,1,1650,1,5,150000,160000,5,155000", "low is over 1.5 times"),
        ("a,4,1,1650,1,5,cheap,1600,5,1550", "low .*cheap"),
        ("b,1,1,1650,1,5,,,0,", "game has no row in requests.csv"),
    ],
)
def test_a_bad_price_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"prices.csv has 1 row.*\n  row 5: {cause}"):
        read(tmp_path, prices=PRICES + row)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,1,1,5,9,1300,400,,", "game is not in the table of prices"),
        ("a,2,1,5,9,1300,400,,", "is one request more than the table of prices counts"),
        ("a,3,1,5,3,1300,400,,", "due_day is not after day"),
        ("a,3,1,0,9,1300,400,,", "quantity is not positive"),
        ("a,3,1,5,9,130000,400,,", "reserve_price is over"),
        ("a,3,1,5,9,1300,400,,1", "own_won is true, but there is no own_bid"),
        ("a,3,1,5,9,1300,400,1400,1", "own_won is true, but own_bid is above"),
        ("a,3,1,5,9,1300,400,1200,", "has an own_bid but no own_won"),
    ],
)
def test_a_bad_request_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"requests.csv has 1 row.*\n  row 4: {cause}"):
        read(tmp_path, requests=REQUESTS + row)


def test_too_many_games_are_refused(tmp_path):
    rows = "".join(f"{game},1,1,1650,1,5,,,0,\n" for game in range(MOST_GAMES))
    with pytest.raises(InputError, match=f"the limit is {MOST_GAMES}"):
        read(tmp_path, prices=PRICES + rows)


def test_a_missing_or_ambiguous_source_is_explained(tmp_path):
    for games_dir, message in [(None, "games_dir=FOLDER"), (tmp_path / "x", "not a folder"), (tmp_path, "no table of")]:
        with pytest.raises(InputError, match=message):
            read_games(games_dir and str(games_dir), FileOptions())
    (tmp_path / "Prices.xlsx").touch()
    with pytest.raises(InputError, match=r"both Prices\.xlsx and prices\.csv"):
        read(tmp_path)


def test_a_numbered_game_is_the_same_with_a_decimal_point(tmp_path):
    prices, requests = read(tmp_path, PRICES.replace("\na,", "\n7.0,"), REQUESTS.replace("\na,", "\n7,"))
    assert {*prices["game"], *requests["game"]} == {"7"}
