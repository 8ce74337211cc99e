import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapt_kedro.supply_chain import rules
from adapt_kedro.supply_chain.agents.roster import LINEUPS, rival, tactex
from adapt_kedro.supply_chain.market.customers import draw_demand
from adapt_kedro.supply_chain.market.game import Game
from adapt_kedro.supply_chain.market.logs import price_table, request_table
from adapt_kedro.supply_chain.prediction.demand import DemandModel
from adapt_kedro.supply_chain.prediction.demand_grid import expected_demand
from adapt_kedro.supply_chain.prediction.examples import INPUTS, game_examples
from adapt_kedro.supply_chain.prediction.features import FEATURES


@pytest.fixture(scope="module")
def examples(tables):
    return game_examples(*tables)


def test_there_are_31_features_and_every_input_is_finite(examples):
    assert len(set(FEATURES)) == 31
    assert len(set(INPUTS)) == len(INPUTS)
    assert np.isfinite(examples[INPUTS]).all(axis=None)


@settings(max_examples=10)
@given(day=st.integers(0, rules.LAST_DAY - 1), seed=st.integers(0, 2**32))
def test_no_input_uses_a_later_day_or_a_label_column(tables, examples, day, seed):
    rng = np.random.default_rng(seed)

    def scrambled(table, columns):
        table, later = table.copy(), table["day"] > day
        table.loc[later, columns] = table.loc[later, columns].sample(frac=1, random_state=rng).to_numpy()
        return table

    prices = scrambled(tables[0], ["requests", "units_requested", "low", "high", "quote_soon", "quote_mid"])
    prices[["mean_price", "units_ordered"]] = rng.uniform(1, 2000, (len(prices), 2))
    requests = scrambled(tables[1], ["product", "quantity", "reserve_price", "own_bid", "own_won"])
    altered, known = game_examples(prices, requests), examples["day"] <= day
    pd.testing.assert_frame_equal(altered.loc[known, INPUTS], examples.loc[known, INPUTS], check_exact=True)


def test_the_agent_computes_in_play_the_features_that_it_is_trained_on():
    seen, rng = [], np.random.default_rng(0)

    def record(history):
        seen.append(history.features())
        return np.zeros(rules.PRODUCTS)

    game = Game([tactex(record, rng), *(rival(name, rng) for name in LINEUPS["1"])], np.random.SeedSequence(0)).play()
    examples = game_examples(price_table(game), request_table(game, seat=0))
    np.testing.assert_allclose(
        np.vstack(seen), examples.loc[examples["day"] < rules.LAST_DAY, list(FEATURES)], atol=1e-6
    )


def test_the_label_and_the_heuristic_on_a_straight_line(tables):
    line = tables[0]["base_price"] * (1 - 0.002 * tables[0]["day"])
    examples = game_examples(tables[0].assign(low=line - 5, high=line + 5, mean_price=line), tables[1])
    np.testing.assert_allclose(examples.query("1 <= day < 210")[["price_trend", "change"]], -0.02, atol=1e-6)
    assert examples.query("day >= 210")["change"].isna().all()


def test_rows_may_come_in_any_order_and_days_without_a_sale_may_be_left_out(tables, examples):
    kept = tables[0].dropna(subset="low").sample(frac=1, random_state=0)
    shuffled = game_examples(kept, tables[1].sample(frac=1, random_state=0))
    # The quotes of the days left out go with them.
    others = [name for name in examples if "quote" not in name]
    np.testing.assert_allclose(shuffled[others], examples.loc[kept.index, others], atol=1e-3)


def test_the_demand_model_beats_the_latest_count_and_the_grid_beats_it_ten_days_on():
    rng, errors = np.random.default_rng(0), []
    for _ in range(10):
        demand, model = draw_demand(rng), DemandModel()
        requests = rng.poisson((demand / rules.SEGMENT_SIZE)[:, rules.SEGMENT])
        counts = requests @ np.eye(3)[rules.SEGMENT]
        on_grid = expected_demand(counts, (10,))[:, :, 0]
        for day in range(1, rules.DAYS - 10):
            model.observe(requests[day])
            now, later = model.forecast(np.array([0, 10]))
            errors.append([*([now, counts[day]] - demand[day]), *([later, now, on_grid[day]] - demand[day + 10])])
    level, count, forecast, unchanged, grid = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
    assert level < 0.6 * count
    assert grid < 0.98 * forecast < 0.93 * unchanged
