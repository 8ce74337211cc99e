import pytest
from markets import history_of, synthetic, word_vectors

from adapt_kedro import Forecaster


@pytest.fixture(scope="session")
def history():
    return history_of(synthetic(400, noise=0))


@pytest.fixture(scope="session")
def vectors(history):
    return word_vectors([*history["product"], "Kettle", "Teapot"])


@pytest.fixture(scope="session")
def model(history, vectors):
    return Forecaster().fit(history, vectors)
