import numpy as np
import pandas as pd
import pytest
from markets import synthetic, word_vectors

from adapt_kedro.auctions.experiments.design import Design
from adapt_kedro.auctions.experiments.fits import fits_of
from adapt_kedro.auctions.experiments.outside_stage import fit_outside
from adapt_kedro.auctions.experiments.scores import nll
from adapt_kedro.auctions.experiments.splits import assign_roles, build_splits
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.sources.ingest import ingest
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES


def splits(protocol, configurations, auctions, seeds=2):
    roles, _ = assign_roles([protocol], configurations, auctions, seeds, word_vectors(configurations["product"]))
    return build_splits(roles, configurations, auctions)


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
        ("unseen_category", "product"),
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


def test_any_pair_of_sites_is_a_protocol_and_any_protocol_can_be_confined_to_a_site():
    configurations, auctions = synthetic(100)[:2]
    sited = configurations.assign(site=np.resize(["a", "b.com", "c"], 100))

    def sites(protocol):
        sides = ((split.known, split.test) for split in splits(protocol, sited, auctions, seeds=1))
        return [tuple("+".join(side.configurations["site"].unique()) for side in pair) for pair in sides]

    assert sites("c_to_b.com") == [("c", "b.com")]
    assert len({pair for pair in sites("site_pairs") if pair[0] != pair[1] and "+" not in pair[0]}) == 6
    assert sites("random_on_b.com") == [("b.com", "b.com")]
    skipped = assign_roles(["a_to_d", "random_on_d"], sited, auctions, 1)[1]
    assert skipped["reason"].tolist() == ["the history's sites are a, b.com, c"] * 2


def test_a_category_is_held_out_whole_whatever_the_durations():
    configurations, auctions = synthetic(100)[:2]
    kind = np.arange(100) % 5
    named = configurations.assign(product=[f"item {number}" for number in range(100)])
    vectors = pd.DataFrame(np.eye(5)[kind] + np.random.default_rng(0).normal(0, 0.05, (100, 5)), named["product"])
    roles, again = (
        assign_roles(["unseen_category"], named, rows, 1, vectors)[0]
        for rows in (auctions, auctions.assign(duration=1))
    )
    tested = roles[roles["role"] == "test"].groupby("seed")["configuration"]
    assert sorted(tested.agg(list)) == [list(range(first, 100, 5)) for first in range(5)]
    pd.testing.assert_frame_equal(roles, again)


def ordered(clock):
    configurations, auctions = synthetic(100)[:2]
    auctions = pd.concat([auctions] * 2).sample(12_000, random_state=0, ignore_index=True)
    time = (
        pd.Timestamp("2024-01-01") + pd.to_timedelta(auctions.index * 10, "min") if clock == "date" else auctions.index
    )
    return configurations, auctions.assign(**{clock: time})


@pytest.mark.parametrize(("clock", "sizes"), [("sequence", [1000, 1000, 400]), ("date", [1008, 1008, 384])])
def test_schedules_cut_the_test_period_and_share_one_fit_unless_refitted(clock, sizes):
    once, refitted = (splits(name, *ordered(clock)) for name in ("schedules", "schedules_refitted"))
    assert [split.listings()["quantity"].sum() for split in once] == sizes
    assert [split.days for split in once] == pytest.approx([7, 7, 7 if clock == "sequence" else 10 / 3])
    assert [len(fits_of("ADAPT", each)) for each in (once, refitted)] == [1, 3]
    assert [len(split.past.auctions) for split in refitted] == np.cumsum([9600, *sizes[:-1]]).tolist()
    assert all(split.past.auctions[clock].max() < split.future.auctions[clock].min() for split in once + refitted)


def test_an_outside_method_is_told_a_schedules_counts_and_nothing_of_its_outcomes_or_order():
    class Spy:
        def fit(self, history, held_out, weights):
            assert history.loc[held_out, "sequence"].tolist() == list(range(7680, 9600))
            assert set(weights) == {1}

        def predict(self, listings, days):
            return listings, days

    configurations, auctions = ordered("sequence")
    split = splits("schedules", configurations, auctions)[1]
    listings, days = fit_outside(Spy, split, word_vectors(configurations["product"]))(split.listings(), split.days)
    assert list(listings) == ["product", "retail_price", "bid_fee", "bid_increment", "fixed_price", "quantity"]
    assert (days, listings["product"].is_monotonic_increasing, listings.index[0]) == (7, True, 0)


@pytest.mark.parametrize("site", ["bidoo", "elsewhere"])
@pytest.mark.parametrize(
    ("has_order", "chosen", "by_auction"),
    [(False, None, False), (True, None, True), (False, "auctions", True), (True, "configurations", False)],
)
def test_what_counts_equally_follows_the_order_or_the_parameter_and_no_name(site, has_order, chosen, by_auction):
    configurations, auctions = ordered("sequence")
    records = configurations.assign(site=site), auctions if has_order else auctions.drop(columns="sequence")
    (split,) = build_splits(assign_roles(Design(["random"], count_equally=chosen), *records, 1)[0], *records)
    assert split.known.by_auction == split.test.by_auction == by_auction


def test_auctions_with_no_bid_are_on_neither_side():
    configurations, auctions = synthetic(100)[:2]
    unsold = auctions.assign(
        duration=auctions["duration"].mask((auctions["configuration"] == 3) | (auctions.index < 5), 0)
    )
    (split,) = splits("random", configurations, unsold, 1)
    assert len(split.configurations) == 99
    assert split.known.count.sum() + split.test.count.sum() == (unsold["duration"] > 0).sum()
