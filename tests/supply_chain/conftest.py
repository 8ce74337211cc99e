import pandas as pd
import pytest

from adapt_kedro.supply_chain.experiments.tournaments import Fixture, play
from adapt_kedro.supply_chain.market.logs import price_table, request_table


@pytest.fixture(scope="session")
def game():
    return play(Fixture("test", "2", seed=0), predictor=None)


@pytest.fixture(scope="session")
def tables(game):
    return price_table(game), request_table(game, seat=0)


@pytest.fixture(scope="session")
def real_tables(shared):
    folder = shared / "tac_scm" / "games"
    return pd.read_csv(folder / "prices.csv"), pd.read_csv(folder / "requests.csv.gz")
