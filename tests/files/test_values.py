from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.errors import InputError
from adapt_kedro.files import Column, Layout, read_frame


@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    marks=st.sampled_from([".", ".,", ".'", ",", ",.", ", ", ",\u00a0", ",\u202f"]),
    form=st.sampled_from(["{}", " {} ", "${}", "$ {}", "{} €", "{}€", "USD {}", "{}\u00a0EUR"]),
)
def test_an_amount_reads_the_same_however_it_is_written(read_column, cents, marks, form):
    style = str.maketrans({".": marks[0], ",": marks[1:]})
    cells = [form.format(f"{Decimal(amount) / 100:,.2f}".translate(style)) for amount in cents]
    assert read_column("number", cells) == [amount / 100 for amount in cents]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.234", "0.5"], {}, [1.234, 0.5]),
        (["1.234", "0,5"], {}, [1234, 0.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["１２４９．９９"], {}, [1249.99]),
        (["0.125"], {}, [0.125]),
        (["1.020,- €", "20,-"], {}, [1020, 20]),
        (["1.234"], {"decimal": "comma"}, [1234]),
        (["1.234"], {"decimal": "."}, [1.234]),
        (["1.5E+3", "+2", ".5", "−3", "-$4"], {}, [1500, 2, 0.5, -3, -4]),
        (["75¢", "12 cents", "$1"], {}, [0.75, 0.12, 1]),
    ],
)
def test_numbers(read_column, cells, options, expected):
    assert read_column("number", cells, **options) == expected


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("number", ["7", "1.234"], r"row 3: value '1.234' could be 1.234 or 1234. Set reading.decimal"),
        ("number", ["0.5", "0.6", "0,7"], "row 4: value is not a number with a decimal point"),
        ("number", ["$1", "$2", "3 €"], "row 4: value is in another currency"),
        *[("number", [cell], "is not a number") for cell in ["5k", "5%", "1,2,3", "about 5", "1 2", "#N/A", "--1"]],
        ("number", ["1e999"], "is not finite"),
        ("number", ["1", "n/a"], "row 3: value is missing"),
        ("whole", ["2.5"], "is not a whole number"),
        ("whole", ["1e30"], "is too large"),
        ("whole", ["$15"], "is an amount of money"),
        ("flag", ["maybe"], "is neither yes nor no: 'maybe'"),
        ("text", ["x" * 2001], "is longer than 2,000 characters"),
        ("text", ["#REF!"], "is a spreadsheet error"),
        ("date", ["03/03/2024", "01/02/2024"], "row 3: .* 01 February or 02 January. Set reading.day_first"),
        ("date", ["13/02/2024", "14/02/2024", "02/15/2024"], "row 4: value is not a date with the day first"),
        *[
            ("date", [cell], "is not a date")
            for cell in ["2024-02-30", "soon", "today", "Today", "12", "2024-01-01 25:00"]
        ],
    ],
)
def test_cells_that_are_refused(read_column, kind, cells, message):
    with pytest.raises(InputError, match=message):
        read_column(kind, cells)


@given(
    moments=st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=4),
    day=st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %b %Y"]),
    clock=st.sampled_from(
        [" %H:%M", "T%H:%M:00Z", " %I:%M %p", " %H:%M:00+02:00", " %H:%M CEST", ", %I:%M:00\u202f%p"]
    ),
)
def test_a_moment_reads_the_same_however_it_is_written(read_column, moments, day, clock):
    ahead = pd.Timedelta(hours=2 * clock.endswith(("+02:00", "CEST")))
    expected = [moment.replace(second=0, microsecond=0) - ahead for moment in moments]
    assert read_column("date", [moment.strftime(day + clock) for moment in moments]) == expected


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["01/02/2024", "02/13/2024"], {}, "2024-01-02"),
        (["01/02/24"], {"day_first": True}, "2024-02-01"),
        (["01/02/24"], {"day_first": False}, "2024-01-02"),
        (["10:17 PDT 10-04-2009"], {}, "2009-10-04 17:17"),
        (["45323.5"], {}, "2024-02-01 12:00"),
        (["20240201"], {}, "2024-02-01"),
        (["1706745600"], {}, "2024-02-01"),
        (["\u200e2/\u200e13/\u200e2024\u00a09:15 p.m."], {}, "2024-02-13 21:15"),
        (["2024年2月1日 09:15"], {}, "2024-02-01 09:15"),
        (["1 Sept 2024"], {}, "2024-09-01"),
        (["February 1st, 2024"], {}, "2024-02-01"),
    ],
)
def test_dates(read_column, cells, options, first):
    assert read_column("date", cells, **options)[0] == pd.Timestamp(first)


def test_flags_and_empty_cells(read_column):
    assert read_column("flag", ["\u200bTRUE", "no", "1", "0.0", "Ja"]) == [True, False, True, False, True]
    np.testing.assert_array_equal(read_column("flag", ["1", "", "0"], may_be_empty=True), [1, np.nan, 0])
    np.testing.assert_array_equal(read_column("whole", ["12.0", "NA"], may_be_empty=True), [12, np.nan])


def test_names_that_look_alike_are_alike_and_none_is_taken_for_a_gap(read_column):
    assert read_column("text", ["Cafe\u0301 Mug", " Café\u00a0Mug\0", "\u200bCafé Mug"]) == ["Café Mug"] * 3
    assert read_column("text", ["NA", "null", "007"]) == ["NA", "null", "007"]


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([1.234, 2], dtype="float32"),
        pd.Series([1.234, 2], dtype="Float64"),
        pd.Series([1.234, 2], dtype="category"),
        pd.Series([1.234, "2,0"], dtype=object),
        pd.Series([Decimal("1.234"), Decimal(2)]),
        pd.Series([Decimal("1.234"), Decimal(2)], dtype=pd.ArrowDtype(pa.decimal128(6, 3))),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_stored_numbers_are_exact_and_never_ambiguous(cells):
    table = read_frame(pd.DataFrame({"value": cells}), Layout([Column("value", "number")]), "frame")
    assert table.checked()["value"].tolist() == [1.234, 2]
