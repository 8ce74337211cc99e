train:
  seed: 0
  update: false         # true adds `auctions` to the saved model instead of replacing it
  allow_repeats: false  # true adds them even if they look like known ones, and have no auction_id to tell
