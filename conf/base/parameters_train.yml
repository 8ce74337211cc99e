train:
  seed: 0
  update: false         # true adds `auctions` to the saved model instead of replacing it
  # Answers to the questions that an update may ask; see docs/your-files.md.
  accept: false         # true: the export is right as it stands
  history_site: null    # the site of the model's auctions that name none
  allow_repeats: false  # true: rows are new unless their id is known, however much they look like known ones
