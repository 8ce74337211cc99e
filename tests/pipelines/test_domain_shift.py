"""The main job: its scores, its tables, a cluster and the notebooks."""

import os
import shutil
import signal
import threading
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from kedro.framework.project import pipelines
from markets import SMALL
from nbclient import NotebookClient

from adapt_kedro import InputError, open_catalog

ROOT = Path(__file__).parents[2]


@pytest.fixture
def copy(shifted, tmp_path):
    return shutil.copytree(shifted, tmp_path / "data")


def contents(folder):
    return {file.name: file.read_bytes() for file in (folder / "domain_shift").glob("[!.]*")}


def scores(folder, env=None):
    return open_catalog(env, folder).load("domain_shift.scores")


def test_every_method_is_scored_on_every_shift(shifted, open_page):
    table = scores(shifted)
    methods = {
        "GT1",
        "GT2",
        "GT3",
        "GT1+TAIL",
        "GT2+TAIL",
        "GT3+TAIL",
        "EMB+MDN",
        "GT1+GT2+MDN",
        "ADAPT",
        "ADAPT+",
        "Truth",
    }
    assert table.groupby(["protocol", "seed"])["method"].agg(set).tolist() == [methods] * 9
    assert np.isfinite(table[["nll", "kl", "crps", "floor_share"]]).all(axis=None)
    assert set(table.loc[table.groupby(["protocol", "seed"])["nll"].idxmin(), "method"]) == {"Truth"}
    assert "Data: synthetic market" in open_page(shifted / "domain_shift" / "report.html")


def test_every_intermediate_is_listed_loads_and_names_its_data(shifted):
    catalog = open_catalog(data_dir=shifted)
    assert set(catalog.keys()) == {name for name in pipelines["domain_shift"].all_outputs() if ".chosen_" not in name}
    for name in catalog.keys():  # noqa: SIM118 (not a dict)
        if isinstance(table := catalog.load(name), pd.DataFrame):
            assert (table["data"] == "synthetic market").all()
            assert table.columns[-1] == "data"


@pytest.mark.slow
def test_the_real_sites_have_their_own_folder_and_the_sound_shifts_lead(run_kedro, shared, copy, capsys):
    before = contents(copy)
    folders = {"swoopo_dir": shared / "swoopo", "bidoo_dir": shared / "bidoo"}
    run_kedro("domain_shift", copy, {"seeds": 1, "domain_shift.methods": ["GT1"], **folders}, env="real")
    summary = open_catalog("real", copy).load("domain_shift.summary").round(3)
    assert summary[["protocol", "nll", "mislabelled_share"]].to_numpy().tolist() == [
        ["swoopo_to_bidoo", 7.353, 0],
        ["bidoo_to_swoopo", 6.586, 0],
        ["unseen_category", 6.586, 0],
        ["lowest_increment", 9.267, 0],
        ["lowest_fee", 6.584, 0],
        ["increment_shift", 10.014, 0.398],
        ["fee_shift", 11.142, 1],
    ]
    assert "mislabelled" in capsys.readouterr().out
    assert contents(copy) == before


def test_results_of_other_parameters_are_never_mixed(run_kedro, shifted, copy):
    changed = SMALL | {"seeds": 1, "domain_shift.methods": ["GT1"]}
    with pytest.raises(InputError, match="other parameters"):
        run_kedro("domain_shift", copy, changed, from_nodes=["domain_shift.score"])
    assert contents(copy) == contents(shifted)
    run_kedro("domain_shift", copy, changed, only_missing_outputs=True)
    assert scores(copy)["method"].tolist() == ["GT1", "Truth"] * 7


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_scores(run_kedro, shifted, tmp_path):
    killed, over = [], threading.Event()

    def kill_a_busy_worker():
        while not (killed or over.wait(0.01)):
            for worker in list(cluster.scheduler.workers.values()):
                if worker.processing and not killed:
                    time.sleep(0.2)
                    killed.append(cluster.workers[worker.name].pid)
                    os.kill(killed[0], signal.SIGKILL)

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        try:
            on_the_cluster = {"compute.scheduler": cluster.scheduler_address, "domain_shift.protocols": ["fee_shift"]}
            run_kedro("domain_shift", tmp_path, SMALL | on_the_cluster)
        finally:
            over.set()
    assert killed
    local = scores(shifted).query("protocol == 'fee_shift'").reset_index(drop=True)
    pd.testing.assert_frame_equal(scores(tmp_path), local, check_exact=True)


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_notebook_runs(notebook, shifted):
    (folder := shifted.parent / "notebooks").mkdir(exist_ok=True)
    executed = NotebookClient(nbformat.read(notebook, 4), resources={"metadata": {"path": folder}}).execute()
    assert any("image/png" in output.get("data", {}) for cell in executed.cells for output in cell.get("outputs", []))
