import numpy as np
import torch
from markets import synthetic
from scipy.stats import weibull_min

from adapt_kedro.auctions.adapt.mixture_likelihood import MixtureLikelihood
from adapt_kedro.auctions.adapt.weibull import WeibullMixture
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.records import History


def test_equation_5_matches_scipy():
    def cdf(x):
        return 0.25 * weibull_min.cdf(x, 0.8, scale=20) + 0.75 * weibull_min.cdf(x, 2, scale=300)

    parts = torch.tensor([(0, 0.8, np.log(20)), (np.log(3), 2, np.log(300))], dtype=torch.float64)
    mixture, n = WeibullMixture(*parts.T[..., None]).double(), np.array([1, 2, 30, 700])
    expected = cdf(n + 0.5) - np.where(n > 1, cdf(n - 0.5), 0)
    np.testing.assert_allclose(mixture.log_probability(torch.tensor(n).double()).exp(), expected, rtol=1e-9)


def test_equation_6_as_fitted_is_close_to_the_exact_likelihood():
    history = History.from_tables(*synthetic(100)[:2])
    log_scale = torch.tensor(np.log(history.average(history.duration)))[None] + torch.tensor([[-1.0], [0.3]])
    mixture = WeibullMixture(torch.zeros_like(log_scale), torch.full_like(log_scale, 1.2), log_scale).double()
    np.testing.assert_allclose(MixtureLikelihood.of(history).nll(mixture), nll(mixture, history), atol=0.02)
