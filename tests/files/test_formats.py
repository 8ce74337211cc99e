import gzip
import io
import subprocess
import sys
import zipfile
from datetime import datetime
from functools import partial

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.errors import InputError
from adapt_kedro.files import Column, FileOptions, Layout, formats, limits, read_table

LAYOUT = Layout(
    [
        Column("part", "text", fallbacks=("name",)),
        Column("unit_price", "number", ("price",), units=("usd",)),
        Column("count", "whole"),
    ]
)
CLEAN = "part,unit_price,count\nCafé,1234.5,3\nBolt,0.25,1200\n"
EXPECTED = pd.DataFrame({"part": ["Café", "Bolt"], "unit_price": [1234.5, 0.25], "count": [3, 1200]})
ROWS = [list(EXPECTED.columns), *EXPECTED.to_numpy().tolist()]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "parts"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, LAYOUT, FileOptions(**options))

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "German Excel": "sep=;\r\nPart;Price;Count\r\nCafé;1.234,50 €;3\r\nBolt;0,25 €;1.200\r\n;;\r\n".encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles and gaps": "Parts, 2024; all\n\nName: stock\n" + CLEAN.replace("\nBolt", "\n  \n\nBolt"),
    "spaces and quotes": 'COUNT, Unit Price ($), Name\n3, "$1,234.50", "Café"\n"1,200", $0.25, Bolt',
    "trailing separators": CLEAN.replace("3\n", "3,,\n"),
    "joined exports": CLEAN.replace("Bolt", "part,unit_price,count\nBolt"),
    "extra columns": "name,part,unit_price,count\nAnn,Café,1234.5,3\nBob,Bolt,0.25,1200\n",
    "workbook": workbook(Notes=[["About"]], Empty=[], Stock=[["Stock"], [], *[[None, *row] for row in ROWS]]),
    "workbook with typed text": workbook(Stock=[ROWS[0], ["Café", "1.234,50", 3], [], ["Bolt", 0.25, "1.200"]]),
    "parquet": EXPECTED.to_parquet(),
    "parquet with an index": EXPECTED.set_index("part").to_parquet(),
    "parquet with an empty row": EXPECTED.reindex([0, 7, 1]).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form]).checked(), EXPECTED)


@given(
    names=st.lists(st.text('ab,;"\t\n|é', max_size=8).map("x{}y".format), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
)
def test_names_survive_any_separator_and_quoting(read, names, separator):
    text = pd.DataFrame({"count": 1, "part": names, "price": 0.5, "note": ""}).to_csv(sep=separator, index=False)
    assert read(text).checked()["part"].tolist() == [" ".join(name.split()) for name in names]


def test_rows_are_numbered_as_the_user_sees_them(read):
    assert read('Title\n\npart,price,count\n"two\nlines",1,1\n\nBolt,1,1\n').rows.tolist() == [4, 7]
    assert read(workbook(Stock=[[], [], ROWS[0], ROWS[1], [], ROWS[2]])).rows.tolist() == [4, 6]


def test_a_later_and_fuller_header_does_not_hide_the_rows_above_it(tmp_path):
    (path := tmp_path / "joined.csv").write_text("part\nBolt\npart,count\nNut,2\n")
    table = read_table(path, Layout([Column("part", "text"), Column("count", "whole", required=False)]))
    assert table["part"][0] == "Bolt"
    assert table.problems.to_frame()["row"].tolist() == [3, 4]


def test_other_code_pages_are_named_by_an_option(read):
    russian = CLEAN.replace("Café", "Чайник").encode("cp1251")
    assert read(russian, encoding="cp1251")["part"][0] == "Чайник"
    assert read(CLEAN.encode("utf-8-sig"), encoding="cp1251")["part"][0] == "Café"


def test_a_given_encoding_is_obeyed_even_where_the_bytes_would_pass_for_utf_8(read):
    assert read(CLEAN.replace("Café", "Рё").encode("cp1251"), encoding="cp1251")["part"][0] == "Рё"


@pytest.mark.parametrize(("encoding", "stray"), [("cp1251", b"\x98"), ("shift_jis", b"\x81 "), ("utf-8", b"\xe9")])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_byte_outside_the_given_encoding_is_refused_with_its_row(read, encoding, stray, line_end):
    content = CLEAN.replace("Café", "Чайник").replace("\n", line_end).encode(encoding).replace(b"Bolt", b"Bolt" + stray)
    with pytest.raises(InputError, match=f"parts, row 3: the byte 0x{stray[0]:02X} .* {encoding}"):
        read(content, encoding=encoding)


@given(name=st.text("aéŠą€电ห🎁", min_size=1, max_size=6), mark=st.sampled_from(["", "\ufeff"]))
def test_a_row_in_windows_1252_garbles_no_other_row(read, name, mark):
    content = (mark + CLEAN.replace("Café", name)).encode().replace(b"Bolt", "Théière – 5 €".encode("cp1252"))
    assert read(content)["part"].tolist() == [name, "Théière – 5 €"]


def test_options_choose_the_sheet_and_the_column(read):
    book = workbook(Old=ROWS[:2], **{"2024": [["Teil", "price", "count"], ROWS[2]]})
    assert list(read(book, sheet=2024, columns={"part": "teil"})["part"]) == ["Bolt"]


def test_a_merged_cell_counts_in_every_row_and_makes_no_row_of_its_own(read):
    book = openpyxl.Workbook()
    for row in [["Stock"], [*ROWS[0], None], ["Nut", 2, 3], [None, None, 4], ["Bolt", 5], [], ["Pin", 1, 1]]:
        book.active.append(row)
    for cells in ("A1:C1", "C2:D2", "A3:A4", "B3:B4", "A5:A6", "B5:C6"):
        book.active.merge_cells(cells)
    book.save(stream := io.BytesIO())
    rows = read(stream.getvalue()).checked().to_numpy().tolist()
    assert rows == [["Nut", 2, 3], ["Nut", 2, 4], ["Bolt", 5, 5], ["Pin", 1, 1]]


def test_a_merged_cell_counts_in_an_open_document_too(read):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        "".join(map(cell, ROWS[0])),
        cell("Nut") + cell(2, 'table:number-rows-spanned="2"') + cell(3),
        cell("Pin") + "<table:covered-table-cell/>" + cell(4),
    ]
    spaces = [
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(stream.getvalue()).checked()["unit_price"].tolist() == [2, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, partial(gzip.compress, compresslevel=0)], ids=["plain", "gzip"])
def test_a_large_file_has_its_header_checked_before_the_rest_is_loaded(read, monkeypatch, encoding, pack):
    monkeypatch.setattr(formats, "_START", 5001)
    text = "\ufeff" * ("16" in encoding) + "Teilé,price,count\n" + "ééé,1,1\n" * 1000
    assert len(read(pack(text.encode(encoding)), columns={"part": "Teilé"})) == 1000
    monkeypatch.delattr(formats, "read_delimited")
    with pytest.raises(InputError, match="no column for part"):
        read(pack(text.encode(encoding)))


def test_a_large_workbook_has_its_header_checked_before_its_sheet_is_loaded(read, monkeypatch):
    monkeypatch.setattr("adapt_kedro.files.workbook._LARGE_SHEET", 30_000)
    book = workbook(Notes=[["About"]], Stock=[["Stock"], ROWS[0], *[ROWS[1]] * 500])
    assert len(read(book)) == 500
    with zipfile.ZipFile(io.BytesIO(book)) as whole, zipfile.ZipFile(broken := io.BytesIO(), "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name).replace(b'<row r="400"', b'<row r="x"'))
    with pytest.raises(InputError, match="cannot be opened"):
        read(broken.getvalue())
    with pytest.raises(InputError, match="no column for part"):
        read(broken.getvalue(), columns={"part": "Teil"})


def zipped():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("parts.csv", CLEAN)
    return stream.getvalue()


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


MISTAKES = {
    "is empty. Export": (b"", {}),
    "has no header row": ("\n \n", {}),
    "no column for count.\nIts headers are 'part', 'price', 'qty'.\n.*reading.columns.count": ("part,price,qty\n", {}),
    r"no column for part \(reading.columns.part is 'Teil'\)": (CLEAN, {"columns": {"part": "Teil"}}),
    "unit_price could be 'unit_price' or 'Price'": ("part,unit_price,Price,count\n", {}),
    "Rename or remove all but one": ("part,price,count,count\n", {}),
    "row 4: has more cells than the header's 3": (CLEAN + "Nut,1,234.50,3\n", {}),
    "row 4: has fewer cells than the header's 3$": (CLEAN + "Nut,3\n", {}),
    "row 2: a quotation mark": (CLEAN.replace("Café", '"Café'), {}),
    "row 4: a quotation mark": (CLEAN + '"TV,1,1\nTV 40",2,2\n', {}),
    "not a CSV, TSV, Excel or parquet file": (b"%PDF-1.7", {}),
    "damaged gzip": (gzip.compress(CLEAN.encode())[:-9], {}),
    "damaged parquet": (EXPECTED.to_parquet()[:-9], {}),
    "cannot be opened as a workbook": (workbook(Stock=ROWS)[:-99], {}),
    "if it is a zip archive, unpack it": (zipped(), {}),
    "several sheets: 'A', 'B'. Set reading.sheet": (workbook(A=ROWS, B=ROWS), {}),
    "no sheet 'C'. Set reading.sheet to one of 'A'": (workbook(A=ROWS), {"sheet": "C"}),
    "row 2: count is not a number: '#DIV/0!'": (workbook(A=[ROWS[0], ["Nut", 1, "#DIV/0!"]]), {}),
    "row 2: unit_price is not a number": (workbook(A=[ROWS[0], ["Nut", datetime(2024, 1, 5), 1]]), {}),
    "reaches to cell XFD1000000": (far_corner(), {}),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(read, message):
    content, options = MISTAKES[message]
    with pytest.raises(InputError, match=message):
        read(content, **options).checked()


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv does not exist"):
        read_table(tmp_path / "nowhere.csv", LAYOUT)
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path, LAYOUT)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_ROWS", 1, CLEAN),
        ("MAX_ROWS", 1, EXPECTED.to_parquet()),
        ("MAX_BYTES", 10, CLEAN),
        ("MAX_BYTES", 10_000, gzip.compress((CLEAN * 1000).encode())),
        ("MAX_BYTES", 10_000, workbook(Stock=ROWS)),
    ],
    ids=["text rows", "parquet rows", "bytes", "unpacked gzip", "unpacked workbook"],
)
def test_limits(read, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="which is the limit"):
        read(content)


def test_many_bad_rows_are_grouped_by_cause(read):
    table = read("part,price,count\n" + "Nut,x,1\n" * 30 + "Nut,1,1\nNut,y,\n")
    assert table.problems.describe().splitlines()[1:] == [
        "  rows 2-31, 33: unit_price is not a number: 'x', ...",
        "  row 33: count is missing",
    ]
    assert table.problems.to_frame()["reason"].iloc[-1] == "unit_price is not a number: 'y'; count is missing"


def test_importing_loads_neither_torch_nor_kedro():
    code = "import sys, adapt_kedro.files; print({'torch', 'kedro'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_supply_chain_logs_read_as_pandas_reads_them(shared):
    path = shared / "tac_scm" / "games" / "requests.csv.gz"
    optional = [Column("own_bid", "number", may_be_empty=True), Column("own_won", "flag", may_be_empty=True)]
    requests = read_table(path, Layout([Column("day", "whole"), *optional])).checked()
    pd.testing.assert_frame_equal(requests, pd.read_csv(path)[["day", "own_bid", "own_won"]])
