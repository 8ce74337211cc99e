import pandas as pd
import pytest

from adapt_kedro.supply_chain.experiments.realism import market_statistics, replay_against_built_ins


def test_a_real_games_requests_and_bids_make_its_prices_against_our_built_in_agents(real_tables):
    prices, requests = real_tables
    ours = pd.concat(replay_against_built_ins(its, game).assign(game=game) for game, its in requests.groupby("game"))
    assert market_statistics(ours).to_dict() == pytest.approx(market_statistics(prices).to_dict(), rel=0.05)
    both = prices.merge(ours, on=["game", "day", "product"])
    assert ((both["mean_price_x"] - both["mean_price_y"]) / both["base_price_x"]).std() < 0.01
