"""ADAPT+: a Gaussian process on the log hazard, with its forecasts and storage."""
