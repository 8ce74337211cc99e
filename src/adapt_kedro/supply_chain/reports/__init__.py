"""The figures and pages of the two pipelines."""
