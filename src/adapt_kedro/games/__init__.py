"""The auction's equilibrium and the inference of its parameters."""
