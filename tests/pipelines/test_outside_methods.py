"""A method, a protocol and a game from a module of the user's; and every method's stored forecasts."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import SMALL

from adapt_kedro import InputError, check_method, equilibrium_log_pmf, load_adapt, load_predictions, open_catalog
from adapt_kedro.auctions.experiments.comparison import compare_runs

LAB = '''
import torch
from scipy import stats

from adapt_kedro import Game


def theory(rows):
    return rows["retail_price"] / (rows["bid_fee"] + rows["bid_increment"])


class OneGamma:
    """One gamma distribution, in theory's time."""

    def fit(self, history):
        self.shape, _, self.scale = stats.gamma.fit(history["duration"] / theory(history), floc=0)
        return self

    def predict(self, listings):
        assert "duration" not in listings
        return stats.gamma(self.shape, scale=self.scale * theory(listings))


class Geometric:
    def fit(self, history, seed):
        self.mean = history["duration"].mean() + seed
        return self

    def predict(self, listings):
        return stats.geom(1 / self.mean)


def dearest(configurations):
    """The dearest fifth of the prizes."""
    return configurations["retail_price"] > configurations["retail_price"].quantile(0.8)


def cara(amount, bidders):
    """Constant absolute risk aversion, written out."""
    alpha = bidders.risk_aversion + 1e-14
    size = -torch.expm1(-alpha * amount.abs()) / alpha
    return torch.where(amount >= 0, size, -bidders.loss_aversion * size)


CARA = Game(("risk_aversion", "loss_aversion"), cara)
'''
METHODS = ["GT3", "lab.CARA", "SA-Avg", "SA-Unified", "GT3+TAIL", "lab.CARA+EMB+MDN", "ADAPT+", "lab.OneGamma"]
PARAMETERS = SMALL | {"domain_shift.protocols": ["lab.dearest"], "domain_shift.methods": METHODS}
SPLIT = {"protocol": "lab.dearest", "seed": 1}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "lab.py").write_text(LAB)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield __import__("lab")
    del sys.modules["lab"]


@pytest.fixture(scope="module")
def results(lab, run_kedro, tmp_path_factory):
    run_kedro("domain_shift", folder := tmp_path_factory.mktemp("results") / "data", PARAMETERS)
    return folder


def test_they_get_the_scores_and_report_of_any_other(results):
    catalog = open_catalog(data_dir=results)
    summary = catalog.load("domain_shift.summary").set_index("method")
    assert summary.index.tolist() == ["GT1", *METHODS, "Truth"]
    assert summary.loc["lab.CARA", "nll"] == pytest.approx(summary.loc["GT3", "nll"], abs=1e-4)
    assert summary.loc["lab.OneGamma", "gain_low"] < summary.loc["lab.OneGamma", "gain"]
    assert summary.index[summary["peer"]].tolist() == ["lab.CARA", "GT3+TAIL", "lab.CARA+EMB+MDN", "lab.OneGamma"]
    page = catalog.load("domain_shift.report")
    assert all(line in page for line in ("One gamma distribution", "The dearest fifth", "Constant absolute risk"))
    metrics = json.loads((results / "domain_shift" / "metrics.json").read_text())
    assert metrics["lab.dearest.ADAPT_plus.nll"] == summary.loc["ADAPT+", "nll"]
    assert all(re.fullmatch(r"[\w.-]+", name) for name in metrics)


def test_the_method_keeps_the_contract(lab):
    assert check_method(lab.OneGamma) is None


def test_a_utility_equal_to_cara_matches_values_solved_at_60_digits(lab):
    table = pd.read_csv(Path(__file__).parents[1] / "auctions" / "theory" / "equilibrium_values.csv")
    arguments = table.drop(columns=["model", "duration", "log_probability"])
    found = equilibrium_log_pmf(table["duration"], **arguments, utility=lab.cara)
    np.testing.assert_allclose(found, table["log_probability"], rtol=0, atol=1e-6)
    with pytest.raises(InputError, match="rise with the amount"):
        equilibrium_log_pmf(3, 20, 0.5, 0.1, utility=lambda amount, _: -amount)


@pytest.mark.parametrize("method", ["GT1", *METHODS])
def test_scores_recomputed_from_the_stored_forecasts_equal_the_stored_ones(results, lab, method):
    catalog, game = open_catalog(data_dir=results), lab.CARA if method == "lab.CARA" else None
    rows, forecast = load_predictions(catalog, "domain_shift", method=method, **SPLIT, game=game)
    stored = catalog.load("domain_shift.scores").query("method == @method and seed == 1").iloc[0]
    losses = -forecast.log_pmf(rows["duration"]).clip(min=np.log(1e-30))
    assert np.average(losses, weights=rows["weight"]) == pytest.approx(stored["nll"], rel=1e-12)
    assert forecast.mean().mean() == pytest.approx(stored["forecast_bids"], rel=1e-9)


def test_what_was_not_stored_or_needs_code_is_refused(results):
    catalog = open_catalog(data_dir=results)
    for method, message in {"GT2": "It has: GT1, GT3", "Truth": "not its forecasts", "lab.CARA": "game="}.items():
        with pytest.raises(InputError, match=message):
            load_predictions(catalog, "domain_shift", method=method, **SPLIT)


@pytest.mark.parametrize("method", ["GT3+TAIL", "lab.CARA+EMB+MDN"])
def test_the_stored_networks_forecast_as_they_did_in_the_run(results, lab, method):
    catalog = open_catalog(data_dir=results)
    rows, stored = load_predictions(catalog, "domain_shift", method=method, **SPLIT)
    model = load_adapt(catalog, "domain_shift", method=method, **SPLIT, games={"lab.CARA": lab.CARA})
    np.testing.assert_allclose(model.predict(rows).log_pmf(50), stored.log_pmf(50), rtol=1e-5)


def test_a_resumed_run_fits_only_the_methods_that_are_new_or_edited(results, lab, run_kedro, tmp_path, caplog):
    def resume(*added):
        caplog.clear()
        parameters = PARAMETERS | {"domain_shift.methods": [*METHODS, *added]}
        run_kedro("domain_shift", copy, parameters, only_missing_outputs=True)
        catalog = open_catalog(data_dir=copy)
        return catalog.load("domain_shift.fit_times").groupby("method")["cpu_seconds"].sum(), catalog

    copy, before = shutil.copytree(results, tmp_path / "data"), open_catalog(data_dir=results)
    times, after = resume("lab.Geometric", "GT1+MDN")
    assert times["lab.OneGamma"] == before.load("domain_shift.fit_times")["cpu_seconds"].sum()
    assert "MB-MDN: 2 of 4 fits are kept" in caplog.text
    assert not re.search("InferNet|anneal|ADAPT_plus", "".join(re.findall("Running.*", caplog.text)))
    tables = ("configurations", "configuration_scores", "period_scores")
    runs = [{name: catalog.load(f"domain_shift.{name}") for name in tables} for catalog in (before, after)]
    assert compare_runs(*runs)["difference"].tolist() == [0] * (len(METHODS) + 2)

    Path(lab.__file__).write_text(LAB.replace("+ seed", "+ 2 * seed"))
    again, _ = resume("lab.Geometric", "GT1+MDN")
    assert (again != times).to_dict() == {"lab.Geometric": True, "lab.OneGamma": False}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("methods", "lab.Missing", "Could not import lab.Missing"),
        ("methods", "lab.dearest", "not a method"),
        ("methods", "lab.OneGamma+MDN", "not a game"),
        ("methods", "GT4", "GT4 is unknown"),
        ("protocols", "lab.theory", "True or False"),
    ],
)
def test_a_name_that_cannot_run_is_refused(lab, run_kedro, tmp_path, name, value, message):
    with pytest.raises(InputError, match=message):
        run_kedro("domain_shift", tmp_path, SMALL | {"domain_shift.methods": ["GT1"], f"domain_shift.{name}": [value]})
