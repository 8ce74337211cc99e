"""Writes the made-up site's files that docs/analyst.md uses: python examples/make_examples.py"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
FEE, INCREMENT, DILUTION = 0.60, 0.02, -0.35
ITEMS = pd.DataFrame(
    [
        ("Espresso machine", 249.99, 190.0, 1.5, 14),
        ("Wireless headphones", 129.00, 95.0, 1.9, 16),
        ("Robot vacuum", 349.00, 290.0, 0.6, 12),
        ("Fuel voucher", 50.00, 49.0, 1.6, 30),
        ("Games console", 499.00, 450.0, 1.7, 8),
    ],
    columns=["product", "retail price", "cost", "appeal", "usual"],
)
RULE = {"bid fee": FEE, "bid increment": INCREMENT}
# In the last week the site follows its plan.
PLANNED = np.array([22, 41, 4, 20, 20])


def week(start: pd.Timestamp, counts: np.ndarray, generator: np.random.Generator) -> pd.DataFrame:
    mean = ITEMS["appeal"] * ITEMS["retail price"] / (FEE + INCREMENT) * (counts / ITEMS["usual"]) ** DILUTION
    rows = ITEMS.assign(mean=mean).loc[generator.permutation(ITEMS.index.repeat(counts))]
    closed = start + pd.to_timedelta(np.linspace(0.02, 6.98, len(rows)), "D").round("min")
    bids = 1 + generator.gamma(1.5, rows["mean"] / 1.5).astype(int)
    return rows[["product", "retail price"]].assign(**RULE, bids=bids, date=closed)


def main() -> None:
    generator = np.random.default_rng(0)
    starts = pd.date_range(end="2027-03-01", periods=11, freq="7D")
    counts = [(ITEMS["usual"] * generator.lognormal(0, 0.4, len(ITEMS))).round().astype(int) for _ in starts[:-1]]
    counts.append(PLANNED)
    rows = pd.concat([week(*each, generator) for each in zip(starts, counts, strict=True)], ignore_index=True)
    rows.insert(0, "auction id", [f"A{number:04}" for number in rows.index + 1])
    rows[rows["date"] < starts[-1]].to_csv(FOLDER / "history.csv", index=False)
    # Exports overlap, so this one starts two days early.
    rows[rows["date"] >= starts[-1] - pd.Timedelta(days=2)].to_csv(FOLDER / "week.csv", index=False)
    ITEMS[["product", "retail price", "cost"]].assign(**RULE).to_csv(FOLDER / "candidates.csv", index=False)


if __name__ == "__main__":
    main()
