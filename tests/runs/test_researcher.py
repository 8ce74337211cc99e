"""What a researcher does to any Kedro project, by the `kedro` command in a copy of this one."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from walkthrough import copy_project

from adapt_kedro import open_catalog

SMALL = """
seeds: 1
compute: {workers: 1}
synthetic: {configurations: 60}
infernet: {epochs: 2, refit_epochs: 0}
mdn: {epochs: 2, refit_epochs: 0}
domain_shift: {protocols: [lowest_fee], methods: [GT1, ADAPT, ADAPT+]}
"""
MINE = """
import time
from pathlib import Path

from kedro.pipeline import Node, Pipeline


def weigh(size):
    return [{"weight": size}]


def ratio(top, bottom):
    return {"ratio": top["weight"] / bottom}


def meet(name):
    def node(ratios):
        # Each waits for the other, so this ends only if both run at once.
        Path(name).touch()
        deadline = time.time() + 60
        while not (Path("left").exists() and Path("right").exists()):
            assert time.time() < deadline
            time.sleep(0.05)
        return ratios

    return node


def left(ratios):
    return meet("left")(ratios)


def right(ratios):
    return meet("right")(ratios)


def create_pipeline(**kwargs):
    return Pipeline(
        [
            Node(weigh, "params:size", ["mine.weights"], name="weigh", tags="first"),
            Node(ratio, dict(bottom="params:seeds", top="mine.weights"), "mine.ratio_json", name="ratio", tags="first"),
            Node(left, "mine.ratio_json", "mine.left_json", name="left"),
            Node(right, "mine.ratio_json", "mine.right_json", name="right"),
        ]
    )
"""


class Project:
    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments):
        kedro = shutil.which("kedro", path=Path(sys.executable).parent)
        return subprocess.Popen(
            [kedro, *arguments], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def kedro(self, *arguments, status=0):
        """The nodes that ran."""
        process = self.start(*arguments)
        self.printed = process.communicate()[0]
        assert process.returncode == status, self.printed
        return set(re.findall(r"^Running (?:domain_shift\.)?(\S+)", self.printed, re.MULTILINE))

    def edit(self, file, old, new):
        path = self.folder / "src/adapt_kedro" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def load(self, name, data_dir="data"):
        return open_catalog(data_dir=self.folder / data_dir).load(name)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", copy_project(tmp_path)["PYTHONPATH"])
    (tmp_path / "conf/local/parameters.yml").write_text(SMALL)
    return Project(tmp_path)


def test_fail_resume_edit_the_network_and_compare(project, command):
    report = "auctions/reports/domain_shift.py"
    project.edit(report, "def domain_shift_report(", "@(lambda report: lambda *_: 1 / 0)\ndef domain_shift_report(")
    assert {"MB-MDN", "report"} <= project.kedro("run", status=1)
    assert "To resume, add --only-missing-outputs" in project.printed
    assert not (project.folder / "data/domain_shift").exists()

    project.edit(report, "@(lambda report: lambda *_: 1 / 0)\n", "")
    project.edit("supply_chain/rules.py", "\n", "\nUNUSED = 1\n")
    project.edit("auctions/adapt/mdn.py", "\n", "\n# A comment.\n")
    assert project.kedro("run", "--only-missing-outputs") - {"choose_methods"} == {"report"}
    shutil.copytree(project.folder / "data", project.folder / "before")

    project.edit("auctions/adapt/mdn.py", "nn.Softplus()", "nn.ELU()")
    ran = project.kedro("run", "--from-nodes=domain_shift.MB-MDN")
    assert {"MB-MDN", "score", "report"} <= ran
    assert not ran & {"InferNet", "ADAPT_plus", "embed_products"}
    compared = json.loads(command("compare", str(project.folder / "before"), str(project.folder / "data"), "--json"))
    assert "code of domain_shift.MB-MDN" in [row["what"] for row in compared["domain_shift"]["differences"]]
    change = {row["method"]: row for row in compared["domain_shift"]["scores"]}
    before, after = (
        project.load("domain_shift.scores", each).set_index("method")["nll"] for each in ("before", "data")
    )
    assert change["GT1"]["difference"] == change["ADAPT+"]["difference"] == 0
    assert change["ADAPT"]["difference"] == pytest.approx((after - before)["ADAPT"], abs=1e-8)
    assert change["ADAPT"]["low"] < change["ADAPT"]["difference"] < change["ADAPT"]["high"]

    # Repeated without conf/local, and with the nodes in processes of their own.
    (project.folder / "conf/local/parameters.yml").unlink()
    again = "--params=data_dir=again,compute.workers=1"
    project.kedro("run", "--config=data/domain_shift/run.yml", again, "--runner=ParallelRunner")
    pd.testing.assert_frame_equal(project.load("domain_shift.scores", "again"), project.load("domain_shift.scores"))


def test_a_new_pipeline_runs_by_tags_and_its_sibling_nodes_at_once(project):
    project.kedro("pipeline", "create", "mine")
    (project.folder / "src/adapt_kedro/pipelines/mine/pipeline.py").write_text(MINE)
    (project.folder / "conf/base/parameters_mine.yml").write_text("size: 3")
    assert project.kedro("run", "--pipelines=mine", "--tags=first", "--params=seeds=2") == {"weigh", "ratio"}
    assert project.load("mine.ratio_json") == {"ratio": 1.5}
    siblings = [
        project.start("run", "--pipelines=mine", f"--nodes={name}", "--params=seeds=2") for name in ("left", "right")
    ]
    assert [(process.communicate()[0], process.returncode)[1] for process in siblings] == [0, 0]
    assert project.load("mine.left_json") == project.load("mine.right_json") == {"ratio": 1.5}
    assert project.kedro("run", "--pipelines=mine", "--only-missing-outputs", "--params=seeds=2") == set()
