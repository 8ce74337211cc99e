"""Pipelines that take no time, for testing what surrounds a run."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from kedro.pipeline import Node
from matplotlib.figure import Figure

from adapt_kedro import InputError, pipeline_registry
from adapt_kedro.auctions.reader import Reading, read_history


@dataclass
class TinyModel:
    """Stored as a Forecaster is: a manifest, and a file that is named after the content."""

    data: str

    def save(self, folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"arrays-{self.data}").write_text(self.data)
        Path(folder, "model.json").write_text(json.dumps(self.data))

    @classmethod
    def load(cls, folder):
        try:
            return cls(Path(folder, f"arrays-{json.loads(Path(folder, 'model.json').read_text())}").read_text())
        except (OSError, ValueError) as error:
            raise InputError("The model is damaged.") from error


@pytest.fixture
def tiny_model(monkeypatch):
    monkeypatch.setattr("adapt_kedro.runs.models._open", TinyModel.load)
    monkeypatch.setattr("adapt_kedro.runs.models._data_of", lambda folder: TinyModel.load(folder).data)
    return TinyModel


class Tiny:
    """Stands in for `train` and `forecast`. `ran` lists the nodes that ran, and `during` is called within the last."""

    def __init__(self):
        self.ran, self.during = [], lambda: None

    def read(self, history, seeds, reading: Reading):
        self.ran.append("read")
        table = read_history(history.content, reading)[0] if history else pd.DataFrame({"duration": [1]})
        return table.assign(seeds=seeds, data=history.label if history else "none")

    def fit(self, auctions):
        self.ran.append("fit")
        return TinyModel(str(auctions["seeds"][0]))

    def forecast(self, model):
        self.ran.append("forecast")
        table = pd.DataFrame({"model": [f"Łódź {model.data}"]})
        return table, table, table, {"model": model.data}

    def report(self, table):
        self.ran.append("report")
        self.during()
        return table["model"][0], Figure((2, 1))

    def create(self, name):
        if name == "train":
            inputs = ["history_input", "params:seeds", "params:reading"]
            nodes = [Node(self.read, inputs, "auctions", name="read"), Node(self.fit, "auctions", "model", name="fit")]
        else:
            outputs = ["forecasts", "spreadsheet", "forecasts_xlsx", "total_json"]
            nodes = [
                Node(self.forecast, "model", outputs, name="forecast"),
                Node(self.report, "forecasts", ["report", "figure_revenue"], name="report"),
            ]
        return prefixed(name, nodes, shared=("model", "forecasts"))


@pytest.fixture
def tiny(run_kedro, tiny_model, monkeypatch, tmp_path):
    """Also moves to an empty working folder."""
    pipelines, create = Tiny(), pipeline_registry._create
    monkeypatch.setattr(
        pipeline_registry, "_create", lambda name: (pipelines.create if name in ("train", "forecast") else create)(name)
    )
    monkeypatch.setattr(pipeline_registry, "NAMES", ("domain_shift", "train", "forecast"))
    monkeypatch.chdir(tmp_path)
    return pipelines


@pytest.fixture
def write_local(tmp_path):
    """Writes a file of the working folder's conf/local."""

    def write(name, content):
        (tmp_path / "conf/local").mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf/local" / name).write_text(json.dumps(content))

    return write


@pytest.fixture
def history():
    terms = {"product": "Kettle", "retail_price": 100.0, "bid_fee": 0.6, "bid_increment": 0.12}
    return pd.DataFrame(terms | {"duration": [40, 90, 7]})
