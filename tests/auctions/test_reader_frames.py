import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.auctions.reader import check_auctions, check_listings
from adapt_kedro.errors import InputError


def history(**changes):
    columns = {
        "product": [" Mug ", "Car"],
        "retail_price": [20, 9000],
        "bid_fee": [0.5, 60],
        "bid_increment": [0.1, 12],
    }
    return pd.DataFrame(columns | {"duration": [5.0, 7.0], "winner": "Ann"} | changes).set_axis(["b", "b"])


def test_a_frame_is_made_canonical_and_its_amounts_are_dollars():
    expected = {
        "product": ["Mug", "Car"],
        "retail_price": [20.0, 9000.0],
        "bid_fee": [0.5, 60],
        "bid_increment": [0.1, 0],
        "fixed_price": [0.0, 99.0],
        "duration": [5, 7],
        "finished": True,
    }
    checked = check_auctions(history(fixed_price=[None, 99]))
    pd.testing.assert_frame_equal(checked, pd.DataFrame(expected), check_index_type=True)


@pytest.mark.parametrize("check", [check_auctions, check_listings])
@given(names=st.lists(st.text().map("x{}".format), min_size=2, max_size=2), fixed=st.floats(0, 19))
def test_checking_twice_changes_nothing_and_the_input_is_left_alone(check, names, fixed):
    frame = history(product=names, fixed_price=fixed, date=pd.to_datetime(["2024-01-01", None], utc=True))
    before = frame.copy(deep=True)
    once = check(frame)
    pd.testing.assert_frame_equal(check(once), once)
    once.iloc[0] = once.iloc[1]
    pd.testing.assert_frame_equal(frame, before)
    twice = check(once)
    kept = twice.copy(deep=True)
    once.iloc[1, :5] = ["Pen", 3.0, 2.0, 1.0, 0.5]
    pd.testing.assert_frame_equal(twice, kept)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("str"),
        lambda frame: frame.astype("category"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_dtypes_do_not_matter(convert):
    frame = history(finished=[True, False], date=pd.to_datetime(["2024-01-01", "2024-02-01"]))
    pd.testing.assert_frame_equal(check_auctions(convert(frame)), check_auctions(frame))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"product": ["Mug", None]}, "row 1: product is missing"),
        ({"retail_price": [np.inf, 9000]}, "row 0: retail_price is not finite"),
        ({"bid_fee": [np.nan, 1]}, "row 0: bid_fee is missing"),
        ({"duration": [1, 2.5]}, "row 1: duration is not a whole number: 2.5"),
        ({"duration": [True, True]}, "duration is not a number"),
        ({"finished": [True, None]}, "row 1: finished is missing"),
    ],
)
def test_impossible_rows_are_named_by_position(changes, message):
    with pytest.raises(InputError, match=f"(?s)^new auctions has .*{message}"):
        check_auctions(history(**changes), source="new auctions")


def test_listings_may_be_a_history_or_empty():
    listings = check_listings(history(duration=-1))
    assert listings[["cost", "bids_so_far"]].to_numpy().tolist() == [[20, 0], [9000, 0]]
    for empty in (history().iloc[:0], pd.DataFrame(columns=listings.columns), pd.DataFrame()):
        assert check_listings(empty).empty
        assert check_listings(empty).dtypes[:7].equals(listings.dtypes[:7])


def test_a_raw_export_loaded_with_pandas_does_not_pass_for_dollars():
    raw = pd.DataFrame({"desc": ["TV"], "retail": 999, "bidfee": 60, "bidincrement": 12, "price": 18.12})
    with pytest.raises(InputError, match="looks like cents"):
        check_auctions(raw)


def test_what_is_not_a_table_is_named():
    with pytest.raises(InputError, match="must be a pandas DataFrame, not str"):
        check_listings("listings.csv")
    with pytest.raises(InputError, match="no column for bid_fee"):
        check_listings(history().drop(columns="bid_fee"))
