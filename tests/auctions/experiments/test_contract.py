"""Every built-in method keeps the contract, and a method that leaks does not."""

import numpy as np
import pytest
from scipy import stats

from adapt_kedro.auctions.experiments.contract import PROMISES, Trial, check_method

NETWORKS = ["GT1+MDN", "GT2+MDN", "EMB+MDN", "GT1+EMB+MDN", "GT2+EMB+MDN", "GT1+GT2+MDN", "ADAPT"]
METHODS = ["GT1", "GT2", "GT3", "SA-Avg", "SA-Unified", "GT1+TAIL", "GT2+TAIL", "SA-Avg+TAIL", *NETWORKS, "ADAPT+"]


@pytest.fixture(scope="module")
def trial():
    return Trial(*METHODS)


@pytest.mark.parametrize("promise", PROMISES)
@pytest.mark.parametrize("method", METHODS)
def test_a_built_in_method_keeps_its_promise(trial, method, promise):
    assert promise(trial, method)


class ScalesByTheTestRows:
    def fit(self, history):
        self.mean = history["duration"].mean()
        return self

    def predict(self, listings):
        return stats.expon(scale=self.mean * listings["retail_price"] / listings["retail_price"].mean())


class ForgetsItsSeed(ScalesByTheTestRows):
    def predict(self, listings):
        return stats.expon(scale=self.mean + np.random.default_rng().random())


@pytest.mark.parametrize(
    ("method", "broken"), [(ScalesByTheTestRows, "which others are tested"), (ForgetsItsSeed, "the same seed")]
)
def test_a_broken_promise_is_named(method, broken):
    with pytest.raises(AssertionError, match=broken):
        check_method(method)
