"""Penny-auction records, their sources, splits and revenue."""
