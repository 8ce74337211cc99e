"""Forecasts for markets of strategic bidders."""
