"""Opens reports in Chromium, as on a phone and on a laptop."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

SCREENS = {390: 844, 1280: 800}
FAULTS_OF_LAYOUT = """() => {
    const width = document.documentElement.clientWidth, box = element => element.getBoundingClientRect();
    const all = selector => [...document.querySelectorAll(selector)], verdict = document.querySelector(".verdict");
    const checks = {
        "the page scrolls sideways": document.documentElement.scrollWidth > width,
        "no verdict opens the page": !verdict?.innerText.trim() || box(verdict).top > innerHeight / 3,
        "a figure did not load": all("img").some(image => !image.naturalWidth),
        "a figure is shrunk past reading": all("img").some(image => box(image).width < 0.45 * image.naturalWidth),
        "a fixed column hides the others": all("th.key").some(key => box(key).width > 0.6 * width),
    };
    return Object.keys(checks).filter(fault => checks[fault]);
}"""


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def check_report(path, screenshots=None):
    """Checks a report at both widths, and returns its text. `screenshots` is a folder for a picture of each."""
    with chromium() as browser:
        for width, height in SCREENS.items():
            page, faults, requests = browser.new_page(viewport={"width": width, "height": height}), [], []
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda fault, faults=faults: faults.append(str(fault)))
            page.on("request", lambda request, requests=requests: requests.append(request.url))
            page.goto(path.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")
            if screenshots:
                page.screenshot(path=screenshots / f"{path.stem}_{width}.png", full_page=True)
            faults += page.evaluate(FAULTS_OF_LAYOUT)
            faults += [f"asks for {url}" for url in requests if url != path.as_uri() and not url.startswith("data:")]
            text = page.inner_text("body")
            for heading in page.locator("th:first-child").all():
                heading.locator("button").press("Enter")
                if heading.get_attribute("aria-sort") != "ascending":
                    faults.append("a table does not sort")
            assert not faults, f"{path.name} at {width} pixels: {faults}"
        return text
