import csv

import pandas as pd
import pytest

from adapt_kedro.errors import InputError
from adapt_kedro.files import write_csv


def written(table, path):
    write_csv(table, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path, dtype):
    names = ["=SUM(A1)", "+1", "-1", "@cmd", " =1", "\t=1"]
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


def test_a_failed_write_is_named_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        write_csv(pd.DataFrame({"n": [1]}), tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
