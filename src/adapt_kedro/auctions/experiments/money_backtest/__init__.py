"""The backtest in money: revenue forecast stretch by stretch, from what was known before each."""
