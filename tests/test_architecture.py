import ast
from pathlib import Path

import pytest
import yaml

import adapt_kedro
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.swoopo import Download
from adapt_kedro.auctions.synthetic import Market
from adapt_kedro.catalog import conf_source
from adapt_kedro.experiments.rule_change import RuleChange
from adapt_kedro.forecasting.advice import Advice
from adapt_kedro.forecasting.mdn import MdnSettings
from adapt_kedro.games.annealing import Annealing
from adapt_kedro.games.infernet import InferNetSettings

PACKAGE = Path(adapt_kedro.__file__).parent
AUCTIONS = {"auctions", "games", "forecasting", "experiments", "reports"}


def imported_by(folder):
    """Outside packages by name, and our own by their first folder."""
    files, names = list((PACKAGE / folder).rglob("*.py")), set()
    assert files
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {name.removeprefix("adapt_kedro.").split(".")[0] for name in names}


@pytest.mark.parametrize("folder", sorted({file.parent.name for file in PACKAGE.glob("*/__init__.py")} - {"pipelines"}))
def test_only_pipelines_and_top_level_files_import_kedro(folder):
    assert not imported_by(folder) & {"kedro", "kedro_datasets", "pipelines", "datasets", "catalog"}


def test_the_markets_never_import_each_other():
    assert not imported_by("supply_chain") & AUCTIONS
    assert all("supply_chain" not in imported_by(folder) for folder in AUCTIONS)
    assert not (imported_by("adaptation") | imported_by("files")) & {*AUCTIONS, "supply_chain"}


def test_python_and_kedro_have_the_same_defaults():
    parameters = yaml.safe_load((conf_source() / "base" / "parameters.yml").read_bytes())
    blocks = {
        "download": Download,
        "synthetic": Market,
        "reading": Reading,
        "infernet": InferNetSettings,
        "annealing": Annealing,
        "mdn": MdnSettings,
        "recommend": Advice,
        "rule_change": RuleChange,
    }
    for name, settings in blocks.items():
        assert settings(**parameters[name]).model_dump() == settings().model_dump()
