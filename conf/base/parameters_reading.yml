# How to read `auctions` and `listings`; see docs/your-files.md. null means: work it out, or stop and ask.
reading:
  columns: {}
  constants: {}
  statuses: {}
  covariates: []
  order: null
  set_aside: false
  fee_unit: null
  increment_unit: null
  price_unit: null
  decimal: null
  day_first: null
  sheet: null
  encoding: null
  listings: {}
