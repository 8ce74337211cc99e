from dataclasses import replace

import numpy as np
import pytest
import torch
from markets import listing, synthetic, word_vectors

from adapt_kedro import equilibrium_log_pmf
from adapt_kedro.auctions.adapt.annealing import anneal_each, anneal_unified
from adapt_kedro.auctions.adapt.game_likelihood import GameLikelihood
from adapt_kedro.auctions.adapt.infernet import fit_infernet
from adapt_kedro.auctions.adapt.settings import Annealing, InferNetSettings
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES, Bidders


def exact_nll(bidders, history):
    return nll(Equilibrium(Stakes.of(history.configurations), bidders), history)


def ideal_history(prices, loss_aversions):
    """Every duration in proportion to its probability, so that the best parameters are the true ones."""
    rounds = np.arange(1, 401)
    rows = listing(retail_price=np.repeat(prices, len(rounds)), duration=np.tile(rounds, len(prices)), finished=True)
    count = np.exp(
        equilibrium_log_pmf(
            rows["duration"], rows["retail_price"], 0.6, 0.12, 0, np.repeat(loss_aversions, len(rounds))
        )
    )
    return History.from_records(rows.assign(count=count)[count > 1e-12])


@pytest.mark.parametrize("unfinished_share", [0, 0.3])
def test_equation_4_as_fitted_is_close_to_the_exact_likelihood(unfinished_share):
    records = synthetic(100)
    history = History.from_tables(*records[:2])
    history = replace(history, finished=np.random.default_rng(0).random(len(history.row)) >= unfinished_share)
    bidders = Bidders.from_table(records.true_distributions)
    np.testing.assert_allclose(GameLikelihood.of(history).nll(bidders), exact_nll(bidders, history), atol=0.015)


def test_annealing_recovers_each_configurations_loss_aversion():
    fitted = anneal_each(
        GAMES["GT3"], ideal_history([20, 30, 40], [0.5, 1, 3]), Annealing(steps=1500, last_temperature=1e-6)
    )
    np.testing.assert_allclose(fitted.loss_aversion, [0.5, 1, 3], rtol=0.15)


def test_unified_annealing_recovers_shared_parameters_and_repeats_for_a_seed():
    history = ideal_history([10, 25, 45], [2, 2, 2])
    first, second = (anneal_unified(GAMES["GT3"], history, Annealing(), seed=3) for _ in range(2))
    assert first.loss_aversion.item() == pytest.approx(2, rel=0.1)
    assert torch.equal(torch.stack(first), torch.stack(second))


def test_infernet_learns_which_products_draw_which_bidders():
    records = synthetic(400, noise=0)
    history, vectors = History.from_tables(*records[:2]), word_vectors(records.configurations["product"])
    known, test = (history.take(part) for part in np.split(np.arange(400), [320]))
    network = fit_infernet(GAMES["GT2"], known, np.arange(320) >= 260, vectors, InferNetSettings(), seed=0)
    best = records.true_distributions["nll"][320:].mean()
    excess = exact_nll(network.infer(test.configurations, vectors), test).mean() - best
    assert excess < 0.3 * (exact_nll(GAMES["GT1"].bidders(len(test)), test).mean() - best)
