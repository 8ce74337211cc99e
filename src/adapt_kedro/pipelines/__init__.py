"""Kedro wiring and thin adapters."""

import warnings

# Names such as domain_shift.scores are what a namespace would give, but kedro-viz draws a namespace as one closed box.
warnings.filterwarnings("ignore", "One or more dataset names contain '.'")
