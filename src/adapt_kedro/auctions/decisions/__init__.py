"""From forecasts to decisions: totals, recommendations and explanations."""
