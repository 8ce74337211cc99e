# The candidates are the file in `listings`.
plan:
  days: 7
  auctions: null     # the most in all; null is the site's usual number
  budget: null       # the most that the prizes may cost; null keeps their worth within twice the usual
  loss_chance: null  # the highest chance of a loss on the whole schedule, such as 0.05
  reach: 1.5         # an item stays within this factor of the quantities that it has had

recommend:
  fewest_auctions: 30  # a rule is supported with this many auctions...
  price_band: 2.0      # ...on prizes within this factor of the listing's
  compare_fees: false  # true compares the history's other bid fees too
  fees: []             # further values to compare; a fee here sets compare_fees
  increments: []
  covariate: null      # one of the model's covariates, such as timer, whose values are compared too
  values: []           # further values of it
  smallest_gain: 0.05  # a trial is sized to detect the forecast gap in takings, or this share if that is more

# The part of `backtest` that scores revenue.
money_backtest:
  stretches: 10      # each has a fit of its own; a short history gets fewer
  tested_share: 0.2  # the latest auctions, which are forecast
