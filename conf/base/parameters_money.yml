# The part of `backtest` that scores revenue.
money_backtest:
  stretches: 10      # each has a fit of its own; a short history gets fewer
  tested_share: 0.2  # the latest auctions, which are forecast
