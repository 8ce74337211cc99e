"""`stored` holds tables of small synthetic runs, as the releases that its folders name wrote them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from adapt_kedro import InputError, load_adapt, load_predictions, open_catalog
from adapt_kedro.auctions.experiments.comparison import compare_runs


@pytest.fixture(scope="module")
def catalogs(tmp_path_factory):
    copy = shutil.copytree(Path(__file__).with_name("stored"), tmp_path_factory.mktemp("old") / "stored")
    return {release: open_catalog(data_dir=copy / release) for release in ("0.1.0", "0.2.0")}


@pytest.mark.parametrize("method", ["GT1", "GT2", "ADAPT", "ADAPT+"])
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_earlier_releases_forecasts_give_its_scores(catalogs, release, method):
    rows, forecast = load_predictions(catalogs[release], "domain_shift", method=method, protocol="fee_shift")
    stored = catalogs[release].load("domain_shift.configuration_scores").query("method == @method")
    assert np.average(-forecast.log_pmf(rows["duration"]), weights=rows["weight"]) == pytest.approx(
        stored["nll"].mean()
    )


def test_two_releases_runs_can_be_compared(catalogs):
    tables = ("configurations", "configuration_scores")
    runs = [{name: catalog.load(f"domain_shift.{name}") for name in tables} for catalog in catalogs.values()]
    differences = compare_runs(*runs).set_index("method")["difference"]
    assert differences["GT1"] == pytest.approx(0, abs=1e-9)
    assert abs(differences["ADAPT+"]) > 1e-4


def test_they_stored_no_networks(catalogs):
    with pytest.raises(InputError, match="stores no networks"):
        load_adapt(catalogs["0.2.0"], "domain_shift", protocol="fee_shift")
