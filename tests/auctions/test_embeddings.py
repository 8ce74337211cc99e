import hashlib
import json
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from markets import word_vectors

from adapt_kedro import InputError
from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER, embed
from adapt_kedro.auctions.encoders import cache, encoding, hub

READABLE = ["Laptop", '46" 1080p LCD HDTV', "Kettle™ 🎁", "Sony α7", "Łódź Käse", "Чайник", "", "very " * 300]


@pytest.fixture(autouse=True)
def encoded(monkeypatch, tmp_path, reference):
    """The names that reach the encoder, with an empty cache."""
    monkeypatch.setenv("ADAPT_KEDRO_CACHE", str(tmp_path / "cache"))
    names, encode = [], type(reference).encode
    monkeypatch.setattr(
        type(reference), "encode", lambda self, new, **options: names.extend(new) or encode(self, new, **options)
    )
    return names


@pytest.fixture(scope="module")
def reference():
    return encoding._load(DEFAULT_ENCODER, hub.DEFAULT_REVISION)


@pytest.fixture
def folder(reference, tmp_path):
    reference.save(str(tmp_path / "encoder"), create_model_card=False)
    return tmp_path / "encoder"


def test_like_products_are_near_and_each_is_encoded_once(encoded):
    vectors = embed(["Notebook computer", "Laptop", "Frying pan", "Laptop"])
    likeness = vectors @ vectors.loc["Laptop"]
    assert likeness["Notebook computer"] > likeness["Frying pan"] + 0.3
    again = embed(["Kettle", "Frying pan"])
    assert encoded == ["Notebook computer", "Laptop", "Frying pan", "Kettle"]
    np.testing.assert_array_equal(again.loc["Frying pan"], vectors.loc["Frying pan"])


def test_a_name_that_the_encoder_reads_keeps_its_vector(reference):
    np.testing.assert_allclose(embed(READABLE), reference.encode(READABLE), atol=2e-6)


def test_cached_names_need_neither_sentence_transformers_nor_torch():
    embed(["Laptop"])
    script = "import sys; from adapt_kedro.auctions.embeddings import embed; embed(['Laptop']); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas" in imported
    assert not {"sentence_transformers", "transformers", "torch"} & set(imported)


@pytest.mark.parametrize(
    ("name", "like", "unlike"),
    [
        ("电饭煲", "智能电饭煲", "洗衣机"),
        ("หม้อหุงข้าว", "หม้อหุงข้าวไฟฟ้า", "โทรศัพท์มือถือ"),
        ("전기밥솥", "압력 전기밥솥", "냉장고"),
    ],
)
def test_names_that_the_encoder_cannot_read_are_alike_as_far_as_their_spelling_is(name, like, unlike):
    vectors = embed([name, like, unlike])
    likeness = vectors @ vectors.loc[name]
    assert likeness[unlike] + 0.3 < likeness[like] < 0.95
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("pair", [("Kettle 红", "Kettle 蓝"), ("กา", "ก๋า"), ("パン", "バン"), ("🎁", "🚗")])
def test_names_that_differ_only_in_what_the_encoder_drops_are_told_apart(pair):
    first, second = embed(pair).to_numpy()
    assert first @ second < 0.95


@pytest.mark.parametrize("damage", [lambda whole: b"not a database" * 99, lambda whole: whole[:-600] + bytes(600)])
def test_a_damaged_cache_changes_no_vector(damage, encoded, tmp_path):
    expected, file = embed(["Laptop", "Kettle"]), tmp_path / "cache" / cache.FILE
    assert b"Kettle" not in file.read_bytes()
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        pd.testing.assert_frame_equal(embed(["Laptop", "Kettle"]), expected, check_exact=True)
    assert len(encoded) <= 4


def test_a_folder_is_cached_only_until_it_changes_and_runs_no_code(folder, tmp_path):
    np.testing.assert_allclose(embed(["Laptop", "电饭煲"], str(folder)), embed(["Laptop", "电饭煲"]), atol=2e-6)
    (tmp_path / "encoder" / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: ...")
    modules = tmp_path / "encoder" / "modules.json"
    modules.write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]))
    with pytest.raises(InputError, match="Could not load the encoder"):
        embed(["Laptop"], str(folder))
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_its_tokenizer_is_refused_though_an_earlier_release_cached_its_vectors(folder, encoded):
    for file in (*folder.glob("tokenizer*"), *folder.glob("vocab*")):
        file.unlink()
    # The entry as release 0.2.0 wrote it.
    key, vector = hashlib.sha256(f"{hub.identity(str(folder))}\0Laptop".encode()).digest(), bytes(4 * 384)
    embed(["Kettle"])
    with closing(sqlite3.connect(folder.parent / "cache" / "vectors-1.sqlite")) as database, database:
        database.execute("INSERT INTO vectors VALUES (?, ?, ?)", [key, vector, zlib.crc32(vector)])
    with pytest.raises(InputError, match=r"encoder .* tokenizer.json, are missing"):
        embed(["Laptop"], str(folder))
    assert encoded == ["Kettle"]


def test_vectors_stored_without_spelling_still_take_new_products(reference):
    known = pd.DataFrame(reference.encode(["电饭煲"]), ["电饭煲"])
    np.testing.assert_array_equal(embed(["电饭煲", "Laptop"], known=known).iloc[0], known.iloc[0])


def test_vectors_are_those_of_release_0_2_0_so_that_its_models_take_new_products(encoded):
    then = [[-0.054198, 0.070893, 0.002965, 0.000374], [0.038363, -0.003687, 0.051655, -0.017871]]
    np.testing.assert_allclose(embed(["Laptop", "电饭煲"]).iloc[:, :4], then, atol=3e-6)


def test_another_encoders_vectors_are_not_mixed_in():
    with pytest.raises(InputError, match="did not come from the encoder"):
        embed(["Laptop"], known=word_vectors(["Kettle"]))


def test_a_folder_with_no_encoder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Could not load the encoder .* encoder=FOLDER"):
        embed(["Laptop"], str(tmp_path))
