listings: null  # the auctions to forecast; null is a built-in example
allow_synthetic: false  # true lets a model of the synthetic market answer for your own listings

train:
  seed: 0
  update: false         # true adds `auctions` to the saved model instead of replacing it
  allow_repeats: false  # true adds them even if they look like known ones, and have no auction_id to tell

forecast:
  next_bids: 10  # a live auction gets its chance of ending within this many more bids

recommend:
  fewest_auctions: 30  # a rule is supported with this many auctions...
  price_band: 2.0      # ...on prizes within this factor of the listing's
  fees: []             # further values to compare
  increments: []
  covariate: null      # one of the model's covariates, such as timer, whose values are compared too
  values: []           # further values of it
  smallest_gain: 0.05  # a trial is sized to detect the forecast gap in takings, or this share if that is more
