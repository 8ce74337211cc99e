"""How many auctions of each candidate to run."""
