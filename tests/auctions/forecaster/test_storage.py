import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import listing

from adapt_kedro import Forecaster, InputError

VERSION_1 = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("kind", ["fitted", "updated", "small", "no history"])
def test_a_reloaded_model_predicts_exactly_as_before(kind, model, vectors, history, tmp_path):
    saved = {
        "fitted": lambda: model,
        "updated": lambda: model.update(listing(retail_price=[50, 60, 70], duration=[5, 500, 80]), vectors),
        "small": lambda: Forecaster().fit(history[:200], vectors),
        "no history": Forecaster().fit,
    }[kind]()
    saved.save(tmp_path)
    asked = pd.concat([history[::997], listing(bid_fee=[0.1, 0.6], duration=9)])
    before, after = (one.predict(asked, vectors) for one in (saved, Forecaster.load(tmp_path)))
    np.testing.assert_array_equal(after.log_pmf(asked["duration"]), before.log_pmf(asked["duration"]))
    np.testing.assert_array_equal(after.extrapolation, before.extrapolation)
    assert {file.suffix for file in tmp_path.glob("[!.]*")} == {".json", ".safetensors"}


def test_a_model_in_format_1_opens_and_predicts_as_when_it_was_saved():
    expected = pd.read_csv(VERSION_1 / "expected.csv")
    forecast = Forecaster.load(VERSION_1).predict(expected)
    np.testing.assert_allclose(forecast.log_pmf(100), expected["log_pmf_100"], rtol=1e-4)


@pytest.mark.parametrize(
    ("pattern", "spoil", "message"),
    [
        ("model.json", lambda content: content[:100], "damaged"),
        ("model.json", lambda content: b"[]", "damaged"),
        ("model.json", lambda content: content.replace(b'"seed": 0', b'"seed": 1'), "damaged"),
        ("arrays-*", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        ("model.json", lambda content: json.dumps({"format_version": 99}).encode(), "version 99.*Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(pattern, spoil, message, tmp_path):
    file = next(shutil.copytree(VERSION_1, tmp_path / "model").glob(pattern))
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        Forecaster.load(file.parent)


def test_a_save_that_fails_half_way_leaves_the_earlier_model(model, tmp_path, monkeypatch):
    folder, write = shutil.copytree(VERSION_1, tmp_path / "model"), Path.write_bytes

    def fill_the_disk(path, content):
        write(path, content[: 50 if content.startswith(b'{\n "format') else None])
        if path.stat().st_size < len(content):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        model.save(folder)
    pd.testing.assert_frame_equal(Forecaster.load(folder).configurations, Forecaster.load(VERSION_1).configurations)
