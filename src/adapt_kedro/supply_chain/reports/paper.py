"""What Pardoe and Stone report, for comparison only. Their games had the competition's agents."""

import pandas as pd

TABLE_4 = pd.DataFrame(
    [
        ("heuristic", 0.1173, 0.1220, 0.1074, 0.1107),
        ("1", 0.0606, 0.0740, 0.0657, 0.0647),
        ("2", 0.0636, 0.0711, 0.0676, 0.0656),
        ("3", 0.0641, 0.0763, 0.0615, 0.0634),
        ("4", 0.0640, 0.0766, 0.0637, 0.0597),
        ("other 3", 0.0620, 0.0743, 0.0641, 0.0632),
    ],
    columns=["trained on", "1", "2", "3", "4"],
).set_index("trained on")

# Millions of dollars, altered less unaltered.
TABLE_6 = {
    ("no change", "profit"): -4.27,
    ("no change", "revenue"): -3.05,
    ("heuristic", "profit"): -1.79,
    ("heuristic", "revenue"): -1.21,
}

FIGURE_3 = (
    "In the paper, both learners are far below the heuristic's 0.1220. M5 is slightly better with one or two games, "
    "and additive regression is significantly better from eight games on, reaching 0.0711 with 40."
)
FIGURES_4_AND_5 = (
    "In the paper, the fixed predictor is at least as good as the learned one for the first eight games. From six "
    "games on, mixing and stacking beat both, and stacking is best. The share of old data falls from 5% of 150 games "
    "with two games to 1% with fifteen."
)
