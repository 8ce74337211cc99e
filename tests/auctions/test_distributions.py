import numpy as np
import pytest
import torch
from markets import listing
from scipy import stats

from adapt_kedro import InputError
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.distributions import DurationForecast
from adapt_kedro.auctions.experiments.tabulated import Tabulated
from adapt_kedro.auctions.records import History
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES
from adapt_kedro.auctions.theory.tail import LONGEST, WithTail, fit_tail_weight

ROUNDS = np.arange(1, 6001)[:, None]


def gt1(listings):
    return Equilibrium(Stakes.of(listings), GAMES["GT1"].bidders(len(listings)))


KINDS = {
    "game": gt1(listing(retail_price=[100.0, 20.0], bid_increment=[0.0, 0.12])),
    "mixture": WeibullMixture(*torch.tensor([[[0.0, 0.0]], [[0.9, 2.0]], [[4.0, 6.0]]], dtype=torch.float64)),
    "table": Tabulated.of(stats.gamma([0.8, 3.0], scale=90), 2, "gamma"),
}


@pytest.mark.parametrize("so_far", [(0, 0), (333, 40)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_follows_from_the_probabilities(kind, so_far):
    forecast = DurationForecast(KINDS[kind], 2, np.arange(2), np.array(so_far))
    pmf = forecast.pmf(ROUNDS)
    np.testing.assert_allclose(pmf.sum(0), 1)
    np.testing.assert_allclose(forecast.cdf(ROUNDS), pmf.cumsum(0), atol=1e-9)
    np.testing.assert_allclose(forecast.mean(), (pmf * ROUNDS).sum(0), rtol=1e-3)
    for level in (0.001, 0.3, 0.999):
        np.testing.assert_array_equal(forecast.quantile(level), 1 + (pmf.cumsum(0) < level).sum(0))
    assert forecast.quantile([[0], [1]]).tolist() == [[max(1, n) for n in so_far], [np.inf] * 2]
    np.testing.assert_allclose(forecast.sample(1500, 0, [1, 3]).mean(0), forecast.mean() * [1, 3], rtol=0.08)
    assert forecast[np.array([False, True])].cdf(77) == forecast.cdf(77)[1]


def test_a_live_auction_that_theory_has_ruled_out_ends_at_once():
    forecast = DurationForecast(KINDS["game"], 2, np.array([1]), np.array([900]))
    assert [*forecast.mean(), *forecast.quantile(0.5), *forecast.pmf(900), *forecast.cdf(900)] == [900, 900, 1, 1]


class OnlyCdf:
    def __init__(self, distribution):
        self.cdf = distribution.cdf


@pytest.mark.parametrize("wrap", [lambda given: given, OnlyCdf])
@pytest.mark.parametrize("given", [stats.gamma(0.7, scale=400), stats.lognorm(0.5, scale=800), stats.uniform(0, 3000)])
def test_a_table_scores_as_the_distribution_that_it_was_made_from(given, wrap):
    true = np.diff(given.cdf(np.arange(30_001)))
    rounds = 1 + np.flatnonzero(true > 1e-12)
    found = DurationForecast.of(Tabulated.of(wrap(given), 1, "given"), 1).log_pmf(rounds)
    # A hard end is spread over the step of 2% in which it lies.
    assert true[rounds - 1] @ (np.log(true[rounds - 1]) - found) < (0.01 if given.dist.name == "uniform" else 1e-4)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (np.ones(3), "something with cdf"),
        (stats.expon(scale=[1, 2]), "2 forecasts for 3 listings"),
        (stats.expon(scale=[1, 2, np.nan]), "never be missing"),
    ],
)
def test_an_answer_that_is_no_distribution_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        Tabulated.of(answer, 3, "lab.Mine")


@pytest.mark.parametrize("censored_at", [np.inf, 2000])
def test_a_tails_weight_is_recovered(censored_at):
    generator, game = np.random.default_rng(0), gt1(listing())
    durations = DurationForecast.of(game, 1).sample(4000, 0)[:, 0]
    durations[:400] = np.floor((LONGEST + 1) ** generator.random(400))
    rows = listing(duration=durations.clip(max=censored_at), finished=durations < censored_at)
    known = History.from_records(rows)
    known = History(known.configurations, known.row, known.duration, known.finished, known.count, by_auction=True)
    weight = fit_tail_weight(game.masses(), known)
    assert weight == pytest.approx(0.1, abs=0.012)
    assert np.isfinite(WithTail(game, weight).log_likelihood(known)).all()
