"""Fitting and adapting models, in ways that know neither market."""
