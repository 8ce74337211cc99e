import shutil
from pathlib import Path

import pytest

from adapt_kedro import Forecaster, InputError
from adapt_kedro.runs.catalog import open_models

FORMAT_1 = Path(__file__).parents[1] / "auctions" / "forecaster" / "format_1"


def listed(models):
    return [f"{version.number} {version.data}{' *' * version.is_current}" for version in models.versions()]


def test_going_back_follows_what_each_model_replaced(tiny_model, tmp_path):
    models = open_models(data_dir=tmp_path)
    for data in "ab":
        models.save(tiny_model(data))
    assert models.restore().number == 1
    with pytest.raises(InputError, match=r"no earlier model.*1, 2"):
        models.restore()
    models.save(tiny_model("c"))
    assert listed(models) == ["1 a", "2 b", "3 c *"]
    assert models.restore().data == tiny_model.load(tmp_path / "train/model").data == "a"
    assert models.restore(3).data == models.load().data == "c"
    assert {file.name for file in tmp_path.glob("train/model/[!.]*")} == {"model.json", "arrays-c"}
    with pytest.raises(InputError, match=r"no model version 7.*1, 2, 3"):
        models.restore(7)


@pytest.mark.parametrize("then", [lambda models, model: models.save(model("c")), lambda models, _: models.restore()])
def test_a_model_saved_from_python_is_kept_too(then, tiny_model, tmp_path):
    models = open_models(data_dir=tmp_path)
    models.save(tiny_model("a"))
    tiny_model("b").save(tmp_path / "train/model")
    assert listed(models) == ["1 a", "2 b *"]
    then(models, tiny_model)
    assert [tiny_model.load(tmp_path / "train/models" / number).data for number in "12"] == ["a", "b"]
    assert models.load().data != "b"


def test_a_damaged_version_never_replaces_a_sound_one(tiny_model, tmp_path):
    models = open_models(data_dir=tmp_path)
    for data in "ab":
        models.save(tiny_model(data))
    (tmp_path / "train/models/1/arrays-a").unlink()
    with pytest.raises(InputError, match="damaged"):
        models.restore()
    assert models.load().data == "b"


@pytest.mark.parametrize("lose", [lambda folder: (folder / "model.json").write_text("{"), shutil.rmtree])
def test_a_damaged_or_deleted_model_comes_back(lose, tiny_model, tmp_path):
    models = open_models(data_dir=tmp_path)
    models.save(tiny_model("a"))
    lose(tmp_path / "train/model")
    models.restore()
    assert models.load().data == "a"


def test_a_model_of_the_first_release_becomes_the_first_version(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "train/model", ignore=shutil.ignore_patterns("*.csv"))
    stored = {file.name: file.read_bytes() for file in tmp_path.glob("train/model/*")}
    models, model = open_models(data_dir=tmp_path), Forecaster.load(FORMAT_1)
    assert listed(models) == [f"1 {model.data} *"]
    models.save(model)
    assert [version.replaced for version in models.versions()] == [None, 1]
    models.restore()
    assert {file.name: file.read_bytes() for file in tmp_path.glob("train/model/[!.]*")} == stored


def test_versions_outlast_a_copy_that_drops_hidden_files(tiny_model, tmp_path):
    models = open_models(data_dir=tmp_path / "data")
    for data in "abc":
        models.save(tiny_model(data))
    models.restore()
    copy = shutil.copytree(tmp_path / "data", tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    models = open_models(data_dir=copy)
    assert listed(models) == ["1 a", "2 b *", "3 c"]
    assert models.restore().data == "a"
    models.save(tiny_model("d"))
    assert listed(models) == ["1 a", "2 b", "3 c", "4 d *"]
