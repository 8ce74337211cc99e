"""Ids, sites, covariates, constants, order, and the user's own columns."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.auctions.reader import (
    NamedTable,
    Reading,
    check_auctions,
    check_listings,
    read_auctions,
    read_export,
    read_history,
    read_listings,
    read_listings_file,
)
from adapt_kedro.auctions.records import local_times
from adapt_kedro.errors import InputError

CASES = Path(__file__).parents[1] / "cases"
RULES = "product,retail_price,bid_fee,bid_increment"
MUG = "Mug,20,0.5,0.1"


def table(headers, *cells, first=f"{RULES},bids", row=f"{MUG},5"):
    return NamedTable("export.csv", "\n".join([f"{first},{headers}", *(f"{row},{cell}" for cell in cells)]).encode())


def listings(headers, *cells):
    return table(headers, *cells, first=RULES, row=MUG)


def test_ids_and_sites_stay_as_typed():
    auctions = read_auctions(table("Auction ID,Site", "007,NA", "7,2024", "NULL,", ",x"))
    assert auctions["auction_id"].tolist() == ["007", "7", "", ""]
    assert auctions["site"].tolist() == ["NA", "2024", "", "x"]
    pd.testing.assert_frame_equal(check_auctions(auctions), auctions)
    assert check_auctions(auctions.assign(auction_id=[1, 2, None, 4]))["auction_id"].tolist() == ["1", "2", "", "4"]


def test_an_id_that_a_spreadsheet_rounded_is_not_believed():
    with pytest.raises(InputError, match="row 2: auction_id has lost digits"):
        read_auctions(table("auction_id", "1.23457E+15"))


def test_other_columns_of_a_history_are_dropped_and_named(caplog):
    caplog.set_level("INFO")
    export = read_export(table("id,SKU,product_id,listing id,sequence,winner", "1,2,3,4,5,Ann"), Reading())
    assert list(export.auctions) == [*RULES.split(","), "fixed_price", "duration", "finished"]
    assert export.unused == ["id", "SKU", "product_id", "listing id", "sequence", "winner"]
    assert "did not use 'id', 'SKU'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10", "", "n/a", '"1,5"'], [10, np.nan, np.nan, 1.5]),
        (["10", "long", ""], ["10", "long", np.nan]),
        (["none", "none"], ["none", "none"]),
        (["TRUE", "false"], ["True", "False"]),
        (["", ""], [np.nan, np.nan]),
    ],
)
def test_a_covariate_is_numbers_or_text(cells, expected):
    auctions = read_auctions(table("TIMER", *cells), covariates=["Timer"])
    pd.testing.assert_series_equal(auctions["Timer"], pd.Series(expected, name="Timer"))
    pd.testing.assert_frame_equal(check_auctions(auctions, covariates=["Timer"]), auctions)
    as_typed = read_listings(listings("TIMER", *cells))
    pd.testing.assert_series_equal(check_listings(as_typed, covariates=["Timer"])["Timer"], auctions["Timer"])


def test_categories_and_booleans_are_text_however_often_they_are_checked():
    frame = read_auctions(table("x", "", "")).assign(size=pd.Categorical([10, None]), new=[True, False])
    once = check_auctions(frame, covariates=["size", "new"])
    assert once[["size", "new"]].iloc[0].tolist() == ["10", "True"]
    assert once["size"].isna().tolist() == [False, True]
    pd.testing.assert_frame_equal(check_auctions(once, covariates=["size", "new"]), once)


def test_listings_take_a_covariates_kind_from_the_history_and_may_lack_it():
    frame = read_listings(listings("size,timer", "007,n/a"))
    checked = check_listings(frame, covariates={"size": "text", "timer": "number", "shipping": "number"})
    assert (checked["size"][0], checked["timer"].isna()[0], "shipping" in checked) == ("007", True, False)
    with pytest.raises(InputError, match="row 0: timer is not a number: 'long'"):
        check_listings(frame.assign(timer="long"), covariates={"timer": "number"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": ["timer"]}, "no column for timer"),
        ({"covariates": ["Bids"]}, "it is an outcome"),
        ({"covariates": ["Closing price"]}, "it is an outcome"),
        ({"covariates": ["clicks"], "columns": {"duration": "Clicks"}}, "it is an outcome"),
        ({"covariates": ["Retail"]}, "read as retail_price already"),
        ({"constants": {"bid_fee": 1}}, "has bid_fee in its column 'bid_fee', and a constant gives it too"),
        ({"constants": {"bidfe": 1}}, "'bidfe' is not one of"),
        ({"constants": {"auction_id": 1}}, "tells auctions apart"),
        ({"constants": {"fixed_price": "cheap"}}, "The constant fixed_price is not a number: 'cheap'"),
    ],
)
def test_options_that_cannot_be_meant(options, message):
    with pytest.raises(InputError, match=message):
        read_auctions(table("Clicks", "3"), **options)


def test_constants_give_what_the_file_lacks():
    constants = {"bid_fee": "0.60", "bid_increment": 0.02, "site": 2024, "timer": "10", "date": "2024-01-31"}
    reading = Reading(constants=constants, covariates=["timer"], decimal="point")
    with pytest.raises(InputError, match=r"reading\.constants\.bid_fee"):
        read_auctions(CASES / "no_rule_columns.csv")
    auctions = read_history(CASES / "no_rule_columns.csv", reading)[0]
    assert auctions[list(constants)].drop_duplicates().to_numpy().tolist() == [
        [0.6, 0.02, "2024", 10, pd.Timestamp("2024-01-31")]
    ]
    read = read_listings(listings("timer", "20"), reading)
    assert read[["bid_fee", "site", "timer"]].to_numpy().tolist() == [[0.5, "2024", 20]]
    assert "date" not in read
    with pytest.raises(InputError, match="a constant gives it too"):
        read_listings(listings("timer", "20"), constants={"bid_fee": 1})


def test_a_constant_has_no_say_in_the_decimal_mark():
    file = NamedTable("export.csv", b"product;retail;increment;bids\nCar;1.500;0,01;5")
    assert read_auctions(file, constants={"bid_fee": "0.13"})["retail_price"].tolist() == [1500]


def test_row_order_can_be_time():
    auctions = read_auctions(table("x", 1, 2, 3), order="newest_first")
    assert auctions["sequence"].tolist() == [2, 1, 0]
    pd.testing.assert_frame_equal(check_auctions(auctions), auctions)
    assert "sequence" not in check_auctions(auctions.rename(columns=str.title))


def test_bytes_and_frames_read_as_the_file_does():
    path = CASES / "history.csv"
    for source in (NamedTable("s3://b/h.csv", gzip.compress(path.read_bytes())), pd.read_csv(path)):
        pd.testing.assert_frame_equal(read_auctions(source), read_auctions(path))
    query = pd.DataFrame({"Ware": "Mug", "retail": 20, "fee": [60, -1], "increment": 12, "bids": 5})
    reading = Reading(columns={"product": "Ware"}, fee_unit="cents", set_aside=True)
    auctions, set_aside = read_history(NamedTable("query", query), reading)
    assert (auctions["bid_fee"].tolist(), set_aside[["file", "row"]].to_numpy().tolist()) == ([0.6], [["query", 1]])


def test_listings_come_back_as_they_went_in():
    read = read_listings(CASES / "listings.csv")
    assert (read["SKU"][0], read["quantity"].sum(), list(read)[-2:]) == ("00417", 54, ["quantity", "SKU"])
    indexed = read.set_axis(["b", "b", "a", "c"])
    pd.testing.assert_frame_equal(check_listings(indexed), indexed)


def test_a_clash_of_headers_loses_nothing():
    file = listings("cost,Ours,Note,Note,,Qty,date", "high,8,a,b,c,3,soon")
    read = read_listings(file, columns={"cost": "Ours", "quantity": None})
    own = {"cost (yours)": "high", "Note": "a", "Note (yours)": "b", "column 9": "c", "Qty (yours)": "3"}
    assert read.iloc[0, 5:].to_dict() == {"cost": 8, "bids_so_far": 0, **own, "date (yours)": "soon"}
    pd.testing.assert_frame_equal(check_listings(read), read)


@pytest.mark.parametrize(("cell", "message"), [("-1", "is negative"), ("1.5", "is not a whole number")])
def test_quantities_are_counts(cell, message):
    assert read_listings(listings("Qty", "", "0", "3"))["quantity"].tolist() == [1, 0, 3]
    with pytest.raises(InputError, match=f"row 2: quantity {message}"):
        read_listings(listings("Qty", cell))


def test_an_impossibly_long_auction_is_named_and_kept(caplog):
    export = read_export(CASES / "outlier.csv", Reading())
    assert (export.too_long["row"].tolist(), export.auctions["duration"][0]) == ([2], 1_000_000)
    read_auctions(CASES / "outlier.csv")
    assert "outlier.csv has 1 impossibly long auction" in caplog.text
    assert "row 2: 1,000,000 bids" in caplog.text
    assert read_export(CASES / "heavy_tail.csv", Reading()).too_long.empty


@pytest.mark.parametrize("site", ["swoopo", "bidoo"])
def test_no_real_auction_is_called_impossible(shared, site):
    assert read_export(shared / site / "auctions.csv.gz", Reading()).too_long.empty


def test_a_live_export_is_live_as_a_file_and_as_a_frame():
    for read in (read_listings(CASES / "live.csv"), check_listings(pd.read_csv(CASES / "live.csv"))):
        assert read["bids_so_far"].tolist() == [310, 12]
        pd.testing.assert_frame_equal(check_listings(read), read)


@pytest.mark.parametrize(
    ("headers", "cells", "options", "so_far"),
    [
        ("Bids,Finished", ["31,no", "12,yes"], {}, [31]),
        ("Bids,Status", ["31,Live", ",Upcoming"], {}, [31, 0]),
        ("Bids,Time left", ["31,00:00:09", "12,00:00:00"], {}, [31]),
        ("Bids,Current price", ["31,3.10", "0,0"], {}, [31, 0]),
        ("Clicks,Live", ["31,x", "12,"], {"columns": {"duration": "Clicks"}}, [31]),
        ("Bids,Running", ["31,yes"], {"columns": {"bids_so_far": None}}, [0]),
        ("Bids,Running", ['"1,200",yes'], {}, [1200]),
        ("Bids,Final price", ["31,3.10"], {}, [0]),
        ("Status,Current price", ["active,18.99"], {}, [0]),
    ],
)
def test_only_running_auctions_start_from_their_bids(headers, cells, options, so_far):
    assert read_listings(listings(headers, *cells), **options)["bids_so_far"].tolist() == so_far


@pytest.mark.parametrize(
    ("headers", "cell"),
    [
        ("Running", "yes"),
        ("Clicks,Running", "3,yes"),
        ("Bids,Live", "many,1"),
        ("Current bid", "3"),
        ("Clicks,Time left", "3,0:09"),
        ("Status", "running"),
    ],
)
def test_a_running_auction_without_its_bids_is_asked_about(headers, cell):
    with pytest.raises(InputError, match=r"row 2: is running.*reading\.listings\.columns\.bids_so_far"):
        read_listings(listings(headers, cell))


def test_a_history_in_memory_is_forecast_from_its_start():
    assert not check_listings(read_auctions(CASES / "history.csv"))["bids_so_far"].any()


def test_a_status_says_which_auctions_of_a_history_still_run():
    read = read_auctions(table("Status", "Ended", "Live", "VOID", "upcoming", ""))
    assert read["finished"].tolist() == [True, False, False, True]
    assert read["cancelled"].tolist() == [False, False, True, False]
    assert len(check_auctions(read)) == 3
    assert not read_auctions(table("Status", "live"))["finished"].any()


@pytest.mark.parametrize("word", ["on hold", "active"])
def test_a_status_that_is_not_clear_is_a_question(word):
    with pytest.raises(InputError, match=f"row 2 .* what does the status '{word}' mean"):
        read_auctions(table("Status", word), set_aside=True)
    assert not read_auctions(table("Status", word), statuses={word.upper(): "running"})["finished"].any()
    assert read_auctions(table("Status", word), columns={"status": None})["finished"].all()


def test_closed_rows_of_a_live_export_are_no_future_auctions():
    cells = ["31,live", "500,ended", "7,cancelled", ",upcoming"]
    for header in ("Bids", "Current bids"):
        read = read_listings_file(listings(f"{header},Status", *cells))
        assert (read.closed, read.listings["bids_so_far"].to_dict()) == (2, {0: 31, 3: 0})
    frame = pd.read_csv(io.BytesIO(listings("Bids,Status", *cells).content))
    assert check_listings(frame)["quantity"].tolist() == [1, 0, 0, 1]
    assert len(read_listings(listings("Bids,Status", "31,ended", "12,sold"))) == 2
    with pytest.raises(InputError, match="what does the status 'frozen' mean"):
        read_listings(listings("Bids,Status", "31,live", "12,frozen"))


def test_a_column_that_looks_like_a_cost_is_read_or_named():
    assert read_listings(listings("Supplier cost", "7"))["cost"].tolist() == [7]
    assert read_listings_file(listings("Net cost ex VAT,Colour", "7,red")).cost_headers == ["Net cost ex VAT"]
    assert not read_listings_file(listings("Cost,Shipping cost", "7,2")).cost_headers


def test_income_per_bid_is_a_column_or_a_constant_in_either_unit():
    assert read_auctions(table("Income per bid", "0.4", "40¢"))["income_per_bid"].tolist() == [0.4, 0.4]
    in_cents = NamedTable("cents.csv", b"product,retail,fee,increment,bids\nMug,200,60,2,5")
    for income in (0.4, 40):
        read = read_auctions(in_cents, fee_unit="cents", constants={"income_per_bid": income})
        assert read["income_per_bid"].tolist() == [0.4]
    with pytest.raises(InputError, match="income_per_bid is far above bid_fee"):
        read_listings(listings("Income per bid", "40"))


def test_a_time_with_a_zone_is_an_instant_and_keeps_its_own_clock():
    berlin, utc = (read_auctions(CASES / "books" / name) for name in ("berlin.csv", "utc.csv"))
    assert berlin["date"].equals(utc["date"])
    assert (
        local_times(check_auctions(berlin))
        .dt.floor("min")
        .equals(read_auctions(CASES / "books/no_seconds.csv")["date"])
    )


def test_whole_numbers_with_gaps_stay_exact_and_odd_columns_do_no_harm():
    ids = ["1234567890123456789", "1234567890123456790", "", "7"]
    assert read_auctions(CASES / "books/long_ids.parquet")["auction_id"].tolist() == ids
    own = read_listings(CASES / "books/long_ids.parquet")
    assert own["auction_id"].astype("str").fillna("").tolist() == ids
    assert own.loc[1, ["tags", "photo"]].tolist() == ['["a", "b"]', "ffd8"]
    queried = pd.read_csv(CASES / "books/listings.csv")[:2].assign(EAN=[4006381333931, None])
    assert read_listings(queried)["EAN"].astype("str").fillna("").tolist() == ["4006381333931", ""]
    with pytest.raises(InputError, match="auction_id has lost digits"):
        check_auctions(pd.read_parquet(CASES / "books/long_ids.parquet"))


def test_merged_cells_narrow_spaces_and_markup_in_a_header():
    assert read_auctions(CASES / "merged_cells.xlsx")["fixed_price"].tolist() == [49, 49]
    dates = read_auctions(CASES / "narrow_space_times.csv")["date"]
    assert dates.tolist() == [pd.Timestamp("2024-01-31 10:00"), pd.Timestamp("2024-02-01 21:15")]
    assert read_listings(CASES / "markup_header.csv")["product"].tolist() == ["Garden chair"]


def test_dates_never_vanish_in_silence(caplog):
    assert "date" not in read_auctions(table("End time", "yesterday"))
    assert "'End time' was not read as date: 'yesterday' is not a date" in caplog.text


def test_slips_in_categories_are_pointed_out(caplog):
    read_auctions(table("timer", "10", "15", "1O"), covariates=["timer"])
    assert "row 4: timer is '1O', so the whole column was read as categories" in caplog.text
    kept = read_auctions(table("timer", "10", "#N/A"), covariates=["timer"], set_aside=True)
    assert kept["timer"].tolist() == [10]


def test_bids_that_nothing_marks_as_live_are_pointed_out(caplog):
    assert not read_listings(listings("Bids", "310"))["bids_so_far"].any()
    assert "If 'Bids' holds the bids of live auctions" in caplog.text


@given(
    cells=st.lists(st.text('019.,e=-/"\n电 ', max_size=6).map("0{}".format), min_size=1, max_size=3),
    header=st.sampled_from(["SKU", "price", "Final price", "item", "Fee", "status", "sequence", "data"]),
)
def test_any_own_column_comes_back_as_typed_and_changes_nothing_else(cells, header):
    plain = read_listings(listings("x", *[""] * len(cells))).drop(columns="x")
    quoted = ['"{}"'.format(cell.replace('"', '""')) for cell in cells]
    read = read_listings(listings(header, *quoted))
    pd.testing.assert_frame_equal(read, plain.assign(**{header: cells}))
    pd.testing.assert_frame_equal(check_listings(read), read)
