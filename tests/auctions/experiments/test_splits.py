import numpy as np
import pandas as pd
import pytest
from markets import synthetic

from adapt_kedro import InputError
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES


def splits(protocol, configurations, auctions, seeds=2):
    return build_splits(assign_roles([protocol], configurations, auctions, seeds)[0], configurations, auctions)


def gt1_scores(split):
    return nll(Equilibrium(Stakes.of(split.test.configurations), GAMES["GT1"].bidders(len(split.test))), split.test)


@pytest.mark.parametrize(
    ("protocol", "seeds", "tested", "expected"),
    [
        ("random", 8, 8 * 128, 6.922),
        ("increment_shift", 1, 201, 10.014),
        ("fee_shift", 1, 80, 11.142),
        ("unseen_product", 1, 1196, 6.586),
        ("unseen_increment", 1, 1196, 6.586),
        ("unseen_fee", 1, 1196, 6.586),
    ],
)
def test_gt1_has_its_reference_score_on_swoopo(protocol, seeds, tested, expected, swoopo):
    scores = np.concatenate([gt1_scores(split) for split in splits(protocol, *swoopo[:2], seeds)])
    assert (len(scores), scores.mean()) == (tested, pytest.approx(expected, abs=5e-4))


@pytest.mark.parametrize(
    ("protocol", "column"),
    [
        ("increment_shift", "bid_increment"),
        ("fee_shift", "bid_fee"),
        ("unseen_product", "product"),
        ("unseen_increment", "bid_increment"),
        ("unseen_fee", "bid_fee"),
    ],
)
def test_what_is_tested_is_never_seen(protocol, column):
    for split in splits(protocol, *synthetic(100)[:2]):
        assert set(split.test.configurations[column]).isdisjoint(split.known.configurations[column])
        assert len(split.training) + len(split.validation) + len(split.test) == 100


def test_a_split_by_time_tests_only_later_auctions():
    configurations, auctions = synthetic(100)[:2]
    day = np.random.default_rng(0).integers(1, 101, len(auctions))
    dated = auctions.assign(duration=day, date=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"))
    (split,) = splits("time", configurations, dated)
    assert split.known.duration.max() < split.test.duration.min()
    assert split.test.count.sum() / len(auctions) == pytest.approx(0.2, abs=0.02)


def test_an_unsupported_protocol_is_skipped_with_its_reason():
    configurations, auctions = synthetic(100)[:2]
    one_fee = configurations.assign(bid_fee=0.5)
    roles, skipped = assign_roles(["unseen_fee", "random", "time"], one_fee, auctions, 1)
    assert set(roles["protocol"]) == {"random"}
    assert skipped["reason"].str.contains("same bid_fee|no dates").tolist() == [True, True]
    with pytest.raises(InputError, match="same bid_fee"):
        assign_roles(["fee_shift"], one_fee, auctions, 1)
