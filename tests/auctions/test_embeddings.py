import pytest
from markets import word_vectors

from adapt_kedro import InputError
from adapt_kedro.auctions import embeddings
from adapt_kedro.auctions.embeddings import embed


def test_like_products_are_near_and_each_is_encoded_once(monkeypatch):
    encoded, encode = [], embeddings._encode
    monkeypatch.setattr(embeddings, "_encode", lambda names, encoder: encoded.extend(names) or encode(names, encoder))
    vectors = embed(["Notebook computer", "Laptop", "Frying pan", "Laptop"])
    likeness = vectors @ vectors.loc["Laptop"]
    assert encoded == ["Notebook computer", "Laptop", "Frying pan"]
    assert likeness["Notebook computer"] > likeness["Frying pan"] + 0.3


def test_another_encoders_vectors_are_not_mixed_in():
    with pytest.raises(InputError, match="did not come from the encoder"):
        embed(["Laptop"], known=word_vectors(["Kettle"]))


def test_a_folder_with_no_encoder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Could not load the encoder .* encoder=FOLDER"):
        embed(["Laptop"], str(tmp_path))
