import numpy as np
import pandas as pd
import pytest
from markets import history_of, listing, synthetic, word_vectors
from sklearn.base import clone

from adapt_kedro import InputError, backtest_revenue
from adapt_kedro.auctions.adapt.model import Adapt
from adapt_kedro.auctions.adapt.storage import FILE
from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
from adapt_kedro.auctions.theory.parameters import Game

QUICK = {"infernet": {"epochs": 3}, "mdn": {"epochs": 3}}
HISTORY = history_of(synthetic(100)).assign(
    timer=lambda rows: rows["retail_price"] // 200,
    size=lambda rows: np.where(rows["retail_price"] > 90, "big", "small"),
)
VECTORS = word_vectors([*HISTORY["product"], "Kettle"])
NEW = listing(retail_price=[30.0, 200.0, 30.0], size=["small", "unseen", "small"]).set_axis([7, 8, 9])


def power(amount, bidders):
    return amount.sign() * amount.abs() ** (1 - bidders.risk_aversion)


@pytest.mark.parametrize("method", ["ADAPT", "GT1", "GT3+TAIL", "EMB+MDN"])
def test_a_saved_model_gives_the_same_forecasts(method, tmp_path):
    model = Adapt(method=method, covariates=["timer", "size"], **QUICK).fit(HISTORY, VECTORS)
    model.save(tmp_path)
    loaded = Adapt.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict(NEW, VECTORS).log_pmf(40), model.predict(NEW, VECTORS).log_pmf(40))
    known = HISTORY.head(300)
    assert loaded.score(known) == pytest.approx(model.predict(known).log_pmf(known["duration"]).mean())
    assert clone(loaded).fit(HISTORY, VECTORS).score(known) == model.score(known)
    assert loaded.predict(NEW.head(0)).mean().shape == (0,)


def test_bidders_come_a_row_a_listing_and_a_game_leaves_the_rest_rational():
    bidders = Adapt(method="GT3", **QUICK).fit(HISTORY, VECTORS).bidders(NEW, VECTORS)
    assert bidders.index.tolist() == [7, 8, 9]
    assert bidders.loc[7].equals(bidders.loc[9])
    assert bidders.nunique().to_dict() == {"risk_aversion": 2, "loss_aversion": 2, "weighting": 1, "sunk_cost_share": 1}


def test_a_game_of_ones_own_is_fitted_and_must_be_given_again_to_load(tmp_path):
    games = {"os.system": Game(("risk_aversion",), power, {"risk_aversion": (-0.5, 0.5)})}
    model = Adapt(method="os.system", games=games, **QUICK).fit(HISTORY, VECTORS)
    assert model.score(HISTORY) > Adapt(method="GT1").fit(HISTORY).score(HISTORY)
    model.save(tmp_path)
    with pytest.raises(InputError, match="game of your own"):
        Adapt.load(tmp_path)
    assert Adapt.load(tmp_path, games).score(HISTORY) == model.score(HISTORY)


def test_what_it_cannot_do_is_refused_with_the_cause(tmp_path):
    for attempt, message in [
        (lambda: Adapt().predict(NEW), "not been fitted"),
        (lambda: Adapt().fit(listing(duration=[5, 9]), VECTORS), "at least 3"),
        (lambda: Adapt(method="GT9").fit(HISTORY), "GT9 is not a game"),
        (lambda: Adapt.load(tmp_path), "no saved Adapt"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
    Adapt(method="GT1").fit(HISTORY).save(tmp_path)
    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes().replace(b'"seed": 0', b'"seed": 1'))
    with pytest.raises(InputError, match="damaged"):
        Adapt.load(tmp_path)


def test_it_joins_a_backtest_in_money():
    history = HISTORY.sample(600, random_state=0).drop(columns=["timer", "size"])
    found = backtest_revenue(history, {"ADAPT": Adapt(**QUICK)}, rolling=Rolling(stretches=1), embeddings=VECTORS)
    totals = found.forecasts.groupby("method")[["revenue_mean", "revenue"]].sum()
    assert totals.loc["ADAPT", "revenue_mean"] == pytest.approx(totals.loc["ADAPT", "revenue"], rel=0.5)


def test_auctions_with_no_bid_and_repeated_ids_change_nothing():
    history = HISTORY.assign(auction_id=np.arange(len(HISTORY)).astype(str))
    more = pd.concat([history, history.tail(50), history.head(50).assign(duration=0, auction_id=None)])
    fits = [Adapt(method="GT1+TAIL").fit(rows).score(history) for rows in (history, more)]
    assert fits[0] == fits[1]
