import numpy as np
import pandas as pd
from markets import SMALL, history_of, synthetic

from adapt_kedro import open_catalog

ONE_SEED = SMALL | {"seeds": 1}


def test_reproduce_scores_observed_and_synthetic_durations_apart(run_kedro, tmp_path, open_page):
    run_kedro("reproduce", tmp_path, SMALL | {"synthetic.configurations": 40, "mdn.epochs": 2})
    catalog = open_catalog(data_dir=tmp_path)
    scores, inference = catalog.load("reproduce.scores"), catalog.load("reproduce.inference_scores")
    assert scores.groupby("protocol")["method"].nunique().to_dict() == {"random": 12, "random_synthetic": 12}
    assert set(inference["method"]) == {"GT1", "SA-Avg", "SA-Unified", "InferNet", "Truth"}
    assert inference.groupby("protocol")["data"].first().is_unique
    text = open_page(tmp_path / "reproduce" / "report.html")
    assert all(part in text for part in ("Table 1", "Table 2", "Figure 4", "Figure 5", "6.344", "The paper's claims"))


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
    assert "unseen_fee was skipped: every auction has the same bid_fee" in open_page(tmp_path / "backtest/report.html")

    curves = catalog.load("rule_change.scores")
    assert set(curves["protocol"]) == {"bid_increment = 0.15"}
    nll = curves.pivot(index="seen", columns="method", values="nll")
    assert nll.shape == (2, 6)
    assert nll.loc[0, "update"] == nll.loc[0, "fixed"] == nll.loc[8, "fixed"] != nll.loc[8, "update"]
    assert "Data: mine.csv" in open_page(tmp_path / "rule_change" / "report.html")
