recommend:
  fewest_auctions: 30  # a rule is supported with this many auctions...
  price_band: 2.0      # ...on prizes within this factor of the listing's
  fees: []             # further values to compare
  increments: []
  covariate: null      # one of the model's covariates, such as timer, whose values are compared too
  values: []           # further values of it
  smallest_gain: 0.05  # a trial is sized to detect the forecast gap in takings, or this share if that is more

# The part of `backtest` that scores revenue.
money_backtest:
  stretches: 10      # each has a fit of its own; a short history gets fewer
  tested_share: 0.2  # the latest auctions, which are forecast
