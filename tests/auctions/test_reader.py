import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.auctions.reader import Reading, check_auctions, read_auctions, read_history, read_listings
from adapt_kedro.errors import InputError

RULES = "product,retail_price,bid_fee,bid_increment"
HISTORY = f"{RULES},duration"
PRICED = f"{RULES},final_price"
RAW = "item,desc,retail,price,finalprice,bidincrement,bidfee,winner,placedbids,endtime_str,flg_fixedprice,flg_endprice"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("reader") / "auctions.csv"

    def write(*lines):
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


def test_the_raw_sample_gives_its_published_durations(shared):
    auctions = read_auctions(shared / "swoopo" / "outcomes_sample.tsv")
    published = "151 279 79 142 97 183 55 72 283 42 10 39 157 49 51 21 19 43 29 69 7133 208 26"
    assert auctions["duration"].tolist() == [int(duration) for duration in published.split()]
    assert set(auctions["bid_fee"]) == {0.6, 0.75}
    assert auctions["bid_increment"].tolist()[-4:] == [0.12, 0, 0.15, 0.24]


def test_the_swoopo_table_reads_whole(shared):
    path = shared / "swoopo" / "auctions.csv.gz"
    auctions, plain = read_auctions(path), pd.read_csv(path).drop(columns=["configuration", "product"])
    assert len(auctions) == 115_831
    pd.testing.assert_frame_equal(auctions[plain.columns], plain)


@pytest.mark.parametrize(("increment", "fee"), [("15", "75"), ("15.0", "75.0"), ("0.15", "0.75")])
def test_the_raw_export_reads_alike_in_cents_and_in_dollars(file, increment, fee):
    path = file(
        RAW,
        f"kettle,Kettle,89.99,4.35,4.35,{increment},{fee},ann,3,10:17 PDT 02-01-2009,0,0",
        f"laptop,Laptop,999,150.15,0,{increment},{fee},bob,9,23:05 PST 03-01-2009,0,1",
        f"red-camera-,-,300,45,19.99,{increment},{fee},eve,7,00:00 PDT 04-01-2009,1,0",
    )
    expected = {
        "product": ["Kettle", "Laptop", "red camera"],
        "retail_price": [89.99, 999, 300],
        "bid_fee": 0.75,
        "bid_increment": [0.15, 0, 0],
        "fixed_price": [0, 0, 19.99],
        "duration": [29, 1001, 300],
        "finished": True,
        "date": pd.to_datetime(["2009-02-01 17:17", "2009-03-02 07:05", "2009-04-01 07:00"]),
        "utc_offset": [-7.0, -8, -7],
    }
    auctions = read_auctions(path)
    pd.testing.assert_frame_equal(auctions, pd.DataFrame(expected))
    pd.testing.assert_frame_equal(check_auctions(auctions), auctions)
    pd.testing.assert_frame_equal(read_listings(path).iloc[:, :5], auctions.iloc[:, :5])


@given(
    bids=st.lists(st.integers(1, 50_000), min_size=1, max_size=5),
    increment=st.sampled_from([1, 2, 6, 12, 15, 24]),
    fee=st.sampled_from([1, 50, 60, 75, 100, 200]),
    scale=st.sampled_from([1, 100]),
)
def test_durations_follow_exactly_from_prices_in_either_unit(file, bids, increment, fee, scale):
    rows = [f"Mug,499.99,{fee / scale},{increment / scale},{count * increment / 100}" for count in bids]
    path = file("desc,retail,bidfee,bidincrement,finalprice", *rows)
    mostly_hundreds = 2 * sum(count % 100 == 0 for count in bids) >= len(bids)
    options = {"fee_unit": "cents", "increment_unit": "cents"} if scale == 1 and (fee == 1 or mostly_hundreds) else {}
    auctions = read_auctions(path, **options)
    assert auctions["duration"].tolist() == bids
    assert set(zip(auctions["bid_fee"], auctions["bid_increment"], strict=True)) == {(fee / 100, increment / 100)}


@pytest.mark.parametrize(
    ("header", "row", "options", "expected"),
    [
        (HISTORY, "Mug,100,1,0.01,5", {}, (100, 1, 0.01)),
        (HISTORY, "Mug,100,2,1,5", {}, (100, 2, 1)),
        (HISTORY, "Mug,100,1,0,5", {}, (100, 1, 0)),
        (PRICED, "Mug,100,1,1,5", {}, (100, 1, 1)),
        (PRICED, "Mug,100,0.75,1,0.05", {}, (100, 0.75, 0.01)),
        (HISTORY, "Car,9000,$20,$10,5", {}, (9000, 20, 10)),
        (HISTORY, "Car,9000,20,10,5", {"fee_unit": "dollars"}, (9000, 20, 10)),
        (HISTORY, "Mug,100,60,12,5", {"fee_unit": "cents"}, (100, 0.6, 0.12)),
        (HISTORY, "Mug,$100,60¢,12¢,5", {"fee_unit": "cents"}, (100, 0.6, 0.12)),
        (PRICED, "Mug,9999,60,12,60", {"price_unit": "cents"}, (99.99, 0.6, 0.12)),
        ("Item,Retail ($),Fee (cents),increment_cents,Bids", "Mug,100,5,1,5", {}, (100, 0.05, 0.01)),
        ("desc,retail,bidfee,bidincrement,bids", "Mug,30,60,12,5", {}, (30, 0.6, 0.12)),
        (HISTORY, "Mug,10,6,5,5", {}, (10, 6, 5)),
    ],
)
def test_units_of_money(file, header, row, options, expected):
    auction = read_auctions(file(header, row), **options).iloc[0]
    assert tuple(auction[["retail_price", "bid_fee", "bid_increment", "duration"]]) == (*expected, 5)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([HISTORY, "TV,999,60,12,5"], {}, "row 2: bid_fee 60 could be dollars or cents.*\nSet reading.fee_unit"),
        ([HISTORY, "TV,999,75,0.15,5"], {}, "reading.fee_unit"),
        ([HISTORY, "TV,999,0.75,15,5"], {}, "reading.increment_unit"),
        ([PRICED, "TV,999,1,1,0.37"], {}, "reading.fee_unit"),
        ([PRICED, "TV,9999,60,12,1812"], {}, "reading.price_unit"),
        ([PRICED, "TV,9999,60,12,1812"], {"fee_unit": "cents"}, "may be cents too"),
        ([PRICED, "TV,999,60,12,18.12"], {"fee_unit": "dollars", "increment_unit": "dollars"}, "only as cents"),
        ([HISTORY, "TV,999,0.6,0.12,5"], {"fee_unit": "cents"}, "looks like dollars"),
        ([HISTORY, "TV,999.99,60,12,5"], {"price_unit": "cents"}, "looks like dollars"),
        ([HISTORY, *["TV,999,0.6,0.12,5"] * 2, "TV,999,60,12,5"], {}, "row 4: bid_fee looks like cents among"),
        ([PRICED, *["TV,999,60,12,1.2"] * 2, "TV,999,0.6,0.12,1.2"], {}, "row 4: bid_fee looks like dollars among"),
        ([f"{HISTORY},Fixed Price", "TV,999,0.6,0.12,5,1"], {}, "reading.columns.is_fixed_price"),
        ([f"{HISTORY},Fixed Price", "TV,999,0.6,0.12,5,yes"], {}, "reading.columns.is_fixed_price"),
        ([f"{HISTORY},bids", "TV,999,0.6,0.12,3600,5"], {}, "duration could be 'duration' or 'bids'"),
        ([f"{PRICED},price", "TV,999,0.6,0.12,1.2,899"], {}, "price and final_price differ"),
        ([f"{PRICED},is_fixed_price", "TV,999,0.6,0.12,12,1"], {}, "row 2: duration is missing"),
        ([PRICED, "TV,999,0.6,0,12"], {}, "row 2: duration is missing"),
        ([RULES, "TV,999,0.6,0.12"], {}, r"no column for duration \(or final_price"),
        ([HISTORY], {}, "has a header but no rows"),
        ([HISTORY, "TV,999,0.6,0.12,-1"], {"set_aside": True}, "No other row is left"),
        ([HISTORY], {"columns": {"Bids": "duration"}}, "'Bids' is not one of product"),
        ([HISTORY], {"setaside": True}, "setaside.*\nThe options are"),
        ([HISTORY], {"encoding": "klingon"}, "'klingon' is not an encoding"),
    ],
)
def test_what_cannot_be_told_is_asked(file, lines, options, message):
    with pytest.raises(InputError, match=message):
        read_auctions(file(*lines), **options)


IMPOSSIBLE = {
    "Mug,20,-0.5,0.1,5,": "bid_fee is zero or negative: -0.5",
    "Mug,20,0,0.1,5,": "bid_fee is zero or negative: 0",
    "Mug,20,20,0.1,5,": "bid_fee is at or above retail_price: 20",
    "Mug,0.8,0.5,0,5,0.3": "bid_fee is at or above retail_price less fixed_price: 0.5",
    "Mug,0,0.5,0.1,5,": "retail_price is zero or negative: 0",
    "Mug,2e9,0.5,0.1,5,": "retail_price is above the limit of 1,000,000,000: 2000000000",
    "Mug,20,0.5,-0.1,5,": "bid_increment is negative: -0.1",
    "Mug,20,0.5,,5,": "bid_increment is missing",
    "Mug,20,0.5,0.1,-1,": "duration is negative: -1",
    "Mug,20,0.5,0.1,2.5,": "duration is not a whole number: '2.5'",
    "Mug,20,0.5,0.1,1e9,": "duration is above the limit of 10,000,000 bids: 1000000000",
    "Mug,20,0.5,0.1,,": "duration is missing",
    "Mug,20,0.5,0.1,5,-1": "fixed_price is negative: -1",
    ",20,0.5,0.1,5,": "product is missing",
    "Total,200,5,1,50,": "looks like a row of totals, not an auction: 'Total'",
    "Mug, big,20,0.5,0.1,5,": "has more cells than the header's 7 (quote cells that hold the separator)",
}


def test_impossible_rows_are_named_together_or_set_aside(file):
    path = file(f"{HISTORY},fixed_price,winner", *(f"{row},Ann" for row in [*IMPOSSIBLE, "Pen,20,0.5,0.1,5,"]))
    with pytest.raises(InputError, match=r"reading\.set_aside") as error:
        read_auctions(path)
    reasons = list(enumerate(IMPOSSIBLE.values(), 2))
    assert str(error.value).splitlines()[1:-1] == [f"  row {row}: {reason}" for row, reason in reasons]

    auctions, set_aside = read_history(path, Reading(set_aside=True))
    assert auctions["product"].to_dict() == {0: "Pen"}
    assert set_aside.to_dict("records") == [{"file": str(path), "row": row, "reason": why} for row, why in reasons]


def test_a_clean_history_sets_nothing_aside(file):
    set_aside = read_history(file(HISTORY, "Mug,20,0.5,0.1,5"), Reading())[1]
    assert set_aside.dtypes.astype(str).to_dict() == {"file": "str", "row": "int64", "reason": "str"}
    assert set_aside.empty


def test_prices_fill_in_for_durations_and_disagreements_are_reported(file, caplog):
    path = file(f"{HISTORY},final_price", "A,20,0.5,0.01,,0.29", "B,20,0.5,0.15,,10", "C,20,0.5,0.1,7,5")
    assert read_auctions(path)["duration"].tolist() == [29, 67, 7]
    assert "row 3 (1 in all): price over increment is not whole" in caplog.text
    assert "row 4 (1 in all): the duration is not the price over the increment" in caplog.text


@pytest.mark.parametrize(
    ("header", "cells", "options", "finished"),
    [
        ("Finished", ["yes", "no"], {}, [True, False]),
        ("Censored", ["0", "1"], {}, [True, False]),
        ("Ended", ["TRUE", "FALSE"], {}, [True, False]),
        ("Ended", ["2024-01-01", "2024-01-02"], {}, [True, True]),
        ("Finished", ["matt", "gloss"], {"columns": {"finished": None}}, [True, True]),
    ],
)
def test_auctions_that_are_still_running(file, header, cells, options, finished):
    path = file(f"{HISTORY},{header}", *(f"Mug,20,0.5,0.1,5,{cell}" for cell in cells))
    assert read_auctions(path, **options)["finished"].tolist() == finished


def test_listings_have_defaults_and_ignore_what_is_meant_for_the_history(file):
    path = file("Product,Price,Fee,Increment,Cost,Bids so far,Final price", "Mug,20,1,0.1,8,3,?", "Pen,5,1,0.1,,,")
    listings = read_listings(path, Reading(columns={"product": "Artikel", "duration": "Gebote"}))
    assert list(listings) == [*RULES.split(","), "fixed_price", "cost", "bids_so_far", "Final price"]
    assert listings.iloc[:, :7].to_numpy().tolist() == [["Mug", 20, 1, 0.1, 0, 8, 3], ["Pen", 5, 1, 0.1, 0, 5, 0]]
    with pytest.raises(InputError, match="no column for cost"):
        read_listings(path, Reading(columns={"cost": "Cots"}))


def test_listings_can_have_options_of_their_own(file):
    path = file("Ware,retail,fee,increment", "Mug,20,0.6,0.12")
    own = {"fee_unit": "dollars", "columns": {"product": "Ware"}}
    assert read_listings(path, Reading(fee_unit="cents", listings=own))["bid_fee"].tolist() == [0.6]


def test_listings_are_never_set_aside(file):
    path = file(f"{RULES},bids_so_far", "Mug,20,0.5,0.1,0", "Pen,20,0.5,0.1,-1")
    with pytest.raises(InputError, match="row 3: bids_so_far is negative"):
        read_listings(path, Reading(set_aside=True))
