import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markets import SMALL, history_of, listing, synthetic

from adapt_kedro import InputError, open_catalog

TAILED = {"SA-Avg+TAIL", "SA-Unified+TAIL", "InferNet+TAIL"}
ONE_SEED = SMALL | {"seeds": 1, "money_backtest.stretches": 2}


def test_reproduce_scores_observed_and_synthetic_durations_apart(run_kedro, tmp_path, open_page):
    run_kedro("reproduce", tmp_path, SMALL | {"synthetic.configurations": 40, "mdn.epochs": 2})
    catalog = open_catalog(data_dir=tmp_path)
    scores, inference = catalog.load("reproduce.scores"), catalog.load("reproduce.inference_scores")
    assert scores.groupby("protocol")["method"].nunique().to_dict() == {"random": 15, "random_synthetic": 15}
    assert set(inference["method"]) == {"GT1", "SA-Avg", "SA-Unified", "InferNet", "Truth"} | TAILED
    assert inference.groupby("protocol")["data"].first().is_unique
    text = open_page(tmp_path / "reproduce" / "report.html")
    assert all(part in text for part in ("Table 1", "Table 2", "Figure 4", "Figure 5", "6.344", "The paper's claims"))


@pytest.mark.slow
def test_a_users_dated_history_with_one_fee_is_backtested_and_its_newest_rule_found(run_kedro, tmp_path, open_page):
    history = history_of(synthetic(100)).assign(bid_fee=0.6)
    history["bid_increment"] = np.where(history["bid_increment"] > 0.1, 0.15, 0.06)
    day = np.random.default_rng(0).integers(30, size=len(history)) + 20 * (history["bid_increment"] == 0.15)
    history.assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).to_csv(file := tmp_path / "mine.csv")
    protocols = {"backtest.protocols": ["unseen_increment", "unseen_fee", "time"]}
    run_kedro(
        "backtest,rule_change", tmp_path, ONE_SEED | protocols | {"auctions": file, "rule_change.sizes": [0, 8, 500]}
    )
    catalog = open_catalog(data_dir=tmp_path)

    scores = catalog.load("backtest.scores")
    assert scores.groupby("protocol")["seed"].nunique().to_dict() == {"time": 1, "unseen_increment": 2}
    assert set(scores["method"]) == {"GT1", "ADAPT", "ADAPT+"}
    assert catalog.load("backtest.summary").groupby("protocol")["resampled"].first().tolist() == ["periods", "products"]
    text = open_page(tmp_path / "backtest/report.html")
    assert text.index("against a forecast of") < text.index(
        "unseen_fee was skipped: every auction has the same bid_fee"
    )

    curves = catalog.load("rule_change.scores")
    assert set(curves["protocol"]) == {"bid_increment = 0.15"}
    nll = curves.pivot(index="seen", columns="method", values="nll")
    assert nll.shape == (2, 6)
    assert nll.loc[0, "update"] == nll.loc[0, "fixed"] == nll.loc[8, "fixed"] != nll.loc[8, "update"]
    assert "Data: mine.csv" in open_page(tmp_path / "rule_change" / "report.html")


@pytest.mark.slow
def test_each_of_a_users_sites_is_held_out_in_any_currency_and_the_newer_gets_a_curve(run_kedro, tmp_path, open_page):
    history = history_of(synthetic(40)).assign(bid_fee=0.6, bid_increment=0.12).sample(frac=1, random_state=0)
    history["site"] = np.where(history["retail_price"].rank(method="dense") % 2, "north", "south")
    history["weight"] = np.where(history["duration"].index % 3, "light", "heavy")
    history = history.sort_values("site", kind="stable")
    options = ONE_SEED | {"reading.covariates": ["weight"], "reading.order": "oldest_first"}
    options |= {"domain_shift.methods": ["GT2", "ADAPT", "ADAPT+"], "rule_change.site_sizes": [30, 10**6]}
    options |= {"domain_shift.protocols": ["unseen_site"]}
    history.to_csv(file := tmp_path / "sites.csv", index=False)
    run_kedro("domain_shift,rule_change", tmp_path, options | {"auctions": file})
    catalog = open_catalog(data_dir=tmp_path)
    scores, curves = catalog.load("domain_shift.scores"), catalog.load("rule_change.scores")
    assert scores["protocol"].unique().tolist() == ["north_to_south", "south_to_north"]
    assert "north_to_south" in open_page(tmp_path / "domain_shift/report.html")
    fixed = curves.loc[curves["method"] == "fixed"]
    assert fixed["seen"].tolist() == [0, 30]
    assert fixed["nll"].tolist() == pytest.approx([scores.loc[scores["method"] == "ADAPT+", "nll"].iloc[0]] * 2)
    assert "A new site: north_to_south" in open_page(tmp_path / "rule_change/report.html")

    history.loc[history["site"] == "south", ["retail_price", "bid_fee", "bid_increment"]] *= 4
    history.to_csv(file, index=False)
    run_kedro("domain_shift", tmp_path, options | {"auctions": file, "domain_shift.protocols": ["north_to_south"]})
    converted = open_catalog(data_dir=tmp_path).load("domain_shift.scores")
    np.testing.assert_allclose(converted["nll"], scores["nll"][:4], atol=1e-3)


def test_a_history_too_small_for_any_protocol_is_still_backtested_in_money(run_kedro, tmp_path, open_page):
    history = listing(duration=np.random.default_rng(0).geometric(0.01, 60))
    history.to_csv(file := tmp_path / "one.csv", index=False)
    run_kedro("backtest", tmp_path, {"auctions": file})
    assert open_catalog(data_dir=tmp_path).load("backtest.scores").empty
    assert "against a forecast of" in open_page(page := tmp_path / "backtest/report.html")
    assert 'alt="Revenue of each stretch' in page.read_text()
    history.head(5).to_csv(file, index=False)
    for pipeline, cause in {"backtest": "same product", "domain_shift": "one site", "rule_change": "same bid"}.items():
        with pytest.raises(InputError, match=cause):
            run_kedro(pipeline, tmp_path, {"auctions": file})


def test_a_backtest_can_read_its_input_before_torch_is_imported():
    check = "import sys, adapt_kedro.pipelines.backtest; sys.exit(bool({'torch', 'sklearn'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
