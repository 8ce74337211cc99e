"""The auction pipelines' summaries, figures and pages, drawn from catalog tables."""
