"""The ADAPT paper's method: annealing, InferNet, the Weibull mixture and MB-MDN."""
