"""The notebooks on a user's own results. Those of `make run` are tested with that run."""

from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
QUICK = {"infernet.epochs": 2, "mdn.epochs": 2, "backtest.protocols": ["time"]}


@pytest.fixture(scope="module", params=["train", "backtest"])
def project(request, run_kedro, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    history = pd.read_csv(ROOT / "tests" / "cases" / "history.csv").assign(timer=[5, 10] * 150, site="ours")
    history.to_csv(folder / "mine.csv", index=False)
    reading = {"covariates": ["timer"], "order": "oldest_first"}
    run_kedro(request.param, folder / "data", QUICK | {"auctions": folder / "mine.csv", "reading": reading})
    (folder / "notebooks").mkdir()
    return folder


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_shows_the_users_own_data(notebook, project, monkeypatch):
    monkeypatch.chdir(project / "notebooks")
    plt.switch_backend("agg")
    names, titles = {}, []
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            titles += [plt.figure(number).axes[0].get_title() for number in plt.get_fignums()]
            plt.close("all")
    assert titles
    assert all("Data: mine.csv" in title for title in titles)


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_uses_public_names_only(notebook):
    assert "adapt_kedro." not in notebook.read_text(encoding="utf-8")
