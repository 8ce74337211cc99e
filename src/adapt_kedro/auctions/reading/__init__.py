"""The rules by which a user's table becomes auctions or listings."""
