source: bidoo
auctions: null
