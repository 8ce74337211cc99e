import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import listing

from adapt_kedro import Forecaster, ForecasterSettings, InputError
from adapt_kedro.auctions.forecaster import storage

VERSION_1, VERSION_2, VERSION_3 = (Path(__file__).with_name(f"format_{version}") for version in (1, 2, 3))


@pytest.mark.parametrize("kind", ["fitted", "updated", "everything", "large", "no history"])
def test_a_reloaded_model_predicts_exactly_as_before(kind, model, vectors, history, tmp_path):
    described = history[::40].assign(site="é", timer=5, slot=pd.Categorical(["7"] * len(history[::40])))
    described = described.assign(
        date=pd.date_range("2024", periods=len(described), freq="h"), auction_id=described.index
    )
    saved = {
        "fitted": lambda: model,
        "updated": lambda: model.update(listing(retail_price=[50, 60, 70], duration=[5, 500, 80]), vectors),
        "everything": lambda: Forecaster(7, covariates=["timer", "slot"]).fit(described, vectors),
        "large": lambda: Forecaster(settings=ForecasterSettings(exact_listings=99)).fit(history, vectors),
        "no history": Forecaster().fit,
    }[kind]()
    saved.save(tmp_path)
    loaded = Forecaster.load(tmp_path)
    asked = pd.concat([history[::997], listing(bid_fee=[0.1, 0.6], duration=9)]).assign(timer=5, slot=7)
    before, after = (one.predict(asked, vectors) for one in (saved, loaded))
    np.testing.assert_array_equal(after.log_pmf(asked["duration"]), before.log_pmf(asked["duration"]))
    np.testing.assert_array_equal(after.extrapolation, before.extrapolation)
    assert loaded.get_params() == saved.get_params()
    for table in ("auctions", "batches", "levels", "items"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(saved, table))
    assert {file.suffix for file in tmp_path.glob("[!.]*")} == {".json", ".safetensors"}


def test_a_model_in_format_1_opens_whole_is_refitted_and_says_so(caplog, tmp_path):
    model, stored = Forecaster.load(VERSION_1), storage.read(VERSION_1)
    assert "has format 1, and was refitted" in caplog.text
    assert model.data == "synthetic market"
    assert model.auctions["count"].sum() == pytest.approx(stored.arrays["1/count"].sum())
    assert model.auctions.eval("duration * count").sum() == pytest.approx(
        stored.arrays["1/duration"] @ stored.arrays["1/count"]
    )
    expected = pd.read_csv(VERSION_1 / "expected.csv")
    np.testing.assert_allclose(model.predict(expected).log_pmf(100), expected["log_pmf_100"], atol=0.2)
    model.update(expected.assign(duration=50)).save(tmp_path)
    assert len(Forecaster.load(tmp_path).auctions) == len(model.auctions) + len(expected)


def test_format_1_may_hold_whole_counts_or_no_history(tmp_path):
    stored = storage.read(VERSION_1)
    storage.write(stored._replace(arrays=stored.arrays | {"1/count": 0 * stored.arrays["1/count"] + 2}), tmp_path)
    assert Forecaster.load(tmp_path).auctions["duration"].tolist() == stored.arrays["1/duration"].repeat(2).tolist()
    storage.write(stored._replace(description=stored.description | {"has_history": False}), tmp_path)
    assert Forecaster.load(tmp_path).predict(listing()).mean() == Forecaster().fit().predict(listing()).mean()


def test_a_model_in_format_2_opens_whole_is_refitted_and_says_so(caplog, tmp_path):
    model, stored = Forecaster.load(VERSION_2), storage.read(VERSION_2)
    assert "has format 2, and was refitted" in caplog.text
    listings, auctions = (
        pd.read_parquet(io.BytesIO(stored.arrays[f"ledger/{name}"].tobytes())) for name in ("listings", "auctions")
    )
    records = auctions.join(listings, on="listing").drop(columns="listing")
    pd.testing.assert_frame_equal(model.auctions[records.columns], records)
    kept = "seed", "encoder", "data", "notes"
    assert [getattr(model, name) for name in kept] == [stored.description[name] for name in kept]
    assert (model.covariates, model.settings) == (list(listings.columns[6:]), None)
    expected = pd.read_csv(VERSION_2 / "expected.csv").assign(quantity=0)
    np.testing.assert_allclose(model.predict(expected).log_pmf(100), expected["log_pmf_100"], atol=0.05)
    model.save(tmp_path)
    assert storage.read(tmp_path).format_version == 3
    assert Forecaster.load(tmp_path).get_params() == model.get_params()


def test_a_model_in_format_3_opens_and_predicts_as_when_it_was_saved():
    expected = pd.read_csv(VERSION_3 / "expected.csv")
    forecast = Forecaster.load(VERSION_3).predict(expected, days=7)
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
    folder, calls = shutil.copytree(VERSION_1, tmp_path / "model"), iter([True, False])

    def fill_the_disk(_):
        if not next(calls):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        model.save(folder)
    pd.testing.assert_frame_equal(Forecaster.load(folder).configurations, Forecaster.load(VERSION_1).configurations)
