from pathlib import Path

import pytest
from hypothesis import settings
from kedro.framework.startup import bootstrap_project
from markets import SMALL
from pages.browser import check_report

from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.swoopo import Download
from adapt_kedro.auctions.sources.synthetic import Market
from adapt_kedro.runs.session import run_pipelines
from adapt_kedro.runs.startup import collect_garbage_seldom

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
collect_garbage_seldom()


@pytest.fixture(scope="session", autouse=True)
def own_cache(pytestconfig):
    """No test reads or fills the user's cache. Workers share this one, so that a name is encoded once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADAPT_KEDRO_CACHE", str(pytestconfig.cache.mkdir("adapt-kedro")))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared, which is not part of this repository")
    return folder


@pytest.fixture(scope="session")
def run_kedro():
    """Runs a pipeline in this process: run_kedro("train", tmp_path, {"seeds": 1, "compute.workers": 2})."""
    bootstrap_project(ROOT)

    def run(pipeline, data_dir, params=None, env=None, **options):
        run_pipelines(pipeline, {"data_dir": data_dir, "compute.workers": 1, **(params or {})}, env, **options)

    return run


@pytest.fixture(scope="session")
def swoopo(shared):
    return ingest("swoopo", None, str(shared / "swoopo"), Reading(), Market(), Download())


@pytest.fixture(scope="session")
def shifted(run_kedro, tmp_path_factory):
    """The data folder of a small `domain_shift` run. Tests that write to it take a copy."""
    folder = tmp_path_factory.mktemp("project") / "data"
    run_kedro("domain_shift", folder, SMALL)
    return folder


@pytest.fixture(scope="session")
def open_page():
    """Checks a report in Chromium, at a phone's width and a laptop's, and returns its text."""
    return check_report
