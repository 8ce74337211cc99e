"""`PriceForecaster`: networks trained on simulated games, corrected by a user's own."""
