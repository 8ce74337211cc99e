from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from adapt_kedro.errors import InputError
from adapt_kedro.supply_chain.agents.built_in import BuiltInAgent
from adapt_kedro.supply_chain.agents.novices import DemandPricer, Undercutter
from adapt_kedro.supply_chain.experiments import partial_logs, practice
from adapt_kedro.supply_chain.forecaster import storage
from adapt_kedro.supply_chain.forecaster.games import GameLog, one_log_a_game
from adapt_kedro.supply_chain.forecaster.model import FORECAST_COLUMNS, PriceForecaster
from adapt_kedro.supply_chain.forecaster.prior import Prior, shipped_prior
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table, request_table
from adapt_kedro.supply_chain.prediction import ensemble
from adapt_kedro.supply_chain.prediction.examples import game_examples
from adapt_kedro.supply_chain.prediction.predictors import Rows
from adapt_kedro.supply_chain.prediction.replay import split_games
from adapt_kedro.supply_chain.reader import check_games


@pytest.fixture(scope="module")
def games():
    """Games 0 to 5 of a market with a regular cycle of prices, which simulation alone foresees poorly."""
    logs = []
    for number in range(6):
        rng = np.random.default_rng(number)
        agents = [Undercutter(rng, cut=0.02, floor=0.75, restarts=True), *(BuiltInAgent(rng) for _ in range(5))]
        game = Game(agents, np.random.SeedSequence(number)).play()
        logs.append([table.assign(game=number) for table in (price_table(game), request_table(game))])

    def some(*numbers, last_day=219):
        tables = zip(*(logs[number] for number in numbers), strict=True)
        return tuple(pd.concat(each, ignore_index=True).query(f"day <= {last_day}") for each in tables)

    return some


@pytest.fixture(scope="module")
def fitted(games):
    return PriceForecaster().fit(*games(0, 1, 2, 3))


def rms_and_coverage(forecaster, prices, requests):
    forecast = forecaster.predict(prices, requests)
    truth = game_examples(prices, requests)["change"].set_axis(prices.index)[forecast.index]
    covered = truth.between(forecast["change_p10"], forecast["change_p90"])[truth.notna()]
    return np.sqrt(((forecast["change"] - truth) ** 2).mean()), covered.mean()


@pytest.mark.slow
def test_the_shipped_prior_suits_todays_simulator_and_inputs():
    rows = Rows.of(pd.concat(practice.practice_examples(number, seed=1) for number in range(0, 20, 2)))
    networks = shipped_prior().networks
    errors = rows.y - networks.change.predict(rows.x)
    assert errors.std() < 0.8 * rows.y.std()
    assert np.abs(errors).mean() == pytest.approx(networks.error.predict(rows.x).mean(), rel=0.15)


def test_the_command_that_rebuilds_the_prior_writes_one(tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "MOST_EPOCHS", 1)
    monkeypatch.setattr(
        "sys.argv", ["practice", "--games=3", "--range-games=1", "--workers=1", f"--output={tmp_path / 'prior'}"]
    )
    practice.main()
    prior = Prior.from_arrays(safetensors.numpy.load_file(tmp_path / "prior"))
    shapes = [{name: array.shape for name, array in each.to_arrays().items()} for each in (prior, shipped_prior())]
    assert shapes[0] == shapes[1]


@pytest.mark.slow
def test_an_unfamiliar_market_is_learned_game_by_game(games, fitted):
    none, one, four = (
        np.mean([rms_and_coverage(each, *games(number)) for number in (4, 5)], axis=0)
        for each in (PriceForecaster(), PriceForecaster().fit(*games(0)), fitted)
    )
    assert four[0] < one[0] < 0.85 * none[0]
    assert four[1] == pytest.approx(0.8, abs=0.06)


def test_the_range_is_honest_in_a_first_game_that_the_networks_foresee_poorly(games):
    coverage = [rms_and_coverage(PriceForecaster(), *games(number))[1] for number in range(6)]
    assert np.mean(coverage) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("kind", ["one_product", "requests_bid_on", "late_start", "reports_stop"])
def test_the_range_is_honest_on_a_partial_real_log(real_tables, kind):
    rng = np.random.default_rng(0)
    logs = [getattr(partial_logs, kind)(*log, rng) for log in split_games(*real_tables)]
    coverage = [rms_and_coverage(PriceForecaster(), *check_games(*log))[1] for log in logs]
    assert np.mean(coverage) == pytest.approx(0.8, abs=0.06)


def test_the_range_widens_once_a_miss_can_be_seen_and_not_before(games):
    prices, requests = games(4, last_day=130)
    jolt = 1 - 0.3 * ((prices["day"] >= 100) & (prices["day"] % 20 < 10))
    jolted = prices.assign(low=prices["low"] * jolt, high=prices["high"] * jolt).drop(columns="mean_price")
    calm, wild = (PriceForecaster().predict(each, requests) for each in (prices, jolted))
    pd.testing.assert_frame_equal(calm.query("day < 100"), wild.query("day < 100"), atol=1e-6)
    calm_width, wild_width = (each.query("day > 120").eval("change_p90 - change_p10").mean() for each in (calm, wild))
    assert wild_width > 1.3 * calm_width


def test_a_forecast_fades_when_the_reports_stop(games):
    prices, requests = games(4, last_day=120)
    prices.loc[prices["day"] > 60, ["low", "high"]] = np.nan
    assert PriceForecaster().predict(prices, requests).query("day == 120")["change"].abs().max() < 0.001


def test_a_log_without_prices_or_without_demand_is_refused(games):
    prices, requests = games(4, last_day=40)
    with pytest.raises(InputError, match="no low and high in game 4"):
        PriceForecaster().predict(prices.assign(low=np.nan, high=np.nan), requests)
    with pytest.raises(InputError, match="game 4 counts only the requests that you bid on"):
        PriceForecaster().predict(*partial_logs.demand_counted_from_bids(prices, requests, None))
    eager = requests.assign(own_bid=requests["reserve_price"], own_won=0)
    assert len(PriceForecaster().predict(prices, eager)) == len(prices)


def test_requests_that_are_counted_but_not_listed_are_not_taken_for_bids(games):
    prices, requests = games(4, last_day=60)
    whole, bid_on = (game_examples(prices, each) for each in (requests, requests.dropna(subset="own_bid")))
    for column in ("own_win_share", "market_bid_share_level"):
        np.testing.assert_allclose(bid_on[column], whole[column], atol=0.01)


@pytest.mark.parametrize(("first_day", "name"), [(50, 0), (81, 0), (50, "another name")])
def test_a_second_log_that_starts_later_is_the_same_game(games, first_day, name):
    later = [table.query(f"day >= {first_day}").assign(game=name) for table in games(0, last_day=130)]
    joined = PriceForecaster().fit(*games(0, last_day=80)).update(*later)
    assert joined.games == ["0"]
    expected = PriceForecaster().fit(*games(0, last_day=130)).predict(*games(4, last_day=40))
    pd.testing.assert_frame_equal(joined.predict(*games(4, last_day=40)), expected, atol=1e-6)


def test_a_second_log_that_tells_less_takes_nothing_away(games):
    prices, requests = games(0, last_day=30)
    poorer = GameLog(prices.assign(mean_price=np.nan), requests.dropna(subset="own_bid"))
    (joined,) = one_log_a_game([GameLog(prices, requests), poorer])
    assert (joined.prices["mean_price"].count(), len(joined.requests)) == (prices["mean_price"].count(), len(requests))


def test_a_file_of_release_0_2_opens_whole_and_goes_on_learning(games, tmp_path):
    """Release 0.2.0 wrote this file, of two simulated games, and its forecasts of those games."""
    folder = Path(__file__).with_name("format_1")
    loaded = PriceForecaster.load(folder)
    assert (loaded.seed, loaded.games) == (7, ["round 1", "round 2"])
    stored = storage.decode((folder / storage.FILE_NAME).read_bytes(), "the file").games
    log = [pd.concat(getattr(game, table) for game in stored) for table in ("prices", "requests")]
    forecast = loaded.predict(*log).query("day % 10 == 0")
    np.testing.assert_allclose(forecast["change"], pd.read_csv(folder / "forecasts.csv")["change"], atol=1e-4)
    loaded.update(*games(0, last_day=30)).save(tmp_path)
    assert PriceForecaster.load(tmp_path).games == ["0", "round 1", "round 2"]


def test_updating_is_fitting_on_everything_and_a_game_counts_once(games):
    updated = PriceForecaster().fit(*games(1)).update(*games(0, last_day=100)).update(*games(0, 1))
    updated = updated.update(*games(0, last_day=50))
    shuffled = (table.sample(frac=1, random_state=0) for table in games(0, 1))
    assert updated.games == ["0", "1"]
    expected = PriceForecaster().fit(*shuffled).predict(*games(4))
    pd.testing.assert_frame_equal(updated.predict(*games(4)), expected, atol=1e-5)


def test_another_game_with_a_known_name_is_kept_beside_it(games):
    namesake = (table.assign(game=0) for table in games(1, last_day=30))
    assert PriceForecaster().fit(*games(0, last_day=30)).update(*namesake).games == ["0", "0"]


def test_without_labelled_games_it_is_the_simulated_predictor(games):
    prices, requests = games(0, last_day=40)
    expected = PriceForecaster().predict(prices, requests)
    for given_games in ((), (prices.head(0), requests.head(0)), (prices.drop(columns="mean_price"), requests)):
        forecaster = PriceForecaster().fit(prices, requests).fit(*given_games)
        assert forecaster.games == []
        pd.testing.assert_frame_equal(forecaster.predict(prices, requests), expected)


@settings(max_examples=4)
@given(day=st.integers(1, 209))
def test_a_forecast_in_play_is_the_one_made_after_the_game(games, fitted, day):
    prices, requests = games(4, last_day=day)
    in_play = fitted.predict(prices.drop(columns=["mean_price", "units_ordered"]), requests)
    pd.testing.assert_frame_equal(in_play, fitted.predict(*games(4)).loc[in_play.index], atol=1e-6)


def test_a_log_of_some_products_is_not_taken_for_a_slump_in_demand():
    rng = np.random.default_rng(0)
    agents = [DemandPricer(rng, level=1, slope=0.5), *(BuiltInAgent(rng) for _ in range(5))]
    game = Game(agents, np.random.SeedSequence(0)).play()
    whole = [table.assign(game=0) for table in (price_table(game), request_table(game))]
    half = [table.query("product <= 8") for table in whole]
    assert rms_and_coverage(PriceForecaster(), *half)[0] < 1.15 * rms_and_coverage(PriceForecaster(), *whole)[0]


def test_rows_come_back_with_their_order_index_and_names(games, fitted):
    prices, requests = games(4, 5)
    shuffled = prices.sample(frac=1, random_state=0).rename(index=str)
    forecast = fitted.predict(shuffled, requests)
    keys = ["game", "day", "product"]
    assert list(forecast) == [*keys, *FORECAST_COLUMNS]
    pd.testing.assert_frame_equal(forecast[keys], shuffled.query("day <= 209")[keys], check_dtype=False)
    assert forecast["change"].between(forecast["change_p10"], forecast["change_p90"]).all()
    expected = fitted.predict(prices, requests).rename(index=str).loc[forecast.index]
    pd.testing.assert_frame_equal(forecast, expected, atol=1e-6)


def test_bad_games_are_named_and_change_nothing(games):
    forecaster, (prices, requests) = PriceForecaster().fit(*games(0, last_day=30)), games(1, last_day=30)
    with pytest.raises(InputError, match="product is not from 1 to 16"):
        forecaster.update(prices.assign(product=prices["product"] - 1), requests)
    with pytest.raises(InputError, match="requests must be a pandas DataFrame"):
        forecaster.fit(prices)
    assert forecaster.games == ["0"]


def test_a_saved_forecaster_is_plain_arrays_reloads_exactly_and_goes_on_learning(games, fitted, tmp_path):
    PriceForecaster().save(tmp_path)
    fitted.save(tmp_path)
    (file,) = tmp_path.iterdir()
    assert "learned/centre" in safetensors.numpy.load_file(file)
    loaded = PriceForecaster.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(*games(4)), fitted.predict(*games(4)), check_exact=True)

    PriceForecaster(seed=3).fit(*games(0)).save(tmp_path)
    resumed, expected = PriceForecaster.load(tmp_path).update(*games(1)), PriceForecaster(seed=3).fit(*games(0, 1))
    assert resumed.seed == 3
    pd.testing.assert_frame_equal(resumed.predict(*games(4)), expected.predict(*games(4)), check_exact=True)


def test_a_failed_save_leaves_the_earlier_one(games, tmp_path, monkeypatch):
    PriceForecaster(seed=1).save(tmp_path)

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        PriceForecaster(seed=2).save(tmp_path)
    assert PriceForecaster.load(tmp_path).seed == 1


def test_a_missing_damaged_or_later_file_is_explained(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no saved PriceForecaster"):
        PriceForecaster.load(tmp_path)
    content = PriceForecaster().to_bytes()
    for damaged in (content[:-100], content[:-9000] + bytes(9000), b""):
        with pytest.raises(InputError, match="is damaged"):
            PriceForecaster.from_bytes(damaged)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        later = PriceForecaster().to_bytes()
    with pytest.raises(InputError, match="format version 99"):
        PriceForecaster.from_bytes(later)


def test_an_update_leaves_the_earlier_predictor_as_it_was(games):
    earlier = PriceForecaster()
    assert (earlier.update(*games(0)).games, earlier.games) == (["0"], [])
