source: swoopo
auctions: null
seeds: 8  # as in the paper
