source: swoopo
auctions: null
