"""The hazard of simulated bidders. Run this module to write `simulated_bidders.csv` again."""

import numpy as np
import pandas as pd
import torch
from scipy.ndimage import gaussian_filter1d

from adapt_kedro.auctions.forecaster.exposure import LOG_CENTRES
from adapt_kedro.auctions.forecaster.prior_mean import TABLE
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import Bidders

# α·v, λ, δ and σ. Between them their auctions last from about half of GT1's to about twice.
POPULATIONS = {
    "GT1": (0.0, 1.0, 1.0, 0.0),
    "GT3, cautious": (0.5, 1.8, 1.0, 0.0),
    "GT3, risk-seeking": (-1.5, 0.9, 1.0, 0.0),
    "GT2, swayed by sunk costs": (0.5, 1.0, 0.85, 0.2),
}
INCREMENT_SHARES = (0.0, 0.015, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5, 0.8)
THEORY_BIDS = 2000
# Theory's hazard is infinite at its last round, which real auctions do outlast. It is capped, then smoothed over
# about this much of log time, and held constant past the latest time.
HIGHEST_LOG_HAZARD, SMOOTHING, LATEST = 0.5, 0.5, 12.0


def simulate_log_hazards() -> pd.DataFrame:
    """The populations' mean log hazard, with a row for each share d / (b + d) and a column for each bin."""
    share = np.array(INCREMENT_SHARES)
    stakes = Stakes.from_amounts(np.full(len(share), float(THEORY_BIDS)), 1 - share, share)
    step = 0.1
    rounds = np.rint(THEORY_BIDS * np.exp(np.arange(np.log(0.02), np.log(LATEST), step))).astype(np.int64)
    log_hazards = []
    for relative_risk_aversion, *others in POPULATIONS.values():
        bidders = Bidders(relative_risk_aversion / stakes.prize, *(torch.full_like(stakes.prize, x) for x in others))
        with np.errstate(divide="ignore", invalid="ignore"):
            hazard = -np.diff(np.log(Equilibrium(stakes, bidders).survival_on(rounds))) / np.diff(rounds) * THEORY_BIDS
            log_hazards.append(np.fmin(np.log(hazard), HIGHEST_LOG_HAZARD))
    smooth = gaussian_filter1d(np.mean(log_hazards, axis=0), SMOOTHING / step, mode="nearest")
    log_time = np.log(rounds[:-1] / THEORY_BIDS) + step / 2
    table = pd.DataFrame([np.interp(LOG_CENTRES, log_time, row) for row in smooth], pd.Index(share, name="share"))
    return table.round(3)


if __name__ == "__main__":
    simulate_log_hazards().to_csv(TABLE)
