"""The wheel, and Kedro's own command, in processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from adapt_kedro import open_catalog

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
HEAVY = ("torch", "sklearn", "numba", "sentence_transformers", "scipy.stats")


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, encoding="cp1252", errors="replace", **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    installing = ["install", "--no-index", "--no-deps", "--no-compile", "--target", folder / "site"]
    run(sys.executable, "-m", "pip", *installing, *folder.glob("*.whl"))
    return folder / "site"


@pytest.fixture(scope="module")
def installed(site, tmp_path_factory):
    """Runs the installed command in a folder of its own, on a Windows-1252 console, for a user with no cache folder."""
    work = tmp_path_factory.mktemp("work")
    nowhere = str(site / "adapt_kedro" / "__init__.py" / "cache")
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "cp1252", "ADAPT_KEDRO_CACHE": nowhere}

    def command(*arguments, status=0, **variables):
        return run(site / "bin" / "adapt-kedro", *arguments, status=status, cwd=work, env=environment | variables)

    command.work = work
    command.first = command(
        "--pipelines=train,forecast", "--params", f"auctions={CASES / 'history.csv'},listings={CASES / 'listings.csv'}"
    )
    return command


def test_the_wheel_has_every_environment_and_nothing_local(site):
    def files(conf):
        return {file.relative_to(conf) for file in conf.rglob("*.yml")}

    assert files(site / "adapt_kedro/conf") == {file for file in files(ROOT / "conf") if file.parts[0] != "local"}


def test_the_wheel_runs_in_an_empty_folder_without_a_warning(installed):
    assert {"model", "forecasts"} <= set(open_catalog(data_dir=installed.work / "data").keys())
    assert [path.name for path in installed.work.iterdir()] == ["data"]
    assert r"\u0141ód\u017a" in installed.first.stdout
    assert "Kedro project" not in installed.first.stdout + installed.first.stderr
    assert "Warning" not in installed.first.stdout + installed.first.stderr


def test_a_forecast_of_known_products_imports_no_heavy_library(installed):
    lines = (CASES / "listings.csv").read_text(encoding="utf-8").splitlines()
    (listings := installed.work.parent / "known.csv").write_text("\n".join(lines[:2]), encoding="utf-8")
    result = installed("--pipelines=forecast", f"--params=listings={listings}", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported.intersection([*HEAVY, "tokenizers"])


def test_kedro_run_takes_parameters_as_typed_and_ends_a_mistake_in_a_few_lines(tmp_path):
    (tmp_path / "run.yml").write_text(f"run:\n  params:\n    auctions: {CASES / 'markup_header.csv'}\n")
    kedro = shutil.which("kedro", path=Path(sys.executable).parent)
    arguments = ["--pipelines=train", f"--config={tmp_path / 'run.yml'}", f"--params=data_dir={tmp_path}/week #1"]
    result = run(kedro, "run", *arguments, status=1, cwd=ROOT)
    assert "markup_header.csv" in result.stderr
    assert "product [/]" in result.stderr
    assert (tmp_path / "week #1").is_dir()
    assert len((result.stdout + result.stderr).splitlines()) < 8
