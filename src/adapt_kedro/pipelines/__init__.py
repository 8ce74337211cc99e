"""Kedro wiring and thin adapters."""
