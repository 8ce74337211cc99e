"""What an agent infers from what it sees: demand, offer acceptance and the ten-day price change."""
