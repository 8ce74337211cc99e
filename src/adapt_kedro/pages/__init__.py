"""The frame of every figure and report."""
