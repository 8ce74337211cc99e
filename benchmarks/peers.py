"""ADAPT+ beside its peers on both real sites: the README's table, figure and fit times.

The run is `kedro run --env peers --pipelines=domain_shift`, as conf/peers sets it out. Arguments go to its `--params`.
Fits that an earlier run has made are kept. `--figure` also draws docs/peers.png.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import BIDOO_DIR, SWOOPO_DIR, cpu_seconds, load, show

from adapt_kedro import Forecaster, open_catalog
from adapt_kedro.auctions.peers.boosted_hazard import BoostedHazard
from adapt_kedro.auctions.reports.look import GREY, PURPLE
from adapt_kedro.pages.figures import panels, png

ROOT = Path(__file__).parents[1]
NAMES = {
    "time": "Bidoo: later auctions",
    "schedules": "Bidoo: schedules",
    "swoopo_to_bidoo": "Bidoo, from Swoopo alone",
    "bidoo_to_swoopo": "Swoopo, from Bidoo alone",
    "unseen_product_on_swoopo": "Swoopo: unseen products",
    "unseen_category_on_swoopo": "Swoopo: unseen kinds",
    "unseen_increment": "Swoopo: unseen increments",
    "unseen_fee": "Swoopo: unseen fees",
    "lowest_increment": "Swoopo: the lowest increment",
    "lowest_fee": "Swoopo: the lowest fee",
}


def report(summary: pd.DataFrame) -> pd.DataFrame:
    """Prints the tables, and returns ADAPT+'s row for each protocol."""
    for score in ("nll", "crps", "floor_share"):
        show(f"{score}. Data: Swoopo and Bidoo", summary.pivot_table(score, "method", "protocol", sort=False), 4)
    ours = summary[summary["method"] == "ADAPT+"].set_index("protocol")
    show("ADAPT+ against the best other", ours[["nll", "rival", "lead", "lead_low", "lead_high", "bids_ratio"]], 4)
    return ours


def draw(ours: pd.DataFrame) -> bytes:
    figure, (panel,) = panels("ADAPT+ against the best other method", "Swoopo and Bidoo, real auctions", height=5)
    position, blank = np.arange(len(ours)), {"color": "white", "pad": 0}
    panel.errorbar(ours["lead"], position, xerr=ours["lead_high"] - ours["lead"], fmt="o", color=PURPLE, capsize=3)
    for at, row in enumerate(ours.itertuples()):
        label = f"{row.nll:.3f} against {row.nll + row.lead:.3f} ({row.rival.replace('_', ' ')})"
        panel.annotate(label, (row.lead, at), (0, 7), textcoords="offset points", ha="center", fontsize=8, bbox=blank)
    panel.axvline(0, color=GREY, zorder=0)
    panel.set_yticks(position, [NAMES.get(protocol, protocol) for protocol in ours.index])
    panel.set_ylim(len(ours) - 0.5, -0.8)
    panel.set_xlabel("lead in NLL, nats, with its 95% interval (right of 0: ADAPT+ is better)")
    panel.margins(x=0.15)
    return png(figure)


def time_fits() -> None:
    """Side by side on one thread, given embeddings: the least of three fits each."""
    data = load("bidoo")
    history, covariates = data.splits("time")[0].past.history(), ["timer", "shipping"]
    peer = BoostedHazard().fit(history, data.embeddings, np.arange(len(history)) >= 0.8 * len(history), covariates)
    fits = {"ADAPT+": lambda: Forecaster(covariates=covariates).fit(history, data.embeddings)}
    choosing = {}
    for name, is_schedule in (("boosted hazard", False), ("boosted hazard, with supply", True)):
        seconds, (inputs, settings) = cpu_seconds(peer.choose, False, is_schedule)
        label = f"{name} {settings}, reading {inputs.timed}"
        choosing[label] = seconds
        fits[label] = lambda inputs=inputs, settings=settings: peer.train(peer.tally(inputs), inputs, settings)
    least = pd.DataFrame([{name: cpu_seconds(fit)[0] for name, fit in fits.items()} for _ in range(3)]).min()
    table = pd.DataFrame({"fit": least, "choosing settings": choosing})
    show(f"CPU seconds. Data: Bidoo's first {len(history):,} auctions", table, 2)


def main() -> None:
    given = dict(argument.split("=", 1) for argument in sys.argv[1:] if argument != "--figure")
    params = {"data_dir": ROOT / "data", "swoopo_dir": SWOOPO_DIR, "bidoo_dir": BIDOO_DIR} | given
    listed = ",".join(f"{name}={value}" for name, value in params.items() if value)
    run = ["run", "--env=peers", "--pipelines=domain_shift", "--only-missing-outputs", f"--params={listed}"]
    subprocess.run([sys.executable, "-m", "kedro", *run], cwd=ROOT, check=True)
    ours = report(open_catalog("peers", params["data_dir"]).load("domain_shift.summary"))
    if "--figure" in sys.argv:
        (ROOT / "docs" / "peers.png").write_bytes(draw(ours))
    time_fits()


if __name__ == "__main__":
    main()
