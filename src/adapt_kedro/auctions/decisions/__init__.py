"""From forecasts to decisions: what to list, what a batch will take, and which rule to choose."""
