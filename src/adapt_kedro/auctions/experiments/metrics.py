"""A summary's headline scores as flat numbers, under names that a tracker such as MLflow accepts."""

import re

import pandas as pd

HEADLINES = ["nll", "crps", "floor_share", "gain", "lead", "item_error"]


def flat_metrics(summary: pd.DataFrame) -> dict[str, float]:
    """Such as `lowest_fee.ADAPT_plus.nll`, or on a learning curve `swoopo_to_bidoo.update.seen_100.nll`."""
    metrics: dict[str, float] = {}
    for row in summary.to_dict("records"):
        names = [row["protocol"], re.sub(r"\+$", "_plus", row["method"])]
        names += [f"seen_{row['seen']}"] if "seen" in row else []
        prefix = ".".join(re.sub(r"[^\w.-]+", "_", name) for name in names)
        metrics |= {f"{prefix}.{score}": float(row[score]) for score in HEADLINES if pd.notna(row.get(score))}
    return metrics
