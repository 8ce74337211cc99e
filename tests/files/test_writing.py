import csv
import io
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from adapt_kedro.errors import InputError
from adapt_kedro.files import write_csv, write_xlsx, writing, xlsx_bytes


def written(table, path):
    write_csv(table, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path, dtype):
    names = ["=SUM(A1)", "+1", "-1+1", "@cmd", " =1", "\t=1"]
    table = pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "profit": -1.5}).set_axis([0] * 6)
    before = table.copy()
    header, *rows = written(table, tmp_path / "new" / "out.csv")
    assert header == ["'=name", "profit"]
    assert [row[0][0] + row[1] for row in rows] == ["'-1.5"] * 6
    assert rows[0][0] == "'=SUM(A1)"
    pd.testing.assert_frame_equal(table, before)


def test_ordinary_names_are_unchanged_and_marked_as_unicode(tmp_path):
    names = ["Café 电视", 'TV, 40" - wide', "<script>", None]
    rows = written(pd.DataFrame({"name": names, "n": 1}), tmp_path / "out.csv")
    assert [row[0] for row in rows[1:]] == [*names[:3], ""]
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_no_formula_starts_where_a_semicolon_would_split_the_cell(tmp_path):
    assert written(pd.DataFrame({"name": ["a;=1+1"]}), tmp_path / "out.csv")[1] == ["a;'=1+1"]


def test_pandas_options_are_passed_on(tmp_path):
    write_csv(pd.DataFrame({"name": ["=é"], "n": 1.5}), tmp_path / "out.csv", sep=";", decimal=",", encoding="cp1252")
    assert (tmp_path / "out.csv").read_bytes() == b"name;n\r\n'=\xe9;1,5\r\n"


def test_a_failed_write_is_named_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        write_csv(pd.DataFrame({"n": [1]}), tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    names = ["=SUM(A1)", "{=A1}", "https://example.com", "00417", "电视", "<r>bold & more</r>"]
    table = pd.DataFrame({"=name": names, "profit": -1.5, "n": 7, "flag": True, "day": pd.Timestamp("2024-01-31")})
    write_xlsx(table, tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in rows] == [
        (name, "s", None) for name in ["=name", *names]
    ]
    assert [cell.value for cell in rows[1][1:]] == [-1.5, 7, True, datetime(2024, 1, 31)]


def test_what_excel_cannot_hold_is_text_or_goes_on_another_sheet(monkeypatch, caplog):
    monkeypatch.setattr(writing, "SHEET_ROWS", 2)
    table = pd.DataFrame(
        {
            "id": pd.array([2**60, 1, None], dtype="Int64"),
            "x": [float("inf"), None, 1.0],
            "day": pd.to_datetime(["1800-01-01 00:00", None, "2024-01-31 10:00"]).tz_localize("UTC"),
            "note": ["a", None, "x" * 40_000],
        }
    )
    first, second = (list(sheet.values)[1:] for sheet in openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table))))
    assert first == [(str(2**60), "inf", "1800-01-01 00:00:00+00:00", "a"), (1, None, None, None)]
    assert second == [(None, 1, datetime(2024, 1, 31, 10), "x" * 32_767)]
    assert "Excel cuts" in caplog.text
    assert list(openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table[:0]))).active.values) == [tuple(table)]
