"""Where auctions come from: real sites, the synthetic market, or a file."""
