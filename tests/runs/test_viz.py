"""kedro-viz, served on this machine and opened in Chromium."""

import shutil
import socket
import threading
from pathlib import Path

import pandas as pd
import pytest
import uvicorn
from kedro.framework.project import pipelines
from kedro_datasets.pandas import ParquetDataset
from kedro_viz.api.apps import create_api_app_from_project
from kedro_viz.data_access import data_access_manager
from kedro_viz.server import load_and_populate_data
from pages.browser import chromium

from adapt_kedro.datasets import CsvDataset
from adapt_kedro.pages.figures import panels
from adapt_kedro.runs.catalog import configured_catalog

ROOT = Path(__file__).parents[2]
FITS = """image => {
    const inner = image.getBoundingClientRect(), outer = image.closest(
        ".pipeline-metadata__plot, .pipeline-matplotlib-chart:has(.pipeline-metadata__plot-image--expanded)"
    ).getBoundingClientRect();
    return inner.width > 200 && inner.width <= outer.width + 1 && inner.height <= outer.height + 1;
}"""


@pytest.fixture(scope="module")
def address():
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(create_api_app_from_project(ROOT), log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def page(address):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        # The page asks for web fonts, and has its server look for a newer release.
        page.route(lambda url: not url.startswith(address) or url.endswith("/version"), lambda route: route.abort())
        yield page


@pytest.fixture
def serve(run_kedro, page, address, tmp_path):
    """Loads the project as `kedro viz run --env` does, and returns the id of each dataset."""

    def serve_(env):
        pipelines.set_requested(None)
        data_access_manager.reset_fields()
        load_and_populate_data(ROOT, env, extra_params={"data_dir": str(tmp_path)})
        graphs = [page.request.get(f"{address}/api/pipelines/{name}").json() for name in pipelines]
        # It drops layers that form a cycle, as they do if a late table is left to the pattern of the records.
        assert [graph["selected_pipeline"] for graph in graphs if not graph["layers"]] == []
        return {node["name"]: node["id"] for graph in graphs for node in graph["nodes"] if node["type"] == "data"}

    return serve_


@pytest.mark.parametrize("env", [None, "real"])
def test_every_stored_table_previews(env, serve, page, address, tmp_path):
    ids, catalog = serve(env), configured_catalog(env, tmp_path)
    tables = {name: catalog[name] for name in ids if isinstance(catalog.get(name), ParquetDataset | CsvDataset)}
    # Values that JSON cannot hold.
    awkward = {"nll": [float("nan"), float("inf")], "date": pd.to_datetime(["2024-01-31", "2024-02-01"])}
    for name, dataset in tables.items():
        dataset.save(pd.DataFrame({"data": f"{name} of {env}", **awkward}))
    assert len(tables) > 60
    for name in tables:
        node = page.request.get(f"{address}/api/nodes/{ids[name]}").json()
        assert (node["preview_type"], node["preview"]["data"][0][0]) == ("TablePreview", f"{name} of {env}")
    page.goto(f"{address}/?pid=__default__&sid={ids['domain_shift.scores']}")
    page.get_by_role("cell", name=f"domain_shift.scores of {env}").first.wait_for()


def test_wide_and_tall_figures_fit_their_panel(serve, page, address, tmp_path):
    ids, catalog = serve(None), configured_catalog(None, tmp_path)
    name = next(name for name in ids if name.startswith("domain_shift.figure"))
    for columns in (3, 1):
        catalog.save(name, panels("Title", "none", 3, columns)[0])
        page.goto(f"{address}/?pid=__default__&sid={ids[name]}")
        image = page.locator(".pipeline-metadata__plot-image")
        assert image.evaluate(FITS)
        image.click()
        assert page.locator(".pipeline-metadata__plot-image--expanded").evaluate(FITS)


def test_a_real_runs_tables_preview_with_their_source_last(shifted, serve, page, address, tmp_path):
    shutil.copytree(shifted, tmp_path, dirs_exist_ok=True)
    ids = serve(None)
    for file in tmp_path.glob("domain_shift/*.parquet"):
        columns = page.request.get(f"{address}/api/nodes/{ids[f'domain_shift.{file.stem}']}").json()["preview"][
            "columns"
        ]
        assert "data" not in columns[:-1]
    assert "data" in pd.read_parquet(tmp_path / "domain_shift/splits.parquet")
