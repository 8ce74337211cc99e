"""The auction experiments, stage by stage. Each stage takes tables, covers every split, and returns one table."""
