"""Pipelines that take no time, for testing what surrounds a run."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from kedro.framework import project
from kedro.pipeline import Node, Pipeline
from matplotlib.figure import Figure

from adapt_kedro import InputError, pipeline_registry
from adapt_kedro.auctions.reader import Reading, read_history
from adapt_kedro.cli import adapt_kedro
from adapt_kedro.learning.parallel import Compute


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
            raise InputError(f"The model in {folder} is damaged.") from error


@pytest.fixture
def tiny_model(monkeypatch):
    for module in ("storage.models", "datasets.outputs"):
        monkeypatch.setattr(f"adapt_kedro.{module}.open_model", TinyModel.load)
    monkeypatch.setattr("adapt_kedro.storage.models._data_of", lambda folder: TinyModel.load(folder).data)
    return TinyModel


class Tiny:
    """Stands in for `train` and `forecast`. `ran` lists the nodes that ran, and `during` is called within the last.

    `update` appends a + to the model before, and tests may put further pipelines in `pipelines`.
    """

    def __init__(self):
        self.ran, self.during = [], lambda: None
        outputs = ["forecasts", "forecast.spreadsheet", "forecast.forecasts_xlsx", "forecast.total_json"]
        inputs = ["history_input", "params:seeds", "params:reading", "params:compute"]
        nodes = {
            "train": [
                Node(self.read, inputs, "train.auctions", name="train.read", tags="read"),
                Node(self.fit, "train.auctions", "model", name="train.fit", tags="fit"),
            ],
            "forecast": [
                Node(self.forecast, "model", outputs, name="forecast.forecast"),
                Node(self.report, "forecasts", ["forecast.report", "forecast.figure_revenue"], name="forecast.report"),
            ],
            "update": [Node(self.update, "previous_model", "model", name="update.fit")],
        }
        self.pipelines = {name: Pipeline(each) for name, each in nodes.items()}

    def read(self, history, seeds, reading: Reading, compute: Compute):
        self.ran.append("read")
        table = read_history(history.content, reading)[0] if history else pd.DataFrame({"duration": [1]})
        return table.assign(seeds=seeds, data=history.label if history else "none")

    def fit(self, auctions):
        self.ran.append("fit")
        return TinyModel(str(auctions["seeds"][0]))

    def update(self, previous):
        model = TinyModel(f"{previous.load().data}+")
        self.during()
        return model

    def forecast(self, model):
        self.ran.append("forecast")
        table = pd.DataFrame({"model": [f"Łódź {model.data}"]})
        return table, table, table, {"model": model.data}

    def report(self, table):
        self.ran.append("report")
        self.during()
        return table["model"][0], Figure((2, 1))


@pytest.fixture
def tiny(run_kedro, tiny_model, monkeypatch, tmp_path):
    """Also moves to an empty working folder."""
    stand_in = Tiny()
    monkeypatch.setattr(pipeline_registry, "register_pipelines", lambda: stand_in.pipelines)
    monkeypatch.chdir(tmp_path)
    project.pipelines.configure(pipeline_registry.__name__)
    yield stand_in
    project.pipelines.configure(pipeline_registry.__name__)


@pytest.fixture
def command():
    """Runs adapt-kedro in this process, and returns all that it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(adapt_kedro, arguments, prog_name="adapt-kedro", catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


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
