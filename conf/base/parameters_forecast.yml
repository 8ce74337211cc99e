listings: null  # the auctions to forecast; null is a built-in example
allow_synthetic: false  # true lets a model of the synthetic market answer for your own listings

forecast:
  next_bids: 10  # a live auction gets its chance of ending within this many more bids
  days: null     # the listings are all that the site runs in this many days; 7 if only `start` is given
  start: null    # the first of those days, as in 2027-03-01; the forecast is then kept, and scored by later updates
  what_if: {}    # another rule for all the listings, as in {bid_fee: 0.143}
