"""Scores, calibration, figures and reports."""
