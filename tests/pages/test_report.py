import warnings

import pandas as pd
import pytest
from matplotlib import font_manager
from pages.browser import check_report, chromium

from adapt_kedro.pages.figures import panels, png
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
        Section("Listings", [prices, wide, figure_of(names), TYPED]),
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


def test_the_check_finds_a_page_that_does_not_answer_or_fit(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(
        render_report("Title", "data", [], []).replace("<h1>", '<h1 style="width: 500px">'), encoding="utf-8"
    )
    with pytest.raises(AssertionError, match=r"390 pixels.*scrolls sideways.*no verdict"):
        check_report(path)


def test_tables_sort_by_keyboard_and_every_script_has_a_font(report):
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

        loaded = "async text => (await document.fonts.load('1em embedded', text)).length"
        assert [page.evaluate(loaded, character) for character in "电す전หचط🎁a"] == [1] * 7 + [0]


def test_figures_draw_every_script_without_the_machines_fonts(monkeypatch):
    manager = font_manager.fontManager
    own = [font for font in manager.ttflist if "site-packages" in font.fname]
    monkeypatch.setattr(manager, "ttflist", own)
    figure = figure_of([*SCRIPTS, TYPED[1]])
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each glyph that it lacks.
        wide, narrow = png(figure), png(figure, narrow=True)
    sizes = [[int.from_bytes(image[at : at + 4]) for at in (16, 20)] for image in (wide, narrow)]
    assert [width > height for width, height in sizes] == [True, False]
    assert png(figure) is wide
