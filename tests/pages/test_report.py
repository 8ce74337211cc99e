import io
import re
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from pages.browser import check_report, chromium

from adapt_kedro.pages.figures import panels, png, svg
from adapt_kedro.pages.report import MOST_ROWS, Headline, Section, Table, render_report

SCRIPTS = ["电饭煲 Łódź", "炊飯器 すいはんき", "전기밥솥", "หม้อหุงข้าว", "चावल कुकर", "طباخ الأرز", "Рисоварка 🎁"]
TYPED = ["</style><script>alert(1)</script>", "$5 off $\\frac", "x" * 300]
PRICES = pd.DataFrame(
    {
        "product": ["item 10", "Item 9", "apple", None],
        "profit": [1000.0, -20.5, None, 3.0],
        "range": ["1,200 to 1,300", "-5 to 3", "90 to 95", "< 0.001"],
        "ended": pd.to_datetime(["2024-02-01", "2023-12-31", None, "2024-01-15"]),
    }
)


def figure_of(names):
    figure, axes = panels("Revenue", names[0], 3)
    axes[0].barh([name[:30] for name in names], range(len(names)), label=names[1])
    axes[1].plot([1, 1000], label="a line with a rather long label")
    axes[1].set(yscale="log", title=names[-1][:30])
    axes[2].twinx().plot([1, 2])
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    names = [*SCRIPTS, *TYPED]
    wide = pd.DataFrame({"listing": range(len(names)), "product": names} | {f"mean_score_{n}": 1e5 for n in range(9)})
    prices = Table(PRICES, {"profit": "{:+,.0f}"}, "Prices", PRICES["profit"] > 500)
    sections = [
        Section("Listings", [prices, wide, figure_of(names), TYPED, pd.DataFrame({"lot": range(80)})]),
        Section("Detail", [Table(pd.DataFrame({"n": range(MOST_ROWS + 7)}), rest="all.csv"), PRICES[:0]], folded=True),
    ]
    headlines = [Headline("Profit", "1,353,417", "8 in 10: 1,200,000 to 1,500,000"), Headline("Chance of a loss", "3%")]
    page = render_report(TYPED[0], TYPED[2], sections, "It pays.", headlines, {"Profit": 'Revenue less "cost".'})
    path = tmp_path_factory.mktemp("pages") / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def test_a_report_fits_both_screens_and_shows_text_as_typed(report):
    text = check_report(report)
    assert text.index("It pays.") < text.index("1,353,417") < text.index("Listings") < text.index('less "cost"')
    assert all(name in text for name in [*SCRIPTS, *TYPED, "+1,000", "7 more rows are in all.csv"])
    assert "80 rows." in text
    assert "500 of 507 rows" in text
    assert "4 rows." not in text


def test_the_check_finds_a_page_that_does_not_answer_or_fit(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(
        render_report("Title", "data", [], []).replace("<h1>", '<h1 style="width: 500px">'), encoding="utf-8"
    )
    with pytest.raises(AssertionError, match=r"390 pixels.*scrolls sideways.*no verdict"):
        check_report(path)


def test_tables_sort_by_keyboard_and_return_to_their_top(report):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(report.as_uri())
        table = page.locator("table").first

        def after_sorting(column):
            table.get_by_role("button", name=column).press("Space")
            return table.locator("td:first-child").all_inner_texts()

        assert after_sorting("profit") == ["Item 9", "", "item 10", "apple"]
        assert after_sorting("profit") == ["item 10", "", "Item 9", "apple"]
        assert after_sorting("profit") == ["item 10", "Item 9", "apple", ""]
        assert after_sorting("product") == ["apple", "Item 9", "item 10", ""]
        assert after_sorting("range") == ["Item 9", "", "apple", "item 10"]
        assert after_sorting("ended") == ["Item 9", "", "item 10", "apple"]
        assert table.locator("abbr").get_attribute("title") == 'Revenue less "cost".'

        box = page.locator(".table").nth(2)
        for _ in ("ascending", "descending", "as it was"):
            assert box.evaluate("box => (box.scrollTop = 900, box.scrollTop)") == 900
            box.get_by_role("button").dispatch_event("click")
            assert box.evaluate("box => box.scrollTop") == 0


def test_bars_start_at_zero_and_share_one_scale():
    rows = pd.DataFrame({"gain": [300.0, -100.0, None], "cost": [100, 0, 0], "other": 900})
    page = render_report("Title", "data", [Section("Bars", [Table(rows, bars=["gain", "cost"])])], "Verdict")
    bars = re.findall(r'bar( negative)?" style="--start: (.+?)%; --end: (.+?)%"', page)
    assert bars == [("", "25.0", "100.0"), ("", "25.0", "50.0"), (" negative", "0.0", "25.0")]


def test_a_pages_figure_holds_every_name_as_text():
    names = [*SCRIPTS, TYPED[0][:30], TYPED[1]]
    figure = figure_of([*names, "bell\x07"])
    with warnings.catch_warnings(action="error"):
        wide, narrow = (ElementTree.fromstring(svg(figure, narrow)) for narrow in (False, True))
    for image in (wide, narrow):
        assert {*names, "bell "} <= {text.text for text in image.findall(".//{*}text")}
        assert not image.findall(".//{*}script")
    sizes = [[float(image.get(side).removesuffix("pt")) for side in ("width", "height")] for image in (wide, narrow)]
    assert [width > height for width, height in sizes] == [True, False]


def test_a_cloud_of_points_keeps_a_page_small():
    figure, (panel,) = panels("Cloud", "made up")
    panel.scatter(*np.random.default_rng(0).normal(size=(2, 20_000)), s=2)
    assert len(svg(figure)) < 300_000


def test_a_png_passes_options_to_matplotlib():
    assert imread(io.BytesIO(png(panels("Title", "made up")[0], dpi=50))).shape[1] == 8 * 50


def test_a_png_takes_what_its_font_lacks_from_the_other_fonts():
    def drawn(character):
        figure, _ = panels(character, "made up", height=1)
        return imread(io.BytesIO(png(figure)))

    # DejaVu Sans has neither letter, and Matplotlib's STIX has both. A font that lacks them draws the same box twice.
    assert not np.array_equal(drawn("Ⓐ"), drawn("Ⓑ"))
