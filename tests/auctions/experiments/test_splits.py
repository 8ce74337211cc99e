import numpy as np
import pandas as pd
import pytest
from markets import synthetic

from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.options import Download, Market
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
        ("lowest_increment", 1, 121, 9.267),
        ("lowest_fee", 1, 491, 6.584),
        ("unseen_product", 1, 1196, 6.586),
        ("unseen_increment", 1, 1196, 6.586),
        ("unseen_fee", 1, 1196, 6.586),
    ],
)
def test_gt1_has_its_reference_score_on_swoopo(protocol, seeds, tested, expected, swoopo):
    scores = np.concatenate([gt1_scores(split) for split in splits(protocol, *swoopo[:2], seeds)])
    assert (len(scores), scores.mean()) == (tested, pytest.approx(expected, abs=5e-4))


def test_the_protocols_of_two_real_sites_have_their_reference_rows_and_scores(shared):
    records = ingest("real", None, shared / "swoopo", Reading(), Market(), Download(), shared / "bidoo")[:2]
    found = {
        split.protocol: (
            len(split.past.auctions),
            len(split.future.auctions),
            round(np.average(gt1_scores(split), weights=split.test.weights), 3),
        )
        for split in build_splits(assign_roles(["time", "unseen_site"], *records, 1)[0], *records)
    }
    assert found == {
        "time": (39_618, 9_905, 7.353),
        "swoopo_to_bidoo": (106_959, 9_905, 7.353),
        "bidoo_to_swoopo": (39_618, 106_959, 6.586),
    }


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


@pytest.mark.parametrize("clock", ["date", "sequence"])
def test_a_split_by_time_tests_only_later_auctions(clock):
    configurations, auctions = synthetic(100)[:2]
    day = np.random.default_rng(0).integers(1, 101, len(auctions))
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D") if clock == "date" else day
    dated = auctions.assign(duration=day, **{clock: time})
    (split,) = splits("time", configurations, dated)
    assert split.known.duration.max() < split.test.duration.min()
    assert split.test.count.sum() / len(auctions) == pytest.approx(0.2, abs=0.02)


def test_an_unsupported_protocol_is_skipped_with_its_reason():
    configurations, auctions = synthetic(100)[:2]
    one_fee = configurations.assign(bid_fee=0.5)
    roles, skipped = assign_roles(["unseen_fee", "random", "time"], one_fee, auctions, 1)
    assert set(roles["protocol"]) == {"random"}
    assert skipped["reason"].str.contains("same bid_fee|no dates").tolist() == [True, True]


def test_the_sound_shifts_run_beside_the_published_ones_only_if_something_is_mislabelled():
    configurations, auctions = synthetic(100)[:2]
    names = ["lowest_fee", "fee_shift"]
    assert set(assign_roles(names, configurations, auctions, 1)[0]["protocol"]) == {"fee_shift"}
    marked = configurations.assign(mislabelled=configurations["bid_fee"] == 0.3)
    sound, published = build_splits(assign_roles(names, marked, auctions, 1)[0], marked, auctions)
    assert [set(split.test.configurations["bid_fee"]) for split in (sound, published)] == [{0.5}, {0.3}]
    assert 0.3 not in set(sound.known.configurations["bid_fee"])


def test_each_site_is_held_out_and_a_rule_shift_stays_within_the_sites_that_have_one():
    configurations, auctions = synthetic(100)[:2]
    sited = configurations.assign(site=np.resize(["a", "b", "c"], 100))
    sited.loc[sited["site"] == "c", "bid_fee"] = 0.05
    held = splits("unseen_site", sited, auctions, seeds=1)
    assert [split.protocol for split in held] == ["others_to_c", "others_to_b", "others_to_a"]
    for split, site in zip(held, "cba", strict=True):
        assert set(split.test.configurations["site"]) == {site} == set("abc") - set(split.known.configurations["site"])
    shift, again = splits("fee_shift", sited, auctions)
    assert (set(shift.test.configurations["bid_fee"]), set(shift.configurations["site"])) == ({0.3}, {"a", "b"})
    assert (again.first_seed, (again.held_out != shift.held_out).any()) == (0, True)
