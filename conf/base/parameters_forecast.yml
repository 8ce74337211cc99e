listings: null  # the auctions to forecast; null is a built-in example
allow_synthetic: false  # true lets a model of the synthetic market answer for your own listings

forecast:
  next_bids: 10  # a live auction gets its chance of ending within this many more bids
