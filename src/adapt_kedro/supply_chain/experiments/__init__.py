"""The experiments of the paper, and the same predictors on the games of a user."""
