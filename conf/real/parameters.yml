source: real
auctions: null
