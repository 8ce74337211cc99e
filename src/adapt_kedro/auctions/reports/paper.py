"""What Wang and Yu (2024) report, for setting beside our results."""

import pandas as pd

# Their Table 1: GT2's NLL, as the mean and standard deviation over 8 seeds.
TABLE_1 = pd.DataFrame(
    [
        ("synthetic", "SA-Avg", 7.938, 0.262),
        ("synthetic", "SA-Unified", 6.588, 0.565),
        ("synthetic", "InferNet", 5.947, 0.173),
        ("observed", "SA-Avg", 7.492, 0.133),
        ("observed", "SA-Unified", 7.421, 0.355),
        ("observed", "InferNet", 6.858, 0.208),
    ],
    columns=["durations", "method", "paper_nll", "paper_sd"],
)

# Their Table 2, on the real data.
TABLE_2 = pd.DataFrame(
    [
        ("GT1", 6.795, 0.140, 3.254),
        ("GT2", 6.858, 0.208, 3.564),
        ("GT3", 6.851, 0.145, 3.541),
        ("GT1+MDN", 6.626, 0.409, 2.928),
        ("GT2+MDN", 6.684, 0.283, 3.224),
        ("EMB+MDN", 6.728, 0.113, 3.203),
        ("GT1+EMB+MDN", 6.454, 0.103, 2.848),
        ("GT2+EMB+MDN", 6.462, 0.111, 2.967),
        ("GT1+GT2+MDN", 6.416, 0.075, 2.911),
        ("ADAPT", 6.344, 0.061, 2.836),
    ],
    columns=["method", "paper_nll", "paper_sd", "paper_kl"],
).assign(paper_gain=lambda table: table["paper_nll"].iloc[0] - table["paper_nll"])
