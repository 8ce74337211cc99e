source: bidoo
auctions: null

# Bidoo has one rule, so alone it can shift only in time and in products.
domain_shift:
  protocols: [time, schedules, unseen_product, unseen_category]
