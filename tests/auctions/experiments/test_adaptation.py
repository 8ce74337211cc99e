import numpy as np
import pytest
from markets import listing, word_vectors

from adapt_kedro import Forecaster
from adapt_kedro.auctions.experiments.adaptation import Adapter
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.records import History


def auctions(size, stretch, seed):
    rng = np.random.default_rng(seed)
    price = rng.choice(np.arange(50, 250, 10.0), size)
    return listing(retail_price=price, duration=rng.geometric(0.72 / (stretch * price)), finished=True)


@pytest.mark.parametrize(("stretch", "size", "better"), [(6, 200, "new alone"), (1, 12, "fixed")])
def test_mixing_and_stacking_follow_whichever_auctions_are_like_the_new_ones(stretch, size, better):
    old, new, test = auctions(2000, 1, 0), auctions(size, stretch, 1), History.from_records(auctions(2000, stretch, 2))
    vectors = word_vectors(old["product"])
    found = Adapter(old, Forecaster().fit(old, vectors), vectors).adapt(new, np.arange(size), test.configurations, 0)
    scores = {method: nll(distribution, test).mean() for method, distribution in found.items()}
    assert max(scores["mixed"], scores["stacked"]) < scores[better] + 0.03
    assert (scores["pooled"] > scores[better] + 0.1) == (stretch > 1)
